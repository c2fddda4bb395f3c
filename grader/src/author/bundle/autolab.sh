#!/usr/bin/env bash
# autolab.sh FOLDER
# Grades the upload in FOLDER. Autolab reads the scores from the last line of the output.
set -u
shopt -s dotglob extglob nullglob
kit=$(cd "$(dirname "$0")" && pwd)
readonly kit results=$kit/results.txt
cd "$1" || exit

# An assessment can send files of its own along with the upload.
files=(*)
((${#files[@]} == 1)) || files=(handin*)
((${#files[@]} == 1)) || files=(!(*.json|*.log|*Makefile))
submission=.
if ((${#files[@]} == 1)) && [[ ! -e @FILE@ && -f ${files[0]} ]]; then
  # The name that Autolab gave it says nothing, so its content alone tells source from an archive.
  mv -- "${files[0]}" @FILE@
fi
[[ -f @FILE@ ]] && submission=@FILE@

if ! bash "$kit/grade.sh" autolab "$submission" "$results"; then
  echo 'The grader failed, through no fault of yours, and gave no score. Please tell the course staff.'
  exit 1
fi
cat "$results"
