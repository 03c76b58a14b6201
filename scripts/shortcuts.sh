#!/usr/bin/env bash
# Set up, then run the `shortcuts` command with these arguments, from the top of the clone.
set -euo pipefail
source "$(dirname "$0")/setup.sh" ""
exec shortcuts "$@"
