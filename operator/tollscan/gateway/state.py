"""The user's state folder: scans, pending approvals and the audit log, readable by that user alone."""

import os
import sys
import tempfile
from pathlib import Path


def state_folder() -> Path:
    configured = Path(os.environ.get("XDG_STATE_HOME", ""))
    if configured.is_absolute():
        return configured / "tollscan"
    return Path.home() / ("Library/Application Support" if sys.platform == "darwin" else ".local/state") / "tollscan"


def make_private_folder(folder: Path) -> Path:
    """Create a folder and each missing parent for the user alone. `mkdir(parents=True)` leaves the parents open."""
    if not folder.is_dir():
        make_private_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def write_private(path: Path, content: bytes) -> None:
    """Replace a file in one step, so that another process never reads half of it."""
    descriptor, draft = tempfile.mkstemp(dir=make_private_folder(path.parent), prefix=".")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)
