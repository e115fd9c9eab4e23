# Small enough for a few minutes on two cores. `raysum demo` fills in corpus and output.
workers: 2
device: cpu
engine: deepspeed
deepspeed: {zero_stage: 1}
max_steps: 120
batch_size: 2
model:
  task: extract
  encoder: google/bert_uncased_L-2_H-128_A-2
  window: 128
  pooling: mean
  feed_forward: 512
  dropout: 0.0
  alpha: 0.5
optimizer: {lr: 1.0e-3, pretrained_lr: 2.0e-4, warmup_steps: 10}
validation: {every: 40, words: 200}
checkpoint: {every: 40}
tracking: {run_name: demo}
