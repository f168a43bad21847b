train: {epochs: &n 4}
seed: *n
