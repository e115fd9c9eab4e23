# A small pointer-generator, in a few minutes on a CPU.
corpus: corpora/pmc-rct
output: runs/pointer-cpu
workers: 1
device: cpu
engine: deepspeed
max_steps: 700
batch_size: 16
model:
  task: susie
  architecture: pointer
  vocabulary: 4000
  embedding: 64
  hidden: 48
  source_length: 200
  target_length: 60
  decoding: {beams: 4, min_length: 25, max_length: 72, block_ngrams: 3}
truncation:
  stages:
    - {source: 50, target: 10, steps: 200}
    - {source: 100, target: 30, steps: 200}
optimizer: {name: adam, lr: 1.0e-2, schedule: linear, warmup_steps: 20, clip: 2}
validation: {every: 350, papers: 32}
checkpoint: {every: 100}
