#!/usr/bin/env bash
# Builds the program with neither Qt nor gRPC to be found, and checks what it does and what it refuses.
# It takes its compiler and flags from a finished full build, so ccache has all but two of its files.
# Usage: ./dev env packaging/checks/minimal.sh [FULL_BUILD]
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
full=${1:-$root/build/release}
build=$root/build/minimal
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

fail() {
    echo "minimal.sh: $*" >&2
    exit 1
}

settings='CMAKE_(BUILD_TYPE|(C|CXX)_COMPILER|CXX_FLAGS\w*|\w+_LAUNCHER|LINKER_TYPE|PREFIX_PATH|UNITY_BUILD\w*'
settings+='|DISABLE_PRECOMPILE_HEADERS|COMPILE_WARNING_AS_ERROR)|TRAINYARD_\w+'
mapfile -t options < <(sed -nE "s/^($settings):[A-Z]+=/-D\1=/p" "$full/CMakeCache.txt")
cmake -S "$root" -B "$build" -G Ninja -Wno-dev --no-warn-unused-cli --log-level=ERROR "${options[@]}" \
    -DTRAINYARD_BUILD_WINDOW=OFF -DTRAINYARD_FEDERATION=OFF -DTRAINYARD_BUILD_TESTS=OFF \
    -DCMAKE_DISABLE_FIND_PACKAGE_{Qt6,gRPC,Protobuf}=ON >/dev/null
cmake --build "$build" --parallel "$(nproc)" | tail -n 20
program=$build/bin/trainyard

if ldd "$program" | grep -E 'libQt|libqcustomplot'; then fail "the program loads Qt"; fi
# Arrow and LibTorch may load gRPC and protobuf for their own use, so only what the program itself needs counts.
if readelf --dynamic "$program" | grep -E 'NEEDED.*lib(grpc|protobuf)'; then fail "the program links gRPC or protobuf"; fi

cd "$work"
export XDG_DATA_HOME=$work
short=(--set train.max_steps=3)
"$program" --batch example "${short[@]}" --output run 2>log || fail "training failed: $(<log)"
grep -q '"status": "finished"' run/run.json || fail "the run did not finish"
"$program" --batch plot run --output curves.csv 2>log || fail "plot failed: $(<log)"
[[ $(wc -l <curves.csv) == 4 ]] || fail "curves.csv does not have a line for each step"
"$program" --batch sweep example "${short[@]}" --vary seed=1,2 >log 2>&1 || fail "the sweep failed: $(<log)"
grep -q 'There is no plot' log || fail "the sweep does not say that it has no plot"

refuses() {
    local message=$1 code=0
    timeout 60 "$program" "${@:2}" 2>log || code=$?
    [[ $code == 2 ]] && grep -q "$message" log || fail "'${*:2}' gave exit code $code and: $(<log)"
}
echo 'model: {base: none}' >host.yaml
refuses 'has no window' example
refuses 'cannot draw figures' --batch plot run --output curves.png
refuses 'without federation' --batch example --set federation.id=a
refuses 'without federation' --batch check example --set federation.id=a
refuses 'without federation' --batch coordinate host.yaml
refuses 'without federation' --batch agent
refuses 'without federation' --batch credentials --site a --output keys

# The installed package has to be usable where neither can be found.
cmake --install "$build" --component library --prefix "$work/prefix" >/dev/null
cp "$root/examples/library/CMakeLists.txt" "$root/examples/custom_callback.cpp" .
prefixes=$(sed -nE 's/^CMAKE_PREFIX_PATH:[A-Z]+=//p' "$full/CMakeCache.txt")
cmake -S . -B consumer -G Ninja -Wno-dev --no-warn-unused-cli --log-level=ERROR "${options[@]}" \
    "-DCMAKE_PREFIX_PATH=$work/prefix;$prefixes" -DCMAKE_DISABLE_FIND_PACKAGE_{Qt6,gRPC,Protobuf}=ON >/dev/null
echo "The build without Qt and gRPC works."
