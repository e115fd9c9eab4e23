# BERTSUMEXTMULTI on LongSumm, with the published settings. model.alpha=1 gives BERTSUMEXT.
# Make the corpus with: raysum prepare INPUT --recipe longsumm --out corpora/longsumm
# What the paper leaves open is listed in docs/methods.md.
corpus: corpora/longsumm
output: runs/extractor-longsumm
workers: 4
device: gpu
engine: deepspeed
deepspeed: {zero_stage: 2}
activation_checkpointing: true
max_steps: 50000
batch_size: 4
model:
  task: extract
  encoder: allenai/longformer-base-4096
  window: 2500
  pooling: cls
  layers: 2
  heads: 8
  feed_forward: 2048
  dropout: 0.1
  alpha: 0.5
# Noam's factor of 2e-3 over 10,000 warm-up steps peaks at 2e-5.
optimizer: {name: adam, lr: 2.0e-5, schedule: noam, warmup_steps: 10000, clip: 0}
validation: {every: 2000, papers: 1000, sentences: 30}
checkpoint: {every: 1000}
