"""Looks at the files that a server sees, if the gateway sees them too, within an allowance for each call."""

import os
import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

MOST_LOOKS = 4_000
MOST_MATCHES = 100
MOST_WALKED = 500

WILDCARD = re.compile(r"[*?\[{]")
_BRACKETS = re.compile(r"\[.*\]")


class TooManyFilesError(Exception):
    pass


class Disk:
    def __init__(self, *, visible: bool) -> None:
        self._visible = visible
        self._looks = 0

    def can_see(self, path: str) -> bool:
        return self._visible and path.startswith("/")

    def places(self, path: str) -> list[str]:
        """Where a path leads: by its text, and through links, whether `..` is applied before or after them."""
        self._spend(path.count("/") + 1)
        tidy = posixpath.normpath(re.sub("/+", "/", path))
        if not self.can_see(path):
            return [tidy]
        return list(dict.fromkeys([tidy, *map(os.path.realpath, dict.fromkeys([tidy, path]))]))

    def expand(self, pattern: str) -> list[str] | None:
        """At least the paths that a pattern matches, or None if that cannot be told."""
        if not self.can_see(pattern) or "**" in pattern or "{" in pattern:
            return None
        matches = ["/"]
        try:
            for part in pattern.split("/"):
                matches = [posixpath.join(folder, name) for folder in matches for name in self._matching(folder, part)]
        except TooManyFilesError:
            return None
        return matches if len(matches) <= MOST_MATCHES else None

    def walk(self, path: str) -> Iterator[str]:
        """Everything under a folder, without following the links in it."""
        folders, count = [os.path.realpath(path)], 0
        for folder in folders:
            for entry in self._entries(folder):
                count += 1
                if count > MOST_WALKED:
                    raise TooManyFilesError
                yield entry.path
                if entry.is_dir(follow_symlinks=False):
                    folders.append(entry.path)

    def _matching(self, folder: str, part: str) -> list[str]:
        if not WILDCARD.search(part):
            return [part]
        # Shells and libraries differ on what brackets match, and older shells let `.*` match `..`.
        loose = _BRACKETS.sub("*", part).lower()
        names = [entry.name for entry in self._entries(folder)] + ([".."] if part.startswith(".") else [])
        return [name for name in names if fnmatchcase(name.lower(), loose)]

    def _entries(self, folder: str) -> Iterator[os.DirEntry[str]]:
        self._spend(1)
        try:
            with os.scandir(folder) as entries:
                for entry in entries:
                    self._spend(1)
                    yield entry
        except OSError:
            return

    def _spend(self, looks: int) -> None:
        self._looks += looks
        if self._looks > MOST_LOOKS:
            raise TooManyFilesError
