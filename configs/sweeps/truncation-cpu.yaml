# Which truncation schedule makes the most of a fixed time? count = 1 is full length from the start.
corpus: corpora/pmc-rct
output: runs/truncation-cpu
workers: 1
device: cpu
engine: deepspeed
max_minutes: 2.5
max_steps: 100000
train_papers: 800
batch_size: 16
model:
  task: susie
  architecture: pointer
  vocabulary: 4000
  embedding: 64
  hidden: 48
  source_length: 500
  target_length: 100
  decoding: {beams: 2, min_length: 35, max_length: 120, block_ngrams: 3}
truncation: {source: 50, target: 10, steps: 100}
optimizer: {name: adam, lr: 1.0e-2, schedule: constant, warmup_steps: 10, clip: 2}
# Each trial is validated once, when its time is up.
validation: {every: 100000, papers: 60}
checkpoint: {every: 100, keep: 1}
tracking: {every: 5}
sweep:
  search: grid
  space:
    truncation.count: [1, 2, 3, 4]
