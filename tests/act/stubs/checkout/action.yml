name: Checkout
description: Stands in for actions/checkout. It fetches from the stand-in's repository on disk.

inputs:
  fetch-depth:
    description: 0 is every branch, whole.
    default: "1"
  persist-credentials:
    description: There are none to keep.

runs:
  using: composite
  steps:
    - name: Stub
      shell: bash
      env:
        DEPTH: ${{ inputs.fetch-depth }}
      run: |
        wanted=(--depth="$DEPTH")
        [[ $DEPTH != 0 ]] || wanted=('+refs/heads/*:refs/remotes/origin/*')
        git -c init.defaultBranch=main init --quiet
        git remote add origin "$STUB_REMOTE"
        git fetch --quiet --no-tags origin "${wanted[@]}" "$GITHUB_SHA"
        git checkout --quiet --detach "$GITHUB_SHA"
