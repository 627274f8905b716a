name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: 1.95.0

defaults:
  run:
    shell: bash

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, command: .ci/run }
          - { os: ubuntu-24.04-arm, command: cargo test --workspace }
          - { os: macos-latest, command: cargo test --workspace }
          - { os: windows-latest, command: cargo test --workspace }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install --profile minimal --component rustfmt,clippy "$RUSTUP_TOOLCHAIN"
      - uses: mamba-org/setup-micromamba@v2
        if: matrix.command == '.ci/run'
        with:
          init-shell: none
      # These are not in the repository. The variable is the address of a .tar.gz of the folders samples and tour.
      - name: Fetch the sample files and the tour programs
        working-directory: ${{ runner.temp }}
        env:
          SAMPLES_URL: ${{ vars.ND4J_SAMPLES_URL }}
        run: curl --fail --location "${SAMPLES_URL:?set the repository variable ND4J_SAMPLES_URL}" | tar -xz
      - run: ${{ matrix.command }}
        env:
          ND4J_SAMPLES: ${{ runner.temp }}/samples

  package:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          # Cargo cannot fetch from a shallow clone.
          fetch-depth: 0
      - run: rustup toolchain install --profile minimal --component clippy "$RUSTUP_TOOLCHAIN"
      - run: sudo apt-get update -qq && sudo apt-get install -qq -y libopenblas-dev
      - run: tests/package/run
