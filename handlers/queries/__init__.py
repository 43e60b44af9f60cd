"""What the pages show and the API returns, as JSON values. It reads, and stores nothing.

A value under the key `text` is Markdown, in the words that the check uses.
"""
