"""Sign a person in to a URL through their browser, and say where the tokens are kept."""

import subprocess
import sys
import threading
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from tollscan.cli.terminal import show
from tollscan.gateway.state import make_private_folder, state_folder
from tollscan.transport.login import SavedSignIn
from tollscan.transport.oauth import Tokens


def saved_sign_in(url: str, headers: Mapping[str, str]) -> SavedSignIn | None:
    """Return the saved sign-in for a URL, or None if the user gave credentials, which a token must not replace."""
    has_user = "@" in url.partition("://")[2].partition("/")[0]
    return None if has_user or "authorization" in map(str.lower, headers) else SavedSignIn(_token_folder())


def has_terminal() -> bool:
    return all(stream is not None and stream.isatty() for stream in (sys.stdin, sys.stderr))


async def sign_in(tokens: Tokens, label: str) -> None:
    async def open_url(url: str) -> None:
        show([f"{label} asks you to sign in. If no browser opens, go to {url}"], sys.stderr)
        # In a process of its own, since a browser may write to our stdout, or run until it is closed.
        command = [sys.executable, "-I", "-m", "webbrowser", "-t", url]
        null = subprocess.DEVNULL
        run = partial(subprocess.run, command, stdin=null, stdout=null, stderr=null, start_new_session=True)
        threading.Thread(target=run, daemon=True).start()

    make_private_folder(_token_folder()).chmod(0o700)
    await tokens.sign_in(open_url)
    show([f"Signed in. The tokens are in {_token_folder()}."], sys.stderr)


def _token_folder() -> Path:
    return state_folder() / "oauth"
