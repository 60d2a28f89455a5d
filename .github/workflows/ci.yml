name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    env:
      # The CPU build of torch, in place of gigabytes of CUDA.
      PIP_EXTRA_INDEX_URL: https://download.pytorch.org/whl/cpu
      # On a runner that holds real recordings, set this variable to gate the real animals too.
      BIOEMBED_TEST_DATA: ${{ vars.BIOEMBED_TEST_DATA }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
          cache: pip
      - name: Lint, test and gate
        run: pip install tox && tox -e pages,checks
      - name: Show the gate's tables
        if: ${{ !cancelled() && hashFiles('bioembed-results/gate/*.md') != '' }}
        run: cat bioembed-results/gate/*.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: gate
          path: bioembed-results/gate
          if-no-files-found: ignore

  # The Windows and macOS jobs have never run, and nor has bioembed on those systems.
  versions:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, python: "3.11", tox: lowest }
          - { os: ubuntu-latest, python: "3.14", tox: newest }
          - { os: windows-latest, python: "3.14", tox: newest }
          - { os: macos-latest, python: "3.14", tox: newest }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    env:
      UV_TORCH_BACKEND: cpu
      # GitHub's Macs report an MPS device, but cannot allocate on it.
      BIOEMBED_DEVICE: cpu
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: python -m pip install tox
      - run: python -m tox -e ${{ matrix.tox }}
