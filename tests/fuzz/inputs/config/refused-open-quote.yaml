name: "a b
train: {epochs: 9}
