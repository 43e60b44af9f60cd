"""Jobs: the work that the App hands to a team's runner."""
