# alpha and the learning rate for the published extractor, two GPUs a trial.
corpus: corpora/pubmed-long
output: runs/alpha-gpu
workers: 2
device: gpu
engine: deepspeed
deepspeed: {zero_stage: 2}
activation_checkpointing: true
max_steps: 50000
batch_size: 4
micro_batch_tokens: 12000
model:
  task: extract
  encoder: allenai/longformer-base-4096
  window: 2500
  pooling: cls
  layers: 2
  heads: 8
  feed_forward: 2048
  dropout: 0.1
optimizer: {name: adam, lr: 2.0e-5, schedule: noam, warmup_steps: 10000, clip: 0}
validation: {every: 2000, papers: 1000, sentences: 25}
checkpoint: {every: 1000}
sweep:
  search: grid
  space:
    model.alpha: [1.0, 0.9, 0.75, 0.5, 0.25]
    optimizer.lr: [2.0e-5, 5.0e-5]
  asha: {grace: 0.25, reduction: 2}
