#!/bin/sh
# Makes "$1" a folder with the programs that `make test-frameworks` needs and Debian 12 lacks: those from
# conda-forge, and OpenClaw from npm.
set -eu
programs="postgresql=18.6 pgvector=0.8.1 nodejs=24"
openclaw=openclaw@2026.9.6
wanted="$programs $openclaw"
[ "$(cat "$1/programs.txt" 2>/dev/null)" != "$wanted" ] || exit 0

if ! command -v micromamba >/dev/null; then
    echo "Tests that need these will be skipped. To run them, install micromamba: $programs"
    exit 0
fi

echo "Installing: $programs"
rm -rf "$1"
folder=$1
if [ "$(id -u)" = 0 ]; then
    # PostgreSQL refuses to run as root, and another user may be unable to enter this clone.
    folder=$(mktemp -d -t memdesk-programs-XXXXXX)
    chmod 755 "$folder"
    folder=$folder/programs
    ln -s "$folder" "$1"
fi
micromamba create --quiet --yes --prefix "$folder" --override-channels --channel conda-forge $programs

# OpenClaw needs that Node.js.
mkdir "$1/openclaw"
PATH="$1/bin:$PATH" npm install --silent --no-save --no-package-lock --ignore-scripts --omit=optional \
    --no-audit --no-fund --prefix "$folder/openclaw" "$openclaw"
echo "$wanted" >"$1/programs.txt"
