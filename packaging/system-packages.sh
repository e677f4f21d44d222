#!/bin/sh
# The system packages that the tests need. As root on Debian or Ubuntu it installs them; otherwise it says how.
set -eu
[ "$(uname)" = Linux ] || exit 0

packages="libdbus-1-3 libegl1 libfontconfig1 libgl1 libxkbcommon-x11-0 libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1
libxcb-shape0 libxcb-xkb1 fonts-dejavu-core xvfb xauth xdotool git redis-server ripgrep postgresql openssl
binutils gcc desktop-file-utils eatmydata"
command -v npm >/dev/null || packages="$packages npm"

if ! command -v dpkg-query >/dev/null; then
    echo "The tests need your distribution's equivalents of:" $packages
    exit 0
fi

missing=""
for package in $packages; do
    dpkg-query --show --showformat '${Status}\n' "$package" 2>/dev/null | grep -q "ok installed" ||
        missing="$missing $package"
done
ldconfig -p 2>/dev/null | grep -q libglib-2.0.so.0 || [ "$(id -u)" != 0 ] || missing="$missing libglib2.0-0"
[ -n "$missing" ] || exit 0

if [ "$(id -u)" = 0 ]; then
    echo "Installing:$missing"
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends $missing >/dev/null
else
    echo "Tests that need a missing package will be skipped. To run them all: sudo apt install$missing"
fi
