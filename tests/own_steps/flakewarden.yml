# The Flakewarden App starts this workflow to reproduce a fix, or to measure a test.
# It runs the named commits' code unconfined: use a runner that you would trust with them.
name: Flakewarden
# The App recognises its run by the job's id in this title.
run-name: Flakewarden job ${{ inputs.job }}

on:
  workflow_dispatch:
    inputs:
      job:
        description: The App's id for this job
        required: true
        type: string

permissions:
  contents: read
  id-token: write

jobs:
  work:
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
          # The job fetches its commits' submodules and LFS files itself. For a private
          # submodule, add `submodules: recursive` and a `token` that can read it.

      # Add the steps that install your tests' dependencies here, as in your CI workflow.

      - name: Install Flakewarden, in an environment of its own
        env:
          SOURCE: ${{ vars.FLAKEWARDEN_SOURCE }}
        run: |
          python3 -m venv "$RUNNER_TEMP/flakewarden-tool"
          # The second argument only adds the extra: pip takes Flakewarden from the first.
          "$RUNNER_TEMP/flakewarden-tool/bin/pip" install --quiet \
            "${SOURCE:?set the variable FLAKEWARDEN_SOURCE}" 'flakewarden[runner]'

      - name: Do the job
        env:
          FLAKEWARDEN_URL: ${{ vars.FLAKEWARDEN_URL }}
          # Fetches a fork's commit, submodules and LFS files. The tests never see it.
          GITHUB_TOKEN: ${{ github.token }}
          JOB: ${{ inputs.job }}
        run: exec "$RUNNER_TEMP/flakewarden-tool/bin/flakewarden" work --job "$JOB"
