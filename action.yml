name: kg
description: Check a Markdown wiki, and annotate what is wrong.
inputs:
  wiki:
    description: The wiki's directory. By default kg finds it.
    default: ""
  base:
    description: >-
      Fail only on what was added since this commit (kg verify). On a pull request, the default
      is the commit that it is merged into. Empty, as on other events, fails on every error (kg lint).
    default: ${{ github.event.pull_request.base.sha }}
runs:
  using: composite
  steps:
    - uses: actions/setup-python@v6
      id: python
      with:
        python-version: "3.12"
        update-environment: false
    - shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        WIKI: ${{ inputs.wiki }}
        BASE: ${{ inputs.base }}
        PR_BASE_SHA: ${{ github.event.pull_request.base.sha }}
        PR_BASE_REF: ${{ github.event.pull_request.base.ref }}
        PR_HEAD_SHA: ${{ github.event.pull_request.head.sha }}
      run: |
        base=$(bash "$GITHUB_ACTION_PATH/action/resolve-base.sh")
        "$PYTHON" -m venv "$RUNNER_TEMP/kg"
        if [[ $RUNNER_OS == Windows ]]; then scripts=$RUNNER_TEMP/kg/Scripts; else scripts=$RUNNER_TEMP/kg/bin; fi
        "$scripts/pip" install --quiet -c "$GITHUB_ACTION_PATH/constraints.txt" "$GITHUB_ACTION_PATH"
        if [[ -n $base ]]; then bash "$GITHUB_ACTION_PATH/action/summarize-diff.sh" "$scripts/kg" "$base"; fi
        if [[ -n $base ]]; then command=(verify --base "$base"); else command=(lint); fi
        "$scripts/kg" "${command[@]}" ${WIKI:+--wiki "$WIKI"} --format github
