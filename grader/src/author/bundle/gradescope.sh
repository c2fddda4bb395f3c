#!/usr/bin/env bash
cd "$(dirname "$0")" || exit
# Gradescope copies this script out of source/.
[[ -d source ]] || cd ..
mkdir -p results
exec bash source/grade.sh gradescope submission results/results.json
