# Tests the grader on the systems that students have, and builds its release binaries.
name: Systems
on:
  push:
    branches: [main]
    tags: ['v*']
  pull_request:
  workflow_dispatch:
permissions:
  contents: read
jobs:
  grader:
    strategy:
      fail-fast: false
      matrix:
        # A program that is built on an older Linux runs on the newer ones too.
        system: [ubuntu-22.04, macos-latest, windows-latest]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: rustup toolchain install stable --profile default --no-self-update
      - run: rustup default stable
      - run: cargo run --locked --package grader -- doctor
      - name: Grade the model answers
        shell: bash
        run: |
          cargo run --package grader -- reference --assignment puzzle
          cargo run --package grader -- reference --assignment fifteen
          cargo run --package grader -- reference/search --assignment search
      - run: cargo test --locked --package grader --no-fail-fast
      - run: cargo build --locked --release --package grader
      - uses: actions/upload-artifact@v7
        with:
          name: grader-${{ runner.os }}-${{ runner.arch }}
          path: target/release/grader${{ runner.os == 'Windows' && '.exe' || '' }}
          if-no-files-found: error
