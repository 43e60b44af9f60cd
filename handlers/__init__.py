"""One module for each event, command or schedule: gather, judge, publish."""
