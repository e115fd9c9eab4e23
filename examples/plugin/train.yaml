corpus: corpora/mine
output: runs/cue-words
max_steps: 100
batch_size: 128 # This model's examples are sentences.
model:
  task: cue-words
  buckets: 16384
optimizer:
  lr: 0.05
