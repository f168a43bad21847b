name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: write

jobs:
  linux:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: sudo apt-get update && sudo apt-get install -y rpm
      - run: ./dev test
      - run: ./dev package
      - run: packaging/checks/archive.sh build/packages/*.tar.xz
      - run: gh release create "$GITHUB_REF_NAME" --draft --generate-notes build/packages/trainyard*
        env:
          GH_TOKEN: ${{ github.token }}
