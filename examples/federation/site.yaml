# One of those sites. --set gives the others their own data, id and credentials.
name: banking77-site
data: {train: site-a.csv, valid_fraction: 0, max_length: 64}
train: {batch_size: 16, threads: 1}
optimizer: {lr: 5.0e-4}
checkpoint: {topk: 0}
federation: {address: "localhost:50051", credentials: keys/a, id: a, steps_per_round: 47}
