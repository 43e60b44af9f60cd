class BadInput(Exception):
    """A call, file or request is wrong. The message is one line that names the cause."""
