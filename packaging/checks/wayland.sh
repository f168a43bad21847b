#!/usr/bin/env bash
# Opens the window on a headless Weston, with no X server, and writes a picture of the screen to stdout.
# Usage: wayland.sh PROGRAM [ARGS...]
set -euo pipefail
work=$(mktemp -d)
export XDG_RUNTIME_DIR=$work WAYLAND_DISPLAY=trainyard-check
unset DISPLAY

weston --backend=headless-backend.so --use-pixman --debug --socket="$WAYLAND_DISPLAY" --width=1400 --height=900 \
    >"$work/weston.log" 2>&1 &
compositor=$!
trap 'kill "$compositor"; rm -rf "$work"' EXIT
timeout 30 bash -c 'until [[ -S $XDG_RUNTIME_DIR/$WAYLAND_DISPLAY ]]; do sleep 0.1; done'

"$@" >&2 &
window=$!
sleep 5
weston-debug scene-graph | grep -F Trainyard >&2
(cd "$work" && weston-screenshooter)
kill "$window"
wait "$window"
cat "$work"/wayland-screenshot*.png
