# An example of a test workflow that reports to Flakewarden.
name: Tests

on:
  push:
    branches: [main]
  pull_request:
  merge_group:

permissions:
  contents: read
  id-token: write

jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4

      # Add the steps that install your tests' dependencies here.

      - name: Install Flakewarden
        env:
          SOURCE: ${{ vars.FLAKEWARDEN_SOURCE }}
        run: pipx install "$SOURCE"

      - name: Test
        env:
          FLAKEWARDEN_URL: ${{ vars.FLAKEWARDEN_URL }}
        run: flakewarden run -- pytest

      - name: Keep what could not be uploaded
        if: always()
        uses: actions/upload-artifact@v4
        with:
          name: flakewarden-${{ github.job }}-${{ strategy.job-index }}-${{ github.run_attempt }}
          path: ${{ runner.temp }}/flakewarden
          if-no-files-found: ignore
