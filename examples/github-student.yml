# For a student's repository, made by `grader handout`: save as .github/workflows/grade.yml.
name: Grade
on: [push, workflow_dispatch]
permissions:
  contents: read
env:
  # The version that the course grades with. A later one can accept or refuse other code.
  RUSTUP_TOOLCHAIN: "1.95.0"
jobs:
  grade:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: cargo run --package grader -- --format github
