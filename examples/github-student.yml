# For a student's repository, made by `grader handout`: save as .github/workflows/grade.yml.
name: Grade
on: [push, workflow_dispatch]
permissions:
  contents: read
jobs:
  grade:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable
      - run: cargo run --package grader -- --format github
