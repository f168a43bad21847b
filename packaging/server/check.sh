#!/usr/bin/env bash
# Builds Trainyard's backend, and runs its GPU tests, a kill and resume, and the benchmark.
set -euo pipefail
bundle=$(cd "$(dirname "$0")" && pwd)
"$bundle/build.sh" backend_tests backend_benchmark
PATH=$bundle/bin:$bundle/build/bin:$PATH exec "${PYTHON:-python3}" "$bundle/source/tests/gpu/check_gpu.py" "$@"
