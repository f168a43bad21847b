name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: write

jobs:
  linux:
    runs-on: ubuntu-24.04
    # QCustomPlot comes from the system's packages, and later systems' builds need a newer glibc than the packages promise.
    container: debian:12
    steps:
      - run: apt-get update && apt-get install -y ca-certificates curl fonts-dejavu-core gh git rpm xz-utils
      - uses: actions/checkout@v4
      - run: ./dev test
      - run: ./dev package
      - run: packaging/checks/archive.sh build/packages/*.tar.xz
      - run: gh release create "$GITHUB_REF_NAME" --draft --generate-notes build/packages/trainyard*
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
