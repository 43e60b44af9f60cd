name: Upload an artifact
description: Stands in for actions/upload-artifact. It leaves the folder where the stand-in takes it.

inputs:
  name:
    description: As on GitHub, a run can have only one artifact of a name.
    required: true
  path:
    description: One folder.
    required: true
  if-no-files-found:
    description: With `error`, an empty folder fails the step.
    default: warn

runs:
  using: composite
  steps:
    - name: Stub
      shell: bash
      env:
        NAME: ${{ inputs.name }}
        FOLDER: ${{ inputs.path }}
        IF_EMPTY: ${{ inputs.if-no-files-found }}
      run: |
        if [[ -z $(find "$FOLDER" -type f 2>/dev/null) ]]; then
          [[ $IF_EMPTY != error ]]
        else
          mkdir "$STUB_ARTIFACTS/$NAME"
          cp -R "$FOLDER/." "$STUB_ARTIFACTS/$NAME"
        fi
