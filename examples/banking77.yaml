# BANKING77: 77 intents, one a question. docs/results.md says where the files come from.
data: {train: banking77/train.csv, test: banking77/test.csv}
