# Writes a sentence about a video game from its record. docs/results.md says where the data comes from.
name: viggo
task: generation
data:
  train: viggo/train.csv
  valid: viggo/valid.csv
  test: viggo/test.csv
  text: mr
  target: ref
  max_length: 128
  max_target_length: 96
generation:
  beam_size: 4
  length_penalty: 1
  mask_prob: 0.3
  eval_sources: 48
train:
  epochs: 6
  batch_size: 16
  label_smoothing: 0.1
optimizer:
  lr: 5.0e-4
checkpoint:
  topk: 1
