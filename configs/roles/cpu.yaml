# The role labeller on two CPU cores. Make the corpus from CSAbstruct and articles with structured abstracts:
#   raysum prepare csabstruct/ papers/pmc-rct --recipe roles --out corpora/roles
corpus: corpora/roles
output: runs/roles-cpu
workers: 2
device: cpu
engine: deepspeed
max_steps: 1200
batch_size: 16
model:
  task: roles
  encoder: google/bert_uncased_L-2_H-128_A-2
  window: 128
  pooling: mean
  layers: 1
  feed_forward: 256
optimizer: {name: adamw, lr: 1.0e-3, pretrained_lr: 3.0e-4, schedule: linear, warmup_steps: 50, weight_decay: 0.01}
validation: {every: 300, papers: 1000}
checkpoint: {every: 300}
