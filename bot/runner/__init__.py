"""What runs on users' machines."""
