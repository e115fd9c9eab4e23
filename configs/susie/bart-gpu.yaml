# SUSIE on a pretrained encoder-decoder, at GPU size.
# Make the corpus with: raysum prepare INPUT --recipe pmc-sa --out corpora/pmc-sa
corpus: corpora/pmc-sa
output: runs/bart-gpu
workers: 4
device: gpu
engine: deepspeed
deepspeed: {zero_stage: 2}
max_steps: 60000
batch_size: 32
model:
  task: susie
  architecture: pretrained
  pretrained: facebook/bart-base
  source_length: 1000
  target_length: 200
  decoding: {beams: 4, min_length: 35, max_length: 200, block_ngrams: 6}
optimizer: {name: adamw, lr: 5.0e-5, schedule: linear, warmup_steps: 1000, weight_decay: 0.01}
validation: {every: 5000, papers: 500}
checkpoint: {every: 1000}
