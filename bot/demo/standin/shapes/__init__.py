"""The JSON that GitHub gives for each thing. One shape serves both REST and webhooks."""
