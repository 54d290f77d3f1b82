#!/usr/bin/env bash
# Joins the shards, from ci/slurm/submit. Arguments: the repository, and the merge's own.
#SBATCH --job-name=warpfuzz-merge
#SBATCH --output=warpfuzz-%j-merge.log
#SBATCH --time=30
exec "$1/ci/nightly" merge "${@:2}"
