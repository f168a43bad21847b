# Writes a message to a customer from an order's record. The rows are made from four model-written templates.
name: example-generation
task: generation
data:
  train: orders.csv
  text: record
  target: message
model:
  base: scratch/tiny  # needs no download; for real text, use a pretrained model
  dropout: 0
generation:
  mask_prob: 0
train:
  epochs: 15
  batch_size: 16
optimizer:
  lr: 3.0e-3
checkpoint:
  monitor: valid_bleu
