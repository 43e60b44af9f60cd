name: Flakewarden
description: Runs a test command through `flakewarden run`, screens new tests, or does a job for the App.

inputs:
  url:
    description: The App's address. A fork's run has none, and leaves its results in an artifact.
    required: true
  run:
    description: The test command, such as `pytest -x`, or a script of several. Bash reads it.
    default: ""
  options:
    description: Flags for `flakewarden run` or `screen`, such as `--suite unit --shard 1/4`.
    default: ""
  working-directory:
    description: The folder to run in. The job's `defaults` do not reach into an action.
    default: .
  screen:
    description: In place of `run`, the base against which to screen new tests, such as `HEAD^`.
    default: ""
  job:
    description: In the runner workflow, in place of `run`, the App's id for the job.
    default: ""
  source:
    description: A git URL (git+https://...) or a wheel. By default, the action's own commit.
    default: ""
  python:
    description: Python 3.11 or later, for Flakewarden alone. By default one is found or downloaded.
    default: ""

# Paths come from variables. In a container, `github.action_path` and `runner.temp` are the host's.
runs:
  using: composite
  steps:
    - name: Refuse a call that says too little or too much
      if: (inputs.run == '' && inputs.screen == '') == (inputs.job == '') || (inputs.run != '' && inputs.screen != '')
      shell: bash
      run: |
        echo '::error::Give Flakewarden one of `run`, a test command; `screen`, a base; or `job`, in the runner workflow.'
        exit 2

    - name: Install Flakewarden, in an environment of its own
      id: install
      shell: bash
      env:
        FLAKEWARDEN_PYTHON: ${{ inputs.python }}
        FLAKEWARDEN_SOURCE: ${{ inputs.source }}
        FLAKEWARDEN_EXTRA: ${{ inputs.run == '' && 'runner' || '' }}
      run: |
        python=$("$BASH" "$GITHUB_ACTION_PATH/install.sh")
        # An artifact's name may be used once in a run, and no context tells two calls of one
        # reusable workflow apart.
        outbox=$(mktemp -d "$RUNNER_TEMP/flakewarden-$GITHUB_RUN_ATTEMPT-XXXXXXXX")
        name=${outbox##*/}
        printf '%s\n' "python=$python" "outbox=$RUNNER_TEMP/$name" "artifact=$name" >>"$GITHUB_OUTPUT"

    - name: Test
      if: inputs.run != ''
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        FLAKEWARDEN_URL: ${{ inputs.url || env.FLAKEWARDEN_URL }}
        FLAKEWARDEN_OUTBOX: ${{ steps.install.outputs.outbox }}
        FLAKEWARDEN_PYTHON: ${{ steps.install.outputs.python }}
        FLAKEWARDEN_OPTIONS: ${{ inputs.options }}
        FLAKEWARDEN_COMMAND: ${{ inputs.run }}
      run: |
        # One program is started directly, since Flakewarden sees more of a tool than of a script.
        is_one_program() {
          local line first='' lines=0 goes_on=''
          while read -r line; do
            if [[ $line == [!#]* && -z $goes_on ]]; then first=${line%% *} lines=$((lines + 1)); fi
            if [[ $line == *\\ && $line != \#* && $line != *' #'* ]]; then goes_on=1; else goes_on=''; fi
          done <<<"$1"
          [[ $lines == 1 && ! $(type -t -- "$first") =~ keyword|builtin ]] &&
            "$BASH" -n -c "words=($1"$'\n)' 2>/dev/null
        }
        options=() words=()
        eval "options=($FLAKEWARDEN_OPTIONS"$'\n)'
        if is_one_program "$FLAKEWARDEN_COMMAND"; then
          eval "words=($FLAKEWARDEN_COMMAND"$'\n)'
          if [[ ${words[0]} =~ ^[A-Za-z_][A-Za-z0-9_]*= ]]; then words=(env "${words[@]}"); fi
        else
          words=("$BASH" --noprofile --norc -eo pipefail -c "$FLAKEWARDEN_COMMAND") # as `shell: bash`
        fi
        # With -I, the project's PYTHONPATH and folders reach its tests and not Flakewarden.
        exec "$FLAKEWARDEN_PYTHON" -I -m flakewarden run "${options[@]}" -- "${words[@]}"

    - name: Screen new tests
      if: inputs.screen != ''
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        FLAKEWARDEN_URL: ${{ inputs.url || env.FLAKEWARDEN_URL }}
        FLAKEWARDEN_OUTBOX: ${{ steps.install.outputs.outbox }}
        FLAKEWARDEN_PYTHON: ${{ steps.install.outputs.python }}
        FLAKEWARDEN_OPTIONS: ${{ inputs.options }}
        FLAKEWARDEN_BASE: ${{ inputs.screen }}
      run: |
        options=()
        eval "options=($FLAKEWARDEN_OPTIONS"$'\n)'
        exec "$FLAKEWARDEN_PYTHON" -I -m flakewarden screen "${options[@]}" -- "$FLAKEWARDEN_BASE" HEAD

    - name: Keep what could not be uploaded
      if: always() && inputs.job == '' && steps.install.outputs.outbox != ''
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      with:
        name: ${{ steps.install.outputs.artifact }}
        path: ${{ steps.install.outputs.outbox }}
        if-no-files-found: ignore

    - name: Do the job
      if: inputs.job != ''
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        FLAKEWARDEN_URL: ${{ inputs.url || env.FLAKEWARDEN_URL }}
        FLAKEWARDEN_PYTHON: ${{ steps.install.outputs.python }}
        FLAKEWARDEN_JOB: ${{ inputs.job }}
        # Fetches a fork's commit, submodules and LFS files. The tests never see it.
        GITHUB_TOKEN: ${{ env.GITHUB_TOKEN || github.token }}
      run: exec "$FLAKEWARDEN_PYTHON" -I -m flakewarden work --job "$FLAKEWARDEN_JOB"
