#!/usr/bin/env bash
# Builds a project outside the checkout against core, and has it train the example.
# Usage: ./dev env packaging/checks/library.sh installed|fetched
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

cp "$root/examples/library/CMakeLists.txt" "$root/examples/custom_callback.cpp" "$work"
options=()
if [[ $1 == installed ]]; then
    cmake --install "$root/build/release" --component library --prefix "$work/prefix" >/dev/null
else
    options=("-DTRAINYARD_REPOSITORY=file://$root" "-DTRAINYARD_TAG=$(git -C "$root" rev-parse HEAD)")
fi
CC=gcc CXX=g++ cmake -S "$work" -B "$work/build" -G Ninja -Wno-dev --log-level=ERROR "${options[@]}" \
    "-DCMAKE_PREFIX_PATH=$work/prefix;$root/.deps/env"
cmake --build "$work/build" --parallel "$(nproc)" | tail -n 20
XDG_DATA_HOME=$work "$work/build/custom_callback" "$work/run"
grep -q '"status": "finished"' "$work/run/run.json"
