#!/bin/sh
# Makes "$1" the environment of `make test-oldest`: Memdesk with the lowest version of each dependency that
# pyproject.toml allows, the oldest SQLite that it accepts, and the one before that.
set -eu
command -v micromamba >/dev/null || { echo "The old SQLite comes from conda-forge: install micromamba"; exit 1; }
sh packaging/system-packages.sh

"${PYTHON:-python3}" -m venv --clear "$1"
"$1/bin/python" -m pip install --quiet --disable-pip-version-check --constraint packaging/constraints.txt uv
# The pins become ceilings, so that no new release of an indirect dependency changes the result.
sed 's/^\([^ ;]*\)==/\1<=/' packaging/constraints.txt >"$1/ceilings.txt"
export VIRTUAL_ENV="$1" UV_CONSTRAINT="$1/ceilings.txt"
"$1/bin/uv" pip install --quiet --resolution lowest-direct --only-binary :all: --requirement pyproject.toml --extra meaning
"$1/bin/uv" pip install --quiet --no-deps --editable .
"$1/bin/uv" pip install --quiet hypothesis psutil pytest pytest-qt pytest-timeout

# With preload.so in LD_PRELOAD, Python uses that SQLite. One that was built against a later SQLite does not load
# without two more functions. Here they crash, as nothing may call them.
for version in 3.33 3.34; do
    folder=$1/sqlite-$version
    micromamba create --quiet --yes --no-deps --prefix "$folder" --override-channels --channel conda-forge "sqlite=$version"
    printf 'void %s(void) { __builtin_trap(); }\n' sqlite3_serialize sqlite3_deserialize |
        cc -shared -fPIC -nostdlib -o "$folder/preload.so" -x c - -x none \
            -Wl,--no-as-needed,-rpath,"$folder/lib" "$folder/lib/libsqlite3.so"
done
