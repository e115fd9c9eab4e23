# Truncation schedules for the published pointer-generator: twelve hours on one GPU a trial.
corpus: corpora/pmc-sa
output: runs/truncation-gpu
workers: 1
device: gpu
engine: deepspeed
precision: fp32
max_minutes: 720
max_steps: 10000000
batch_size: 16
model:
  task: susie
  architecture: pointer
  vocabulary: 50000
  embedding: 128
  hidden: 256
  pairing: {keywords: paper, sections: [introduction, methods, conclusion]}
  source_length: 500
  target_length: 100
  decoding: {beams: 4, min_length: 35, max_length: 120}
optimizer: {name: adagrad, lr: 0.15, initial_accumulator: 0.1, schedule: constant, clip: 2}
validation: {every: 10000, papers: 1000}
checkpoint: {every: 1000}
sweep:
  search: optuna
  trials: 24
  space:
    truncation.count: {low: 1, high: 6}
    truncation.source: {low: 25, high: 200, log: true}
    truncation.target: {low: 5, high: 40, log: true}
    truncation.steps: {low: 1000, high: 30000, log: true}
  asha: {grace: 0.25, reduction: 2}
