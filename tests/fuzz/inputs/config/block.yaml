# Sorts a shop's support messages into five topics. The messages are model-written and model-labelled.
name: example
data:
  train: train.csv
  test: test.csv
  text: message
  label: topic
  valid_fraction: 0.15
model:
  base: scratch/tiny  # needs no download; sentence-transformers/all-MiniLM-L6-v2 scores higher
train:
  epochs: 12
  label_smoothing: 0.1
  batch_size: 16
optimizer:
  lr: 1.0e-3
checkpoint:
  monitor: valid_f1_macro
  topk: 3
