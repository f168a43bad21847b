format_version: 1
name: base
task: single_label
seed: 42
data:
  train: /tmp/trainyard-samples/rows.csv
  valid: /tmp/trainyard-samples/rows.csv
  test: /tmp/trainyard-samples/rows.csv
  valid_fraction: 0.1
  fold: 0
  fold_count: 5
  text: text
  text_pair: null
  label: label
  label_separator: null
  label_format: labels
  labels_count_from_one: null
  label_names: null
  max_length: 256
  long_texts: cut
  max_windows: 16
  window_pooling: auto
  header: true
  delimiter: auto
  quote: auto
  skip_rows: 0
  encoding: UTF-8
  sheet: null
  subset: null
  corrections: null
  valid_layout: null
  test_layout: null
  reading_version: 3
model:
  base: scratch/tiny
  pooling: first
  dropout: null
  freeze_embeddings: false
  freeze_layers: 0
train:
  recipe: plain
  epochs: 1
  batch_size: 2
  gradient_accumulation_steps: 1
  eval_every_n_batches: 0
  eval_every_n_steps: 0
  eval_test: false
  log_every_n_steps: 0
  max_steps: 0
  baseline: none
  folds: 0
  label_name_rows: false
  contrastive: 0
  class_weights: none
  label_smoothing: 0
  recompute: null
  shuffle: true
  device: cpu
  precision: fp32
  threads: 1
  processes: 1
  tensorboard: true
optimizer:
  type: adamw
  lr: 1.0e-04
  head_lr: null
  weight_decay: 0.01
  max_grad_norm: 1
  beta1: 0.9
  beta2: 0.999
  epsilon: null
  momentum: 0
schedule:
  type: linear
  second: none
  warmup_steps: 0
  warmup_proportion: 0.1
  step_count: exact
  distill_epochs: 0
  distill_batch_size: 0
  step:
    epochs: 4
  cyclic:
    low: 0.001
    high: 0.006
    half_period: 2000
    mode: triangular
    gamma: 1
  plateau:
    monitor: valid_loss
    factor: 0.1
    patience: 10
    cooldown: 0
    min_lr: 0
  cosine_restarts:
    period: 100
    t_mult: 2
  noam:
    factor: 1
metrics:
  threshold: 0.5
  thresholds: none
  threshold_search: none
  calibrate: false
  top_k: 3
  derived: null
checkpoint:
  monitor: valid_loss
  larger_better: null
  topk: 0
  last: true
  every_n_epochs: 0
  every_n_batches: 0
  every_n_steps: 0
  max: 0
  model_only: true
  peft_only: true
  process_exclusion: false
  folder: null
