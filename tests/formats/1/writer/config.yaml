format_version: 1
name: base
task: generation
seed: 42
data:
  train: /tmp/trainyard-samples/rows.csv
  valid: /tmp/trainyard-samples/rows.csv
  test: /tmp/trainyard-samples/rows.csv
  valid_fraction: 0.1
  text: text
  text_pair: null
  target: label
  max_length: 256
  max_target_length: 64
  header: true
  delimiter: auto
  quote: auto
  skip_rows: 0
  encoding: UTF-8
model:
  base: scratch/tiny
  dropout: null
  freeze_embeddings: false
  freeze_layers: 0
  lora:
    enabled: true
    rank: 2
    alpha: 16
    dropout: 0.1
    targets: [query, value]
generation:
  beam_size: 1
  length_penalty: 0
  no_repeat_ngram: 0
  max_new_tokens: 0
  eval_sources: 0
  mask_prob: 0.5
  random_noise: false
  continuous_position: true
  weight_sharing: true
  target_type: 1
train:
  epochs: 1
  batch_size: 2
  gradient_accumulation_steps: 1
  eval_every_n_batches: 0
  eval_every_n_steps: 0
  eval_test: false
  log_every_n_steps: 0
  max_steps: 0
  label_smoothing: 0
  shuffle: true
  device: cpu
  precision: fp32
  threads: 1
  processes: 1
optimizer:
  type: adamw
  lr: 1.0e-04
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
