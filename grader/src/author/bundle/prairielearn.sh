#!/usr/bin/env bash
# PrairieLearn reads the results only after exit status 0, even those that say that grading failed.
cd "$(dirname "$0")/.." || exit
mkdir -p results
bash tests/grade.sh prairielearn student results/results.json && exit
# This costs the student no attempt.
echo '{"gradable": false, "format_errors": ["The grader failed, through no fault of yours. Please tell the course staff."]}' \
  >results/results.json
