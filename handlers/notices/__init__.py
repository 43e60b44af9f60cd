"""Notices: made from the stored news, and posted on GitHub."""
