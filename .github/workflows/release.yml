# Builds and checks the files of a release, and keeps them as the run's artifacts.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheel:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
        python: ["3.10", "3.11", "3.12", "3.13", "3.14"]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - name: Build
        env:
          PYTHON_VERSION: ${{ matrix.python }}
        run: CIBW_BUILD="cp${PYTHON_VERSION/./}-*" pipx run cibuildwheel==4.4.0 --output-dir dist
      # This is outside the image that built the wheel, as a user's machine is.
      - name: Check
        run: |
          sudo apt-get -qq update && sudo apt-get -qq install -y clang-19 uuid-dev
          scripts/check-wheel dist/*.whl
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.runner }}-${{ matrix.python }}
          path: dist/*.whl

  sdist:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - name: Build
        run: |
          scripts/setup build wheel
          .venv/bin/python -m build --sdist --no-isolation -o dist
      - name: Check
        run: scripts/check-wheel dist/*.tar.gz
      - uses: actions/upload-artifact@v4
        with:
          name: sdist
          path: dist/*.tar.gz
