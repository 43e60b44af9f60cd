"""The relay that stands between a command and Go. It starts once a run, so it loads little."""
