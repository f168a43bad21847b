# Averages three sites that each lack a third of BANKING77's intents. docs/results.md has the commands.
name: banking77-host
data: {valid: valid.csv, max_length: 64}
checkpoint: {monitor: valid_accuracy}
train: {threads: 1}
federation: {address: "localhost:50051", credentials: keys/coordinator, sites: 3, quorum: 3, rounds: 20}
