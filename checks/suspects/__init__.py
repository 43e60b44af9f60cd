"""What makes a test a suspect, and what follows it when it moves."""
