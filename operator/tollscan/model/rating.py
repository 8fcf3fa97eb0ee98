"""What the analysis concluded about one tool. It is stored in clusters, so a change here needs a migration."""

from tollscan.api.levels import Analyzer, Risk
from tollscan.model.frozen import Frozen


class ToolRating(Frozen):
    name: str
    risk: Risk
    reasons: tuple[str, ...] = ()
    analyzer: Analyzer | None = None
    analyzer_covers_danger: bool = False
    """The tool is dangerous only through the SQL or shell argument that `analyzer` understands."""
    malformed: bool = False
    """The entry breaks the protocol or shares its name with another, so no policy may allow it."""
