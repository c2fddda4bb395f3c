#!/usr/bin/env bash
# Grades a class as a Slurm job array, then merges the shards.
#
#   examples/slurm.sh SHARDS SOURCE OUTPUT [options of `grader class`...]
#
# Run it in the course's folder, on a file system that the nodes share. GRADER names the
# program, and Slurm's own SBATCH_PARTITION, SBATCH_TIMELIMIT and so on apply.
set -euo pipefail
readonly shards=$1 source=$2 output=$3 grader=${GRADER:-grader}
shift 3

mkdir -p "$output-shards"
# A shard with a grader_error row is still a whole shard, so merging waits for any end.
array=$(sbatch --parsable --array="1-$shards" --cpus-per-task="${CPUS:-1}" --job-name=grade \
  --output="$output-shards/%a.log" <<JOB
#!/usr/bin/env bash
exec ${grader@Q} class ${source@Q} ${*@Q} --jobs "\$SLURM_CPUS_PER_TASK" \
  --shard "\$SLURM_ARRAY_TASK_ID/$shards" --output ${output@Q}-shards/"\$SLURM_ARRAY_TASK_ID"
JOB
)
sbatch --wait --dependency="afterany:${array%%;*}" --job-name=merge \
  --output="$output-shards/merge.log" <<JOB || status=$?
#!/usr/bin/env bash
exec ${grader@Q} merge ${output@Q}-shards/{1..$shards} --output ${output@Q}
JOB
cat "$output-shards/merge.log"
exit "${status:-0}"
