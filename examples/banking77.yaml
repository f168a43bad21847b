# BANKING77: 77 intents, one a question. docs/results.md says where the files come from.
name: banking77
data:
  train: banking77/train.csv
  test: banking77/test.csv
train:
  epochs: 4
  label_smoothing: 0.1
optimizer:
  lr: 3.0e-4
checkpoint:
  monitor: valid_accuracy
