"""What the rules know of a repository: git objects, pull requests and code owners."""
