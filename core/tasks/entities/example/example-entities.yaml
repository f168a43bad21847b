# Finds people, organizations, places and dates. The rows are model-written and model-labelled: 80 sentence patterns
# filled in with names and dates, and 20 sentences that have none.
name: example-entities
task: entities
data:
  train: train.jsonl
  test: test.jsonl
  text: text
  label: entities
  valid_fraction: 0.15
model:
  base: scratch/tiny  # needs no download, but knows only these names; for real text, use a pretrained model
train:
  epochs: 8
  batch_size: 16
optimizer:
  lr: 2.0e-3
checkpoint:
  monitor: valid_loss  # valid_f1 reaches 1 early on so few rows
