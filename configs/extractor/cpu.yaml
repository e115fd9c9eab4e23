# A 2-layer BERT on two CPU cores: about two passes over 1,800 papers.
corpus: corpora/pmc-rct
output: runs/extractor-cpu
workers: 2
device: cpu
engine: deepspeed
deepspeed: {zero_stage: 1}
max_steps: 1740
batch_size: 2
model:
  task: extract
  encoder: google/bert_uncased_L-2_H-128_A-2
  window: 128
  pooling: mean
  feed_forward: 512
  dropout: 0.0
  alpha: 0.5
optimizer: {name: adamw, lr: 1.0e-3, pretrained_lr: 4.0e-4, schedule: linear, warmup_steps: 50}
validation: {every: 580, words: 280}
checkpoint: {every: 290}
