# The coverage model on PMC-SA, with the published settings. model.flat=true gives the flat baseline.
# Make the corpus with: raysum prepare INPUT --recipe pmc-sa --out corpora/pmc-sa
# What the paper leaves open is listed in docs/methods.md.
corpus: corpora/pmc-sa
output: runs/coverage-paper
# A step is thousands of small kernels, and each further GPU would launch just as many for its share of the batch.
workers: 1
device: gpu
engine: ddp
precision: fp32
max_steps: 5000
batch_size: 16
model:
  task: susie
  architecture: coverage
  init_from: runs/pointer-paper/model
  coverage_weight: 1
  vocabulary: 50000
  embedding: 128
  hidden: 256
  pairing: {keywords: paper, sections: [introduction, methods, conclusion]}
  source_length: 500
  target_length: 100
  decoding: {beams: 4, min_length: 35, max_length: 120}
# init_from gives only weights, so Adagrad's accumulators start again.
optimizer: {name: adagrad, lr: 0.15, initial_accumulator: 0.1, schedule: constant, clip: 2}
validation: {every: 1000, papers: 1000}
checkpoint: {every: 1000}
