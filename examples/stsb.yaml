# How alike two sentences are, from 0 to 5. docs/results.md says where the files come from.
data: {train: stsb/train.csv, valid: stsb/dev.csv, test: stsb/test.csv}
model: {base: cross-encoder/ms-marco-MiniLM-L6-v2}
