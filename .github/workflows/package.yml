name: Package

on:
  workflow_dispatch:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  package:
    strategy:
      fail-fast: false
      matrix:
        # A Linux build runs on systems as new as the one that made it, so the older image is used.
        os: [ubuntu-22.04, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
      - uses: actions/setup-node@v7
        with:
          node-version: 26
      - run: pip install --constraint constraints.txt ".[package,test]"
      - run: pytest tests/serving tests/upkeep
      - run: pyinstaller build.spec
      - run: pytest -m package tests/test_package.py
      # An artifact keeps neither modes nor links.
      - run: tar -C dist -czf "yibi-$RUNNER_OS.tar.gz" yibi
      - uses: actions/upload-artifact@v7
        with:
          name: yibi-${{ runner.os }}
          path: yibi-*.tar.gz
