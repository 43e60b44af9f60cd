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
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1

      # Add the steps that install your tests' dependencies here.

      - name: Test
        uses: <owner>/flakewarden/deploy/action@<commit>
        with:
          url: ${{ vars.FLAKEWARDEN_URL }}
          run: pytest
