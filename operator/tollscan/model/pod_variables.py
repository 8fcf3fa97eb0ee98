"""The `$(NAME)` references of a Pod's command, args and env, in which `$$` stands for `$`."""

import re
from collections.abc import Mapping

REFERENCE = re.compile(r"(\$\$|\$\([^)]*\))")


def expand(text: str, env: Mapping[str, str]) -> str:
    """Fill in the references as the kubelet does. One that names no variable stays as written."""
    return REFERENCE.sub(lambda match: "$" if match[0] == "$$" else env.get(match[0][2:-1], match[0]), text)


def escape(text: str) -> str:
    """Spell `text` so that `expand` gives it back unchanged."""
    return text.replace("$", "$$")
