#!/usr/bin/env bash
# Has the product write a sample of each stored format. Run it for a new format version, and never over an old one.
# Usage: ./dev env tests/formats/make_samples.sh NEW_FOLDER
set -euo pipefail
target=$(realpath -m "$1")
work=/tmp/trainyard-samples  # runs record where their data was
mkdir "$work" "$target"
trap 'rm -r "$work"' EXIT
cd "$work"

printf 'text,label\n' >rows.csv
printf '%s\n' 'road wheels,bus' 'rails wire,tram' 'wheels,bus' 'wire,tram' >>rows.csv
cat >base.yaml <<'YAML'
data: {train: rows.csv, valid: rows.csv, test: rows.csv}
model: {base: scratch/tiny}
train: {epochs: 1, batch_size: 2, threads: 1}
checkpoint: {topk: 1}
YAML
train() { trainyard --batch "$@" >/dev/null 2>&1; }
train base.yaml --output classifier
train runs classifier --name First --tags a,b --note Kept
train base.yaml --output writer --set data.target=label --set model.lora.rank=2 --set checkpoint.topk=0
train sweep base.yaml --vary data.text=missing --output queue || true

train credentials --host localhost --site north --output keys
federation="{address: 'localhost:50152', sites: 1, rounds: 1, id: north}"
train coordinate base.yaml --output coordinator --set "federation=$federation" --set checkpoint.topk=0 &
train base.yaml --output site --set "federation=$federation"
wait $!

# No weights are kept: of each tensor file only the header stays, and the test fills it up again. Nor are secrets.
rm -r site base.yaml keys/north keys/coordinator/*.pem
find . -name '*.safetensors' | while read -r file; do
    head -c $((8 + $(od -An -tu8 -N8 "$file"))) "$file" | tail -c +9 >"$file.header"
    rm "$file"
done
find . -name '.*lock' -delete
cp -r . "$target"
