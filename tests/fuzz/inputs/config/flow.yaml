name: &n "a b"  # note
data: {train: *n, label: [x, "2"], label_names: [a, b]}
train: {epochs: 2, class_weights: {a: 1.5}}
metrics.derived: {m: 'loss * 2'}
model:
  lora:
    targets:
    - query
