# The GitHub App's registration. Every permission is here for the reason that it gives.
name: Flakewarden
description: Keeps a flaky test red until a fix is reproduced or a person owns it.
public: false

default_permissions:
  # Reads whether CI is still running, and the artifacts of forks. Writes to start the runner workflow.
  actions: write
  # Posts the check.
  checks: write
  # Reads commits, the policy and the leases. Writes only the flakewarden/* branches of its own
  # pull requests.
  contents: write
  # Hears slash commands, answers them, posts notices, and keeps each lease's expiry issue.
  issues: write
  # Never called. Without it a mention of a team, as a code owner or a lease's owner, notifies nobody.
  members: read
  # Without it no merge_group event arrives, and a queued pull request waits until it is ejected.
  merge_queues: read
  # Tells whether a commenter or an approver has write access.
  metadata: read
  # Reads pull requests and their reviews. Opens those with leases, decisions and repairs.
  pull_requests: write
  # Never used. A ruleset offers only an App that holds it as the source of a required check, and
  # with no source named, anyone with write access can pass the check by posting a status.
  statuses: write

# Installation events come without being asked for.
default_events:
  - check_run
  - check_suite
  - issue_comment
  - issues
  - merge_group
  - pull_request
  - pull_request_review
  - push
  - repository
  - workflow_run
