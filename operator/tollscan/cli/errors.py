"""The error that ends a command with a message instead of a traceback."""

EXIT_NO_RESULT = 2


class CliError(Exception):
    """`main` prints `tollscan: message` on stderr and exits 2. The message must be redacted and printable."""

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.message = message
