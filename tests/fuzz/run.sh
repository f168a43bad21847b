#!/usr/bin/env bash
# Fuzzes each parser that has a folder in inputs/, or those named. ./dev fuzz builds it first.
# Usage: run.sh BUILD SECONDS [PARSER...]
set -euo pipefail
build=$1 seconds=$2
shift 2
inputs=$(cd "$(dirname "$0")" && pwd)/inputs

fuzz() {
    local log=$build/$1.log
    TRAINYARD_SCRATCH=$(mktemp -d -p /dev/shm)
    mkdir -p "$build/corpus/$1"
    export TRAINYARD_PARSER=$1 TRAINYARD_SCRATCH ASAN_OPTIONS=detect_leaks=0:detect_odr_violation=0
    "$build/trainyard_fuzz" "$build/corpus/$1" "$inputs/$1" -max_total_time="$seconds" -max_len=6000 -timeout=10 \
        -artifact_prefix="$build/found-$1-" -print_final_stats=1 >"$log" 2>&1
    local code=$?
    rm -r "$TRAINYARD_SCRATCH"
    echo "$1: $(sed -n 's/^stat::number_of_executed_units: *//p' "$log") inputs$( ((code)) && echo ", then a fault: see $log")"
    return $((code != 0))
}
export -f fuzz
export build seconds inputs
if (($#)); then printf '%s\n' "$@"; else ls "$inputs"; fi | xargs -P "$(nproc)" -I{} bash -c 'fuzz {}'
