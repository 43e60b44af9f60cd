"""Text that people write: files, quotes and Markdown."""
