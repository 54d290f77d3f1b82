#!/usr/bin/env bash
# One shard, from ci/slurm/submit. If it is preempted and requeued, it resumes.
# Arguments: the repository, the number of shards, and the campaign's arguments.
#SBATCH --job-name=warpfuzz
#SBATCH --output=warpfuzz-%A-%a.log
#SBATCH --open-mode=append
#SBATCH --requeue
exec "$1/ci/nightly" shard "$SLURM_ARRAY_TASK_ID/$2" --jobs "${SLURM_CPUS_PER_TASK:-1}" "${@:3}"
