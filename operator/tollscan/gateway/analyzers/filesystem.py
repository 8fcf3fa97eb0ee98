"""Rates a call that reads or changes the paths that it names."""

import os
from collections.abc import Iterator, Sequence

from tollscan.api.levels import Risk
from tollscan.gateway.analyzers.assessment import Assessment, dangerous, doubtful, quoted, worst
from tollscan.gateway.analyzers.context import ServerContext
from tollscan.gateway.analyzers.paths import PathAnalyzer, portable

MOST_PATHS = 200


def assess_paths(paths: Sequence[str], effect: Risk, context: ServerContext) -> Assessment:
    """Rate a call of a tool that has `effect` on its paths."""
    if len(paths) > MOST_PATHS:
        return dangerous(f"names more than {MOST_PATHS} paths, too many to check")
    analyzer = PathAnalyzer(context)
    # A relative path may start from a root, from the working folder, or from another path of the call.
    bases = [*map(portable, context.roots), *(path for path in map(portable, paths) if path.startswith("/"))]
    folder = portable(context.working_directory or "")
    strays = []
    if not context.roots or analyzer.is_inside_roots(folder):
        bases.append(folder)
    elif folder and context.shares_filesystem:
        strays = list(_found_outside_the_roots(paths, folder, analyzer))
    return worst([*(analyzer.assess(path, effect, bases) for path in paths), *strays])


def _found_outside_the_roots(paths: Sequence[str], folder: str, analyzer: PathAnalyzer) -> Iterator[Assessment]:
    """Most servers that have roots start a relative path from one, so the working folder counts only if it is there."""
    for path in paths:
        for joined in set(analyzer.join(path, [folder])) - set(analyzer.join(path, [])):
            if os.path.lexists(joined) and not analyzer.is_inside_roots(os.path.realpath(joined)):
                yield doubtful(f"uses the relative path {quoted(path)}, which may lead outside the server's folders")
