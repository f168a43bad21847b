format_version: 1
name: base
task: chat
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
  target: label
  system: null
  plain_text: false
  max_length: 256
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
  quantize: none
  chat_template: null
  dropout: null
  freeze_embeddings: false
  freeze_layers: 0
  lora:
    enabled: false  # chosen because an untrained model has to learn all its weights
generation:
  max_new_tokens: 64
  temperature: 0
  top_p: 1
  stop: null
  eval_sources: 0
train:
  recipe: auto
  epochs: 1
  batch_size: 2
  gradient_accumulation_steps: 1
  eval_every_n_batches: 1  # chosen because 2 evaluations an epoch show the curve, and cost little
  eval_every_n_steps: 0
  eval_test: false
  log_every_n_steps: 0
  max_steps: 0
  baseline: untuned  # chosen because the model as it is now gives the score to beat
  label_smoothing: 0
  recompute: null
  shuffle: true
  device: cpu
  precision: fp32
  threads: 1
  processes: 1
optimizer:
  type: adamw
  lr: 0.002  # chosen because an untrained model that is 64 wide takes about this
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
  monitor: valid_loss  # chosen because it is steadier than a score of a few answers, and moves before they do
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
early_stopping:
  enabled: true
  monitor: valid_loss
  patience: 4  # chosen because a score often dips while the rate is high, and recovers as it falls
  min_delta: 0
  mode: auto
  baseline: null
