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
    # As long as the job's token lives and the App waits. GitHub's own runners stop at 360.
    timeout-minutes: 1440
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
          persist-credentials: false
          # The job fetches its commits' submodules and LFS files itself. For a private
          # submodule, add `submodules: recursive` and a `token` that can read it.

      # Add the steps that install your tests' dependencies here, as in your CI workflow.

      - name: Do the job
        uses: <owner>/flakewarden/deploy/action@<commit>
        with:
          url: ${{ vars.FLAKEWARDEN_URL }}
          job: ${{ inputs.job }}
