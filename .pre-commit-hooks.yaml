- id: flakewarden-commit-msg
  name: Flakewarden trailers
  description: Refuses a malformed Flake-cause, Flake-mechanism or Flake-move trailer.
  entry: flakewarden hook commit-msg
  language: python
  stages: [commit-msg]
- id: flakewarden-pre-commit
  name: Flakewarden policy, leases and decisions
  description: Refuses a broken file, and a new or changed lease that is invalid or incomplete.
  entry: flakewarden hook pre-commit
  language: python
  files: ^(\.github/flakewarden\.toml|ci/flake_(leases|decisions)\.json)$
  pass_filenames: false
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"
