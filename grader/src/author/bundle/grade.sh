#!/usr/bin/env bash
# grade.sh FORMAT SUBMISSION RESULTS
# Succeeds if RESULTS holds something to show. A fault of the grader's leaves no results.
set -u
kit=$(cd "$(dirname "$0")" && pwd)
readonly kit format=$1 submission=$2 results=$3

if [[ -x /opt/rust/bin/rustc ]]; then
  export RUSTUP_HOME=/opt/rust PATH=/opt/rust/bin:$PATH
fi
if [[ -d ${GRADER_CACHE:-/opt/grader/cache} ]]; then
  export GRADER_CACHE=${GRADER_CACHE:-/opt/grader/cache}
  chmod go-rwx "$GRADER_CACHE" 2>/dev/null
fi
# Where the kernel has no Landlock, this is what keeps the secret tests from the other user.
chmod -R go-rwx "$kit/assignments" 2>/dev/null
# An upload can lose the permission to run. The program may not suit the image; then setup.sh has built one.
chmod +x "$kit/bin/grader" 2>/dev/null
grader=$kit/bin/grader
"$grader" --version >/dev/null 2>&1 || grader=/opt/grader/grader

rm -f "$results"
# The grader rewrites the results as it goes, so those that finished survive the time limit.
SECONDS=0
timeout --foreground --kill-after 5 @SECONDS@ "$grader" run "$submission" \
  --assignment "$kit/assignments/@NAME@" --sandbox @SANDBOX@ --stopped-after @SECONDS@ \
  --format "$format" --output "$results"
case $? in
  # It graded, refused the submission, or reached the time limit.
  0 | 1 | 2 | 124) ;;
  # It was killed. Before the time limit, that was the machine's doing.
  137) ((SECONDS >= @SECONDS@)) || rm -f "$results" ;;
  *) rm -f "$results" ;;
esac
[[ -s $results ]]
