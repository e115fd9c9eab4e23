# The model that comes with raysum. It has no pretrained part, and trains in minutes on two CPU cores.
# Its corpus is described in raysum/models/extractor/builtin/README.md; any corpus will do for a model of your own.
corpus: corpora/builtin
output: runs/builtin
workers: 2
device: cpu
engine: ddp
# Two passes over its corpus. With six, it learns the training papers by heart.
max_steps: 2310
batch_size: 2
model:
  task: extract
  encoder: null
  width: 128
  heads: 4
  feed_forward: 256
  dropout: 0.0
  alpha: 1
  features: true
  word_width: 64
  word_dropout: 0.2
  targets: overlap
  count_weight: 4
  selection: expected
  readable: true
optimizer: {name: adamw, lr: 2.0e-3, schedule: linear, warmup_steps: 60, weight_decay: 0.05}
validation: {every: 1155, papers: 300, words: 280}
checkpoint: {every: 1155}
