#!/usr/bin/env bash
# Has the product write a sample of each stored format. Run it when a format gains or changes something, and keep the
# samples that the older folders lack. Never change one of those.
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
train export classifier --output exported --min-confidence 0.75
train base.yaml --output writer --set data.target=label --set model.lora.rank=2 --set checkpoint.topk=0
train sweep base.yaml --vary data.text=missing --output queue || true

cat >trips.jsonl <<'JSON'
{"text": "road wheels", "label": "bus"}
{"text": "road wheels", "label": "bus"}
{"text": "Road  wheels", "label": "bus"}
{"text": "wheels", "label": "bus"}
{"text": "road", "label": "bus"}
{"text": "rails", "label": "bus"}
{"text": "rails wire", "label": "tram"}
{"text": "wire", "label": "tram"}
{"text": "wire rails", "label": "tram"}
{"text": "test", "label": "tram"}
{"text": "waves", "label": 123456789012345678901234}
{"text": "deck", "label": 123456789012345678901234}
{"text": "waves deck", "label": 123456789012345678901234}
JSON
cat >trips.yaml <<'YAML'
task: single_label
data: {train: trips.jsonl, valid_fraction: 0.4}
model: {base: scratch/tiny}
train: {epochs: 1, batch_size: 4, threads: 1}
checkpoint: {topk: 0}
YAML
train correct trips.yaml --text rails --label tram --rename 123456789012345678901234 --to ferry --drop-duplicates repeats
train correct trips.yaml --text test --drop
train correct trips.yaml --add --text 'deck waves' --label ferry
train trips.yaml --output corrected
train trips.yaml --output fold --set 'data={fold: 2, fold_count: 3}'
rm trips.yaml trips.jsonl.corrections.jsonl

train base.yaml --output chat --set task=chat --set data.text=text --set data.target=label --set checkpoint.topk=0

printf '%s\n' 'query,positive' 'road,wheels and road' 'rails,rails and wire' 'waves,deck and waves' 'sky,wings and sky' >pairs.csv
train base.yaml --output embedding --set 'data={train: pairs.csv, valid: pairs.csv, test: pairs.csv}' --set checkpoint.topk=0 \
    --set 'embedding={query_prompt: "find ", hard_negatives: 1, sizes: [8]}'

train base.yaml --output curves --set train.tensorboard=true --set checkpoint.topk=0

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
