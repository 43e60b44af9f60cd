"""Everything that users read on GitHub. The words are in `templates/`."""
