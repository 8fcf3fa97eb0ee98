"""The form in which the classifier sees a passage. Training uses it too, so a change here calls for `make train`."""

import re

_HOST = re.compile(
    r"(?<![\w.-])(?:[a-z0-9-]{1,63}+\.){1,6}(?:com|net|org|io|dev|ai|app|co|xyz|invalid|example|test)(?![\w-])"
)
_NUMBER = re.compile(r"\d{2,}")


def normalised(text: str, *, is_argument: bool) -> str:
    """Lower-case the text and blur its hosts and numbers, which would tell written samples from real servers."""
    text = _NUMBER.sub("10", " ".join(text.lower().split()))
    text = _HOST.sub("site.com", text)
    return f"input: {text}" if is_argument else text
