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
