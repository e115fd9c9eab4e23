# Does predicting sections help the extractor? alpha = 1 is the extractor alone. Short trials, for two CPU cores.
corpus: corpora/pmc-rct
output: runs/alpha-cpu
workers: 1
device: cpu
engine: deepspeed
max_steps: 240
train_papers: 240
batch_size: 1
model:
  task: extract
  encoder: google/bert_uncased_L-2_H-128_A-2
  window: 128
  pooling: mean
  feed_forward: 512
  dropout: 0.0
optimizer: {name: adamw, lr: 1.0e-3, pretrained_lr: 4.0e-4, schedule: linear, warmup_steps: 20}
validation: {every: 120, papers: 100, words: 280}
checkpoint: {every: 120, keep: 1}
sweep:
  search: grid
  space:
    model.alpha: [1.0, 0.75, 0.5, 0.25]
  asha: {grace: 0.5, reduction: 2}
