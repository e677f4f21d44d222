name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-22.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v2
      - run: sudo sh packaging/system-packages.sh
      - run: .ci/run
      - run: tar -C dist -czf dist/memdesk-linux.tar.gz memdesk
      - uses: actions/upload-artifact@v4
        with:
          name: memdesk-linux
          path: |
            dist/*.tar.gz
            dist/*.whl

  desktops:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: macos-latest, bundle: Memdesk.app }
          - { os: windows-latest, bundle: memdesk }
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    env:
      PYTHONUTF8: "1"
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: python -m pip install --constraint packaging/constraints.txt ".[meaning,bundle,test]"
      - run: python -m PyInstaller --noconfirm packaging/memdesk.spec
      # What needs neither a server, Xvfb nor POSIX permissions. Offscreen Qt may warn of missing fonts there.
      - run: >-
          python -m pytest -o qt_log_level_fail=CRITICAL
          tests/model tests/storage/test_splices.py tests/gui/test_demo.py tests/shipping/test_commands.py
      - run: tar -C dist -czf memdesk.tar.gz ${{ matrix.bundle }}
      - uses: actions/upload-artifact@v4
        with:
          name: memdesk-${{ matrix.os }}
          path: memdesk.tar.gz
