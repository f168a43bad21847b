#!/usr/bin/env bash
# Unpacks the archive under an awkward path outside the checkout, checks its size and its files, and uses it in an
# emptied environment.
# Usage: archive.sh ARCHIVE [MODEL_FOLDER]
set -euo pipefail
checks=$(cd "$(dirname "$0")" && pwd)
archive=$(realpath "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

(cd "$(dirname "$archive")" && sha256sum --check "$archive.sha256")
# The .deb has the same files, compressed in the same way.
bytes=$(stat --format %s "$archive")
((bytes < 130000000)) || {
    echo "archive.sh: the archive has $bytes bytes, and should stay under 130 MB" >&2
    exit 1
}
home=$work/$'caf\xe9'  # not UTF-8
place="$home/my programs/Übung 训练"
mkdir -p "$place" "$home"
XZ_OPT=-T0 tar -xf "$archive" -C "$place" --strip-components 1
cd "$home"
env -i HOME="$PWD" PATH=/usr/bin:/bin bash "$checks/as_user.sh" "$place/bin/trainyard" "${2:-}"

# Where Qt can name its plugins, it finds them by itself.
mv "$place" "$work/Übung 训练"
place="$work/Übung 训练"
env -i HOME="$PWD" "$place/bin/trainyard" --batch plot first --output again.png

PATH=$PATH:$checks/../../.deps/env/bin "$checks/bundled_files.sh" "$place"
# Every library but glibc's has to come from the archive, and no file may name the build environment.
for file in "$place/lib/trainyard/bin/trainyard" "$place"/lib/trainyard/plugins/*/*.so; do
    env -i /usr/bin/ldd "$file" | grep -F ' => ' | grep -vF "$place" |
        grep -vE '\slib(c|m|dl|rt|pthread|resolv|util|mvec)\.so' && exit 1
done
grep -rlF "$(dirname "$(dirname "$checks")")/.deps" "$place" && exit 1
echo "The archive works."
