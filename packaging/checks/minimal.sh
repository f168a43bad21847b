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

quietly() {
    "$@" >"$work/log" 2>&1 || fail "'$*' failed: $(tail -n 40 "$work/log")"
}

settings='CMAKE_(BUILD_TYPE|(C|CXX)_COMPILER|CXX_FLAGS\w*|\w+_LAUNCHER|LINKER_TYPE|PREFIX_PATH|UNITY_BUILD\w*'
settings+='|DISABLE_PRECOMPILE_HEADERS|COMPILE_WARNING_AS_ERROR)|TRAINYARD_\w+'
mapfile -t options < <(sed -nE "s/^($settings):[A-Z]+=/-D\1=/p" "$full/CMakeCache.txt")
# Protobuf stays findable, because the CMake package of conda-forge's LibTorch asks for it.
options+=(-G Ninja -DCMAKE_DISABLE_FIND_PACKAGE_{Qt6,gRPC}=ON)
quietly cmake --fresh -S "$root" -B "$build" "${options[@]}" \
    -DTRAINYARD_BUILD_WINDOW=OFF -DTRAINYARD_FEDERATION=OFF -DTRAINYARD_BUILD_TESTS=OFF
quietly cmake --build "$build" --parallel "$(nproc)"
program=$build/bin/trainyard

if ldd "$program" | grep -E 'libQt|libqcustomplot'; then fail "the program loads Qt"; fi
# Arrow and LibTorch may load gRPC and protobuf for their own use, so only what the program itself needs counts.
if readelf --dynamic "$program" | grep -E 'NEEDED.*lib(grpc|protobuf)'; then fail "the program links gRPC or protobuf"; fi

cd "$work"
export XDG_DATA_HOME=$work
short=(--set train.max_steps=3)
quietly "$program" --batch example "${short[@]}" --output run
grep -q '"status": "finished"' run/run.json || fail "the run did not finish"
quietly "$program" --batch plot run --output curves.csv
[[ $(wc -l <curves.csv) == 4 ]] || fail "curves.csv does not have a line for each step"
quietly "$program" --batch sweep example "${short[@]}" --vary seed=1,2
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
quietly cmake --install "$build" --component library --prefix "$work/prefix"
if grep -rE 'gRPC::|protobuf::|absl::' prefix/lib*/cmake; then fail "the installed targets link gRPC or protobuf"; fi
cp "$root/examples/library/CMakeLists.txt" "$root/examples/custom_callback.cpp" .
prefixes=$(sed -nE 's/^CMAKE_PREFIX_PATH:[A-Z]+=//p' "$full/CMakeCache.txt")
quietly cmake -S . -B consumer "${options[@]}" "-DCMAKE_PREFIX_PATH=$work/prefix;$prefixes"
echo "The build without Qt and gRPC works."
