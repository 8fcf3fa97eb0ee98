"""What the analysis concluded about one tool. It is stored in clusters, so a new field needs a safe default."""

from tollscan.api.levels import Analyzer, Risk
from tollscan.model.frozen import Frozen


class ToolRating(Frozen):
    name: str
    risk: Risk
    reasons: tuple[str, ...] = ()
    analyzer: Analyzer | None = None
    analyzed_arguments: tuple[str, ...] = ()
    """The names of the arguments that `analyzer` should read. If empty, a gateway must find them in the schema."""
    analyzer_covers_danger: bool = False
    """The tool is dangerous only through the SQL or shell argument that `analyzer` understands."""
    analyzer_decides_effect: bool = False
    """A call does nothing but what its analyzed arguments say, so one that `analyzer` rates as a read only reads."""
    only_reads_by_default: bool = False
    """The analyzed arguments are optional, and a call that leaves them out is a plain read."""
    returns_credentials: bool = False
    """The tool is a read that hands back secrets, such as passwords, keys or environment variables."""
    malformed: bool = False
    """The entry breaks the protocol or shares its name with another, so no policy may allow it."""
