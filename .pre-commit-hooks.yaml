- id: flakewarden-commit-msg
  name: Flakewarden trailers
  description: Refuses a malformed Flake-cause, Flake-mechanism or Flake-move trailer.
  entry: flakewarden hook commit-msg
  language: python
  stages: [commit-msg]
- id: flakewarden-pre-commit
  name: Flakewarden policy, leases, decisions and sealed paths
  description: Refuses a broken file, an invalid new lease, and sealed paths changed with others.
  entry: flakewarden hook pre-commit
  language: python
  always_run: true
  pass_filenames: false
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"
