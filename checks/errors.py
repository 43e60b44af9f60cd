"""The error for wrong input, which every layer raises and the edges report in one line."""


class BadInput(Exception):
    """A call, file or request is wrong. The message is one line that names the cause."""
