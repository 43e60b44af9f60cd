"""Uploads as they arrive: reading them, and telling whom they speak for."""
