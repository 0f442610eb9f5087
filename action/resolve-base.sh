#!/usr/bin/env bash
# Fetch the history that kg needs, and print the commit for `kg verify --base`.
# Prints nothing if BASE is empty.
#
# WIKI, BASE                             the Action's inputs
# PR_BASE_SHA, PR_BASE_REF, PR_HEAD_SHA  from the pull request event, otherwise empty
set -euo pipefail
cd -- "${WIKI:-.}"

fetch() {
  git fetch --quiet --no-tags --no-recurse-submodules "$@" >&2 && return
  echo "::error::git fetch $* failed. Check the base input, or set fetch-depth: 0 on actions/checkout." >&2
  exit 2
}

find_commit() {
  git rev-parse --quiet --verify --end-of-options "$1^{commit}"
}

# Print the commit for the revision $1, and fetch it if the clone lacks it.
require_commit() {
  find_commit "$1" && return
  find_commit "origin/$1" && return
  fetch --end-of-options origin "${1#origin/}"
  find_commit FETCH_HEAD
}

# The head of a pull request can be a merge commit too, so the second parent is compared.
is_pull_request_merge() {
  [[ $(find_commit HEAD^2) == "$PR_HEAD_SHA" ]]
}

# Page dates and the merge base both come from the history.
if [[ $(git rev-parse --is-shallow-repository 2>/dev/null) == true ]]; then
  fetch --unshallow origin "$(git rev-parse HEAD)"
fi

if [[ -z ${BASE:-} ]]; then
  exit 0
elif [[ $BASE != "${PR_BASE_SHA:-}" ]]; then
  require_commit "$BASE"
elif is_pull_request_merge; then
  # PR_BASE_SHA can be older than the commit that GitHub merged into.
  find_commit HEAD^1
else
  branch_tip=$(require_commit "origin/$PR_BASE_REF")
  if git merge-base --is-ancestor HEAD "$branch_tip"; then
    require_commit "$PR_BASE_SHA" # Already merged: the tip would leave nothing to compare.
  else
    echo "$branch_tip"
  fi
fi
