#!/usr/bin/env bash
# Checks that an unpacked package may be handed out: each bundled file has a free licence, whose text is there, and none
# needs a newer glibc than the packages promise.
# Usage: bundled_files.sh PREFIX
set -euo pipefail
free=$(cd "$(dirname "$0")/.." && pwd)/free-licences.txt
licences=$1/share/doc/trainyard/licences
newestGlibc=2.34
faults=0 checked=0

fault() {
    echo "bundled_files.sh: $*" >&2
    faults=$((faults + 1))
}

# An SPDX expression, such as "MIT AND (FTL OR GPL-2.0-only)". An exception after WITH only grants more.
isFree() {
    local condition='' word
    for word in $(sed -E 's/ WITH [^ )]+//g; s/[()]/ & /g' <<<"$1"); do
        case $word in
        AND) condition+='&&' ;;
        OR) condition+='||' ;;
        '(' | ')') condition+=$word ;;
        *) grep -qxF -- "$word" "$free" && condition+='1 ' || condition+='0 ' ;;
        esac
    done
    ((condition)) 2>/dev/null
}

while IFS= read -r -d '' file; do
    path=$1/lib/trainyard/$file
    [[ $file != bin/qt.conf ]] || continue
    checked=$((checked + 1))
    needed=$(readelf --wide --version-info "$path" | sed -n 's/.*Name: GLIBC_\([0-9.]*\) .*/\1/p' | sort -V | tail -n 1)
    printf '%s\n' "$needed" "$newestGlibc" | sort --check=quiet -V || fault "$file needs glibc $needed"
    [[ $file != bin/trainyard && $file != bin/libtrainyard_mpi.so ]] || continue
    if ! IFS=$'\t' read -r _ package licence < <(awk -F '\t' -v file="$file" '$1 == file' "$licences/files.tsv"); then
        fault "nothing says where $file came from"
    elif ! isFree "$licence"; then
        fault "$file, of $package, has the licence $licence, which is not in $free"
    elif [[ -z $(find "$licences/$package" -type f -size +0) ]]; then
        fault "the text of $package's licence is missing"
    fi
done < <(find "$1/lib/trainyard" ! -type d -printf '%P\0')
((checked > 0 && faults == 0)) || exit 1
echo "All $checked bundled files are free software, and need glibc $newestGlibc at most."
