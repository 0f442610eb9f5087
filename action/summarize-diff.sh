#!/usr/bin/env bash
# Append the change's `kg diff` to the job summary. A failure is only a warning.
#
# $1, $2  the kg executable, and the base commit
# WIKI    the Action's input
set -uo pipefail

# Like `kg verify`, leave out what the base branch gained since the merge base.
base=$(git -C "${WIKI:-.}" merge-base "$2" HEAD) || base=$2
# In a partial clone this fetches the base's files, which kg does not do.
git -C "${WIKI:-.}" diff --shortstat "$base" >/dev/null

"$1" diff "$base" ${WIKI:+--wiki "$WIKI"} --format md >>"$GITHUB_STEP_SUMMARY" ||
  echo "::warning::kg diff failed, so the job summary lacks the changes to the graph."
