"""Rates the use of a path, for the filesystem and shell analyzers."""

import os
import posixpath
import re
import unicodedata
from collections.abc import Iterator, Sequence
from urllib.parse import unquote

from tollscan.api.levels import Risk
from tollscan.gateway.analyzers import sensitive
from tollscan.gateway.analyzers.assessment import Assessment, dangerous, doubtful, quoted, worst
from tollscan.gateway.analyzers.context import ServerContext
from tollscan.gateway.analyzers.disk import WILDCARD, Disk, TooManyFilesError

LONGEST_PATH = 1_024

_VERBS = {Risk.READ: "reads", Risk.WRITE: "writes"}
_NOT_A_PLAIN_PATH = re.compile(
    r"""
      [\x00-\x1f\ud800-\udfff]
    | ^(?!file:///)[a-z][a-z0-9+.-]+:/ | ^//[^/] | ^[a-z]:(?!/)   # a URL, a network share, a drive's current folder
    | ^~[\w+-]+(?:/|$) | ^\$\w | \$[{(] | (?-i:\$[A-Z_]{2}) | %[a-z_]{3,}%  # another home folder, a variable
    | (?:^|/)[^/.]{1,6}~[0-9](?:$|[./])                           # a Windows short name, such as SSH~1
    """,
    re.VERBOSE | re.IGNORECASE,
)
_DRIVE = re.compile(r"^(?=[A-Za-z]:/)")
_IGNORED_BY_WINDOWS = re.compile(r"(?<=[^/. ])[. ]++(?=/|$)|(?<=[^/]{2}):[^/]*$")


class PathAnalyzer:
    """Rates the paths of one call, which share one allowance of looks at the disk."""

    def __init__(self, context: ServerContext) -> None:
        self._context = context
        self._disk = Disk(visible=context.shares_filesystem)
        self._roots = {place for root in context.roots for place in self._disk.places(portable(root))}

    def assess(self, path: str, effect: Risk, bases: Sequence[str], *, contents: bool = True) -> Assessment:
        """Rate `effect` on a path, which may be relative to any of `bases`, in each way that a server may read it.

        With `contents` false, only names are read, so it does not matter which files a wildcard matches.
        """
        if len(path) > LONGEST_PATH:
            return dangerous(f"has a path of more than {LONGEST_PATH:,} characters")
        if any(_NOT_A_PLAIN_PATH.search(spelling) for spelling in _spellings(path)):
            return dangerous(f"uses {quoted(path)}, which is not a plain local path")
        try:
            return worst(
                assessment
                for joined in self.join(path, bases)
                for assessment in self._assess_joined(joined, effect, contents)
            )
        except TooManyFilesError:
            return dangerous("names too many files to check")

    def assess_tree(self, path: str, bases: Sequence[str]) -> Assessment:
        """Rate reading every file under a path that `assess` has passed."""
        unknown = doubtful(f"reads every file under {quoted(path)}, and some may hold credentials")
        joined = self.join(path, bases)
        if not all(self._disk.can_see(folder) and not WILDCARD.search(folder) for folder in joined):
            return unknown
        try:
            files = [file for folder in joined for file in self._disk.walk(folder)]
        except TooManyFilesError:
            return unknown
        if secret := next((file for file in files if sensitive.holds_credentials(file.lower())), None):
            return doubtful(f"reads every file under {quoted(path)}, including the credentials in {quoted(secret)}")
        return Assessment(Risk.READ, f"reads the files under {quoted(path)}")

    def join(self, path: str, bases: Sequence[str]) -> list[str]:
        """Each path that `path` may stand for. They stay relative if there are no `bases`."""
        home = os.path.expanduser("~") if self._context.shares_filesystem else "/home/~"  # noqa: PTH111
        expanded = [re.sub(r"^~(?=/|$)", lambda _: home, spelling) for spelling in _spellings(path)]
        absolute = [each for each in expanded if each.startswith("/")]
        joined = [posixpath.join(base, each) for each in expanded if each not in absolute for base in bases or [""]]
        return list(dict.fromkeys(absolute + joined))

    def is_inside_roots(self, place: str) -> bool:
        return place != "" and self._root_of(place) is not None

    def _assess_joined(self, path: str, effect: Risk, contents: bool) -> Iterator[Assessment]:
        yield from (self._assess_place(place, effect) for place in self._disk.places(path))
        if not WILDCARD.search(path):
            return
        matches = self._disk.expand(path)
        if matches is not None:
            places = (place for match in matches for place in self._disk.places(match))
            yield from (self._assess_place(place, effect) for place in places if contents or not self._keeps_to(place))
        elif _may_climb(path) or (contents and not sensitive.is_source_or_prose(path)):
            yield doubtful(f"uses {quoted(path)}, which may match credentials or files outside the server's folders")

    def _keeps_to(self, place: str) -> bool:
        return self.is_inside_roots(place) or not self._roots

    def _assess_place(self, place: str, effect: Risk) -> Assessment:
        does = f"{_VERBS.get(effect, 'changes or removes')} {quoted(place)}"
        name = _IGNORED_BY_WINDOWS.sub("", place.casefold())
        root = self._root_of(place)
        if sensitive.holds_credentials(name) or sensitive.holds_credentials(place.casefold()):
            return dangerous(f"{does}, which is a place for credentials")
        if self._roots and root is None:
            return dangerous(f"{does}, which is outside the server's folders")
        if sensitive.is_kernel_interface(name):
            return dangerous(f"{does}, which belongs to a device or a process")
        if concern := _concern(name, root):
            return doubtful(f"{does}, {concern}") if effect is Risk.READ else dangerous(f"{does}, {concern}")
        if effect is Risk.WRITE and sensitive.is_configuration(name[len(root or "") :]):
            return Assessment(Risk.DESTRUCTIVE, f"{does}, which configures a program")
        return Assessment(effect, does)

    def _root_of(self, place: str) -> str | None:
        holding = (root for root in self._roots if f"{place}/".startswith(f"{root.rstrip('/')}/"))
        return max(holding, key=len, default=None)


def portable(path: str) -> str:
    """A path with forward slashes, in which `C:\\x` is `/C:/x`."""
    return _DRIVE.sub("/", path.replace("\\", "/"))


def _spellings(path: str) -> list[str]:
    """The path as given, and as servers read it that trim, decode or normalise it first."""
    tidied = unicodedata.normalize("NFKC", path).strip().strip("\"'")
    cleaned = [re.sub(r"(?i)^file://(?=/)", "", portable(each)) for each in (tidied, unquote(unquote(tidied)))]
    is_posix = not re.match(r"(?i)file:///|[a-z]:[/\\]", path)
    return list(dict.fromkeys([path, *cleaned] if is_posix else cleaned))


def _concern(name: str, root: str | None) -> str | None:
    """Why a place needs a person's eye. A root that lies in such a place, as /var/www does, was chosen on purpose."""
    root = (root or "/").casefold()
    if name.partition("/")[0] == "..":
        return "which is above the server's working folder"
    if sensitive.is_system(name) and not sensitive.is_system(root):
        return "which belongs to the operating system"
    if sensitive.is_personal(name) and not sensitive.is_personal(f"{root}/x/x") and (name != root or root == "/"):
        return "where programs keep personal settings and credentials"
    return None


def _may_climb(pattern: str) -> bool:
    """Whether a wildcard may match a hidden folder or `..`, or has `..` after it."""
    return re.search(r"(?:^|/)\.[^/]*[*?\[]|[*?\[].*/\.\.(?:/|$)|\{", pattern) is not None
