#!/usr/bin/env bash
# Tries the .deb, the .rpm and the archive in a minimal Debian, as an ordinary user, and leaves screenshots in OUTPUT.
# It needs root, debootstrap, rpm, Xvfb, xdotool and ImageMagick. DEBIAN_MIRROR names a mirror.
# Usage: clean_system.sh DEB RPM ARCHIVE MODEL_FOLDER OUTPUT
set -euo pipefail
checks=$(cd "$(dirname "$0")" && pwd)
deb=$1 rpm=$2 archive=$3 model=$4 output=$5
# Mounts then end with this script, however it ends.
[[ -n ${IN_OWN_NAMESPACE:-} ]] || IN_OWN_NAMESPACE=1 exec unshare --mount "$0" "$@"

system=$(mktemp -d)
display=
cleanUp() {
    [[ -z $display ]] || kill "$display"
    umount -R "$system"/{proc,dev,sys,tmp/.X11-unix} || true
    rm -rf --one-file-system "$system"
}
trap cleanUp EXIT
inSystem() { chroot "$system" /usr/bin/env -i PATH=/usr/sbin:/usr/bin DEBIAN_FRONTEND=noninteractive "$@"; }
asUser() {
    inSystem setpriv --reuid user --regid user --init-groups env -C /home/user HOME=/home/user LANG=C.UTF-8 "$@"
}

chmod 755 "$system"
debootstrap --variant=minbase bookworm "$system" ${DEBIAN_MIRROR:+"$DEBIAN_MIRROR"} >/dev/null
mkdir -p "$output" "$system/tmp/.X11-unix" /tmp/.X11-unix
for folder in proc dev sys tmp/.X11-unix; do mount --rbind "/$folder" "$system/$folder"; done
cp /etc/hosts "$system/etc/"
cp "$deb" "$system/tmp/trainyard.deb"
cp "$checks"/{as_user,completion,wayland}.sh "$system/tmp/"
cp -rL "$model" "$system/tmp/model"
chmod -R a+rX "$system/tmp"/{model,*.sh}
inSystem useradd --create-home user

# The .rpm goes first, while the system has none of what the .deb brings along. Its dependencies have Fedora's names.
rpm --root "$system" --install --nodeps "$rpm"
asUser mkdir rpm
asUser env -C rpm bash /tmp/as_user.sh trainyard /tmp/model
rpm --root "$system" --erase --nodeps trainyard
find "$system/usr" -ipath '*trainyard*' | grep . && exit 1

inSystem apt-get install -y -qq --no-install-recommends /tmp/trainyard.deb >/dev/null
inSystem sh -c 'for tool in cc gcc c++ python python3 conda; do command -v $tool && exit 1; done; true'

Xvfb -displayfd 3 -screen 0 1280x800x24 -nolisten tcp 3>"$output/display" &
display=$!
until [[ -s $output/display ]]; do sleep 0.1; done
DISPLAY=:$(<"$output/display")
export DISPLAY

photograph() {
    local name=$1 window
    shift
    asUser DISPLAY="$DISPLAY" "$@" &
    window=$(timeout 60 xdotool search --sync --onlyvisible --class trainyard | head -n 1)
    sleep 3
    import -window root "$output/$name-window.png"
    xdotool windowfocus "$window" key ctrl+o
    sleep 2
    import -window root "$output/$name-dialog.png"
    xdotool key Escape
    sleep 1
    kill "$(xdotool getwindowpid "$window")"
    wait $!
}

asUser bash /tmp/as_user.sh trainyard /tmp/model
read -ra command < <(sed -n 's/^Exec=//p' "$system/usr/share/applications/app.trainyard.Trainyard.desktop")
photograph deb "${command[@]/\%f/first}"

inSystem apt-get install -y -qq --no-install-recommends openmpi-bin bash-completion zsh fish weston >/dev/null
asUser bash /tmp/completion.sh
asUser bash /tmp/wayland.sh trainyard first >"$output/wayland-window.png"
asUser trainyard --batch example --output ranks --set 'train={processes: 2, epochs: 1}' 2>&1 | tail -n 2

inSystem dpkg --purge trainyard
find "$system/usr" -ipath '*trainyard*' | grep . && exit 1
test -f "$system/home/user/first/run.json"

place="/home/user/my programs/Übung 训练"
asUser mkdir -p "$place" second
asUser tar -xf - -C "$place" --strip-components 1 < <(xz -dc -T0 "$archive")
asUser env -C second bash /tmp/as_user.sh "$place/bin/trainyard" /tmp/model
photograph archive "$place/bin/trainyard"
echo "The packages work. Look at the pictures in $output."
