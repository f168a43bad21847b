"""Holds out a tenth of the rows, and deals the others out to three sites that each lack a third of the labels.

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
files = {name: [header] for name in ("site-a", "site-b", "site-c", "valid")}
for text, label in rows:
    place = seen[label] % 10
    seen[label] += 1
    if place == 9:
        files["valid"].append([text, label])
        continue
    site = (labels.index(label) + (0 if place < 6 else 1)) % 3
    files[f"site-{'abc'[site]}"].append([text, label])
for name, own in files.items():
    with Path(f"{name}.csv").open("w", newline="") as target:
        csv.writer(target).writerows(own)
