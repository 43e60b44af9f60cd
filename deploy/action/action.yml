name: Flakewarden
description: Runs a test command through `flakewarden run`, and keeps what could not be uploaded.

inputs:
  run:
    description: One test command, such as `pytest -x`. Quotes, variables and globs work as in bash.
    required: true
  url:
    description: The App's address. The job needs the `id-token` permission to write.
    required: true
  options:
    description: Flags for `flakewarden run`, such as `--suite unit --shard 1/4`.
    default: ""
  source:
    description: A git URL (git+https://...) or a wheel. By default, the action's own commit.
    default: ""
  python:
    description: Python 3.11 or later, for Flakewarden alone. The tests keep their own.
    default: python3

runs:
  using: composite
  steps:
    - name: Install Flakewarden, in an environment of its own
      id: install
      shell: bash
      env:
        FLAKEWARDEN_PYTHON: ${{ inputs.python }}
        FLAKEWARDEN_SOURCE: ${{ inputs.source }}
      run: |
        tool="$RUNNER_TEMP/flakewarden-tool"
        if [[ ! -x "$tool/bin/flakewarden" ]]; then
          "$FLAKEWARDEN_PYTHON" -m venv "$tool"
          # With bytecode, `run` starts in half the time.
          "$tool/bin/pip" install --quiet --disable-pip-version-check --compile \
            "${FLAKEWARDEN_SOURCE:-$GITHUB_ACTION_PATH/../..}"
        fi
        # Every job and attempt needs a name of its own for the artifact.
        outbox=$(mktemp -d "$RUNNER_TEMP/flakewarden-$GITHUB_RUN_ATTEMPT-XXXXXXXX")
        printf '%s\n' "outbox=$outbox" "artifact=${outbox##*/}" >>"$GITHUB_OUTPUT"

    - name: Test
      shell: bash
      env:
        FLAKEWARDEN_URL: ${{ inputs.url }}
        FLAKEWARDEN_OUTBOX: ${{ steps.install.outputs.outbox }}
        FLAKEWARDEN_OPTIONS: ${{ inputs.options }}
        FLAKEWARDEN_COMMAND: ${{ inputs.run }}
      run: |
        # As an array, so that `a && b` is an error and cannot run b outside Flakewarden.
        words=()
        eval "words=($FLAKEWARDEN_OPTIONS -- $FLAKEWARDEN_COMMAND
        )"
        exec "$RUNNER_TEMP/flakewarden-tool/bin/flakewarden" run "${words[@]}"

    - name: Keep what could not be uploaded
      if: always() && steps.install.outputs.outbox != ''
      uses: actions/upload-artifact@v4
      with:
        name: ${{ steps.install.outputs.artifact }}
        path: ${{ steps.install.outputs.outbox }}
        if-no-files-found: ignore
