#!/usr/bin/env bash
# Compiles Trainyard's backend against the PyTorch that python3 (or $PYTHON) imports, after which bin/trainyard works.
# It needs a C++20 compiler and CMake 3.25. Arguments name more targets to build.
set -euo pipefail
bundle=$(cd "$(dirname "$0")" && pwd)
wheel=$("${PYTHON:-python3}" -c 'import importlib.util as u; print(u.find_spec("torch").submodule_search_locations[0])') || {
    echo "build.sh: ${PYTHON:-python3} has no PyTorch. Set PYTHON to a Python that has." >&2
    exit 2
}
cmake -S "$bundle/source/core/backend" -B "$bundle/build" -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_FLAGS_RELEASE='-O2 -DNDEBUG' \
    -DTRAINYARD_TORCH_WHEEL="$wheel" -DTRAINYARD_SHARED_BACKEND=ON
cmake --build "$bundle/build" --parallel "$(nproc)" --target trainyard_backend "$@"
cp "$bundle/build/libtrainyard_backend.so" "$bundle/lib/trainyard/lib/"
echo "Built against $wheel. Run $bundle/bin/trainyard --batch --help"
