"""Deals the rows of a CSV file out to three sites, so that each lacks a third of the labels.

Usage: python split.py train.csv
"""

import csv
import sys
from collections import Counter
from pathlib import Path

with Path(sys.argv[1]).open(newline="") as source:
    header, *rows = csv.reader(source)
labels = sorted({label for _, label in rows})
seen: Counter[str] = Counter()
sites: list[list[list[str]]] = [[header], [header], [header]]
for text, label in rows:
    home = labels.index(label)
    sites[(home if seen[label] % 10 < 7 else home + 1) % 3].append([text, label])
    seen[label] += 1
for name, own in zip("abc", sites, strict=True):
    with Path(f"site-{name}.csv").open("w", newline="") as target:
        csv.writer(target).writerows(own)
