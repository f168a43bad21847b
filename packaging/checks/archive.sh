#!/usr/bin/env bash
# Unpacks the archive under an awkward path outside the checkout, and uses it in an emptied environment.
# Usage: archive.sh ARCHIVE [MODEL_FOLDER]
set -euo pipefail
checks=$(cd "$(dirname "$0")" && pwd)
archive=$(realpath "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

(cd "$(dirname "$archive")" && sha256sum --check "$archive.sha256")
place="$work/my programs/Übung 训练"
mkdir -p "$place" "$work/home"
XZ_OPT=-T0 tar -xf "$archive" -C "$place" --strip-components 1
cd "$work/home"
env -i HOME="$PWD" PATH=/usr/bin:/bin bash "$checks/as_user.sh" "$place/bin/trainyard" "${2:-}"

# Every library but glibc's has to come from the archive, and no file may name the build environment.
for file in "$place/lib/trainyard/bin/trainyard" "$place"/lib/trainyard/plugins/*/*.so; do
    env -i /usr/bin/ldd "$file" | grep -F ' => ' | grep -vF "$place" |
        grep -vE '\slib(c|m|dl|rt|pthread|resolv|util|mvec)\.so' && exit 1
done
grep -rlF "$(dirname "$(dirname "$checks")")/.deps" "$place" && exit 1
echo "The archive works."
