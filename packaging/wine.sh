#!/bin/bash
# Runs Python for Windows under Wine: bash packaging/wine.sh FOLDER [PYTHON'S ARGUMENTS]
# The first run sets up Wine, Python and the packages in FOLDER. It needs micromamba, to take Python from conda-forge.
set -euo pipefail
mkdir -p "$1"
folder=$(cd "$1" && pwd)
shift
project=$(cd "$(dirname "$0")/.." && pwd)
python=$folder/python
packages=$python/Lib/site-packages
# The newest that run under Wine 8: Python 3.12 aborts in platform.uname(), and later Qts need icuuc.dll.
python_version=3.11
qt_version=6.8.3

need_programs() {
    missing=""
    command -v wine >/dev/null || missing="wine wine64 fonts-wine"
    command -v xvfb-run >/dev/null || missing="$missing xvfb xauth"
    command -v ld >/dev/null || missing="$missing binutils"
    [ -n "$missing" ] || return 0
    if [ "$(id -u)" != 0 ] || ! command -v apt-get >/dev/null; then
        echo "The tests for Windows need these. On Debian or Ubuntu: sudo apt install $missing" >&2
        exit 1
    fi
    echo "Installing: $missing"
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends $missing >/dev/null
}

make_prefix() {
    echo "Setting up Wine in $WINEPREFIX"
    xvfb-run --auto-servernum sh -c 'wineboot --init && winecfg -v win10 && wineserver --wait'
    touch "$WINEPREFIX/.made"
}

install_python() {
    if ! command -v micromamba >/dev/null; then
        echo "The tests for Windows need micromamba, to take Python from conda-forge." >&2
        exit 1
    fi
    echo "Installing Python $python_version for Windows into $python"
    rm -rf "$python"
    micromamba create --quiet --yes --root-prefix "$folder/mamba" --prefix "$python" --platform win-64 \
        --override-channels --channel conda-forge "python=$python_version"
    # These are for Linux, and `lib` would hide `Lib`.
    rm -rf "$python/lib" "$python/bin"

    # Wheels written in Rust import this library, which Wine 8 lacks. Its one function exists under another name.
    printf 'LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n' >"$folder/random.def"
    ld -m i386pep --shared -e 0 -o "$python/bcryptprimitives.dll" "$folder/random.def"
    touch "$python/.made"
}

install_packages() {
    echo "Installing the packages for Windows"
    # pip cannot choose the dependencies of another platform, and uv can.
    "${PYTHON:-python3}" -m venv "$folder/uv"
    "$folder/uv/bin/python" -m pip install --quiet --disable-pip-version-check \
        --constraint "$project/packaging/constraints.txt" uv
    grep -v -i -E '^(pyside6|shiboken6)' "$project/packaging/constraints.txt" >"$folder/constraints.txt"
    install="$folder/uv/bin/uv pip install --quiet --native-tls --no-cache --target $packages
        --python-platform x86_64-pc-windows-msvc"
    $install --python-version $python_version.9 --only-binary :all: --constraint "$folder/constraints.txt" \
        --requirement "$project/pyproject.toml" --extra test pip "PySide6-Essentials==$qt_version"
    # One of these asks for Python 3.12, which its memory module does not need.
    $install --python-version 3.12 --no-deps --requirement "$project/packaging/frameworks.txt"
    windows_python -m pip install --quiet --disable-pip-version-check --no-warn-script-location --no-index --no-deps \
        --no-build-isolation --editable "Z:$project"
    cp "$python/Scripts/memdesk.exe" "$python" # beside Python, as in a virtual environment
    echo "$wanted" >"$python/.packages"
}

# Drive Z: is the root of this machine. Python cannot start under Wine if its output goes to a file, hence the pipe.
windows_python() {
    WINEPATH="Z:$python;Z:$python/Library/bin" PYTHONPYCACHEPREFIX="Z:$folder/bytecode" \
        xvfb-run --auto-servernum wine "$python/python.exe" "$@" </dev/null 2>&1 | cat
}

unset LD_PRELOAD PYTHONPATH
export WINEPREFIX="$folder/prefix" WINEDEBUG=-all
# Without these, Wine offers to download .NET and a browser, and a crash waits for a debugger.
# NumPy needs Microsoft's own C library, which comes with Python.
export WINEDLLOVERRIDES='mscoree,mshtml=;winemenubuilder.exe,winedbg.exe=d;ucrtbase=n,b'
wanted=$(cd "$project" && pwd && cat pyproject.toml packaging/constraints.txt packaging/frameworks.txt | cksum)

need_programs
[ -e "$WINEPREFIX/.made" ] || make_prefix
[ -e "$python/.made" ] || install_python
[ "$(cat "$python/.packages" 2>/dev/null)" = "$wanted" ] || install_packages
windows_python "$@"
