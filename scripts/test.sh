#!/usr/bin/env bash
# Set up, then run the tests. Arguments go to pytest. Many tests wait for other processes, so three fill two cores.
set -euo pipefail
source "$(dirname "$0")/setup.sh" dev,slurm,hf,learn,docs
exec python -m pytest --quiet --numprocesses 3 --dist loadfile --no-loadscope-reorder "$@"
