#!/usr/bin/env bash
# Uses an installed Trainyard as a newcomer would, in the current folder.
# Usage: as_user.sh PROGRAM [MODEL_FOLDER]
set -euo pipefail
program=$1
model=${2:-}

"$program" --version
"$program" --batch example --output first --json >first.json 2>first.log
grep -q '"status": "finished"' first.json
"$program" --batch predict first --text "the courier lost my parcel" | grep '^delivery'
timeout --signal KILL 120 "$program" --batch plot first --output curves.png
"$program" --batch example-chat --output talker --set train.max_steps=3 2>talker.log
echo Hello | "$program" --batch chat talker --set generation.max_new_tokens=4 --json | grep -q '"output"'
"$program" --batch export talker --quantize q4_k_m --output talker.gguf
[[ $(head -c 4 talker.gguf) == GGUF ]]
grep -q '^FROM ./talker.gguf' Modelfile
if [[ -n $model ]]; then
    "$program" --batch example --output pretrained --set "model.base=$model" --set train.max_steps=5 \
        --set optimizer.lr=1e-4 2>&1 | tail -n 3
fi

# A federation of one site shows that gRPC, TLS and the tokens work.
"$program" --batch credentials --host localhost --site north --output keys
echo "{model: {base: scratch/tiny}, federation: {address: 'localhost:50151', sites: 1, rounds: 1}}" >host.yaml
"$program" --batch coordinate host.yaml --set federation.credentials=keys/coordinator --output host 2>host.log &
"$program" --batch example --output site --set "federation={id: north, address: 'localhost:50151', patience: 30}" \
    --set federation.credentials=keys/north 2>site.log
wait $!

# With Open MPI two ranks train, and without it the message says what to install.
if command -v mpirun >/dev/null; then
    "$program" --batch example --output ranks --set 'train={processes: 2, epochs: 1}' 2>ranks.log
else
    ("$program" --batch example --set train.processes=2 2>&1 || true) | grep "Install Open MPI"
fi
(env -u DISPLAY "$program" 2>&1 || true) | grep -- "--batch"
