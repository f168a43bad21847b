# GoEmotions: 28 emotions, any number a comment. docs/results.md says where the files come from.
name: goemotions
data:
  train: goemotions/train.tsv
  valid: goemotions/dev.tsv
  test: goemotions/test.tsv
  header: false
  text: 0
  label: 1
  label_separator: ","
  label_names: goemotions/labels.txt
  max_length: 64
train:
  epochs: 3
optimizer:
  lr: 2.0e-4
metrics:
  threshold_search: f1_macro
checkpoint:
  monitor: valid_f1_macro
