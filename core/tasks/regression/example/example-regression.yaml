# Tells a rating from 1 to 5 from a review and its title. The rows are made from model-written phrases, each with a
# model-chosen weight, and some noise.
name: example-regression
task: regression
data:
  train: reviews.csv
  text: title
  text_pair: review
  label: rating
  valid_fraction: 0.2
model:
  base: scratch/tiny  # needs no download; for real text, use a pretrained model
train:
  epochs: 12
  batch_size: 16
optimizer:
  lr: 1.0e-3
checkpoint:
  monitor: valid_spearman
