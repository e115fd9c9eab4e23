# A brief fine-tuning of t5-small on two CPU cores.
# Add model.extractor=runs/extractor-cpu/model to give it each section's best sentences instead of its first ones.
corpus: corpora/pmc-rct
output: runs/t5-cpu
workers: 2
device: cpu
engine: deepspeed
deepspeed: {zero_stage: 1}
max_steps: 70
train_papers: 160
batch_size: 8
model:
  task: susie
  architecture: pretrained
  pretrained: google-t5/t5-small
  dropout: 0.0
  source_length: 192
  target_length: 128
  # Blocking shorter runs makes the model misspell names and numbers that it has to repeat.
  decoding: {beams: 2, min_length: 50, max_length: 160, block_ngrams: 16}
optimizer: {name: adamw, lr: 5.0e-4, schedule: linear, warmup_steps: 5}
validation: {every: 70, papers: 12, words: 280}
checkpoint: {every: 35}
tracking: {every: 5}
