# Six types of rare entities in social media. docs/results.md says where the files come from.
data: {train: wnut17/train.conll, valid: wnut17/dev.conll, test: wnut17/test.conll}
model: {base: distilbert/distilbert-base-uncased}
