"""The ways in which a commit turns out not to be runnable."""


class SetUpFailed(Exception):
    def __init__(self, message: str, output: str) -> None:
        super().__init__(message)
        self.output = output  # redacted


class WrongCode(Exception):
    """The run imported the checkout's code, which is neither side's."""
