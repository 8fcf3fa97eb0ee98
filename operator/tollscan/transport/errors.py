"""Why a server, or a file that stands for it, could not be reached or read."""


class TransportError(Exception):
    """`reason` is a CamelCase word fit for a condition; `message` names the cause and what to do.

    The message and `stderr` can hold the server's own words: redact them and make them printable before showing them.
    """

    def __init__(self, reason: str, message: str, stderr: str = "") -> None:
        super().__init__(message)
        self.reason = reason
        self.message = message
        self.stderr = stderr


class WebPageError(TransportError):
    """The URL serves HTML, which says more than the status with which it refuses a POST."""


class OtherProtocolError(TransportError):
    """The server speaks JSON-RPC but knows none of MCP's opening methods, as an A2A agent does."""


def unreadable(what: str) -> TransportError:
    return TransportError(
        "UnreadableReply", f"The server sent {what}. Have it write each reply once, as UTF-8, and log to stderr."
    )


def too_large(what: str) -> TransportError:
    return TransportError(
        "SurfaceTooLarge",
        f"The scan was refused at a limit: {what}. Configure the server to declare less, or split it into several.",
    )
