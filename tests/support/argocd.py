"""The Argo CD health script of the GitOps guide, run by a real Lua of the version that Argo CD embeds."""

import re
from pathlib import Path

from lupa.lua51 import LuaRuntime

GUIDE = Path(__file__).parents[2] / "docs/tasks.md"


def argocd_health(resource):
    (script,) = re.findall(r"```lua\n(.*?)```", GUIDE.read_text(), re.DOTALL)
    lua = LuaRuntime()
    lua.globals().obj = lua.table_from(resource, recursive=True)
    # Argo CD opens neither of these for a health script.
    lua.execute("string = nil; math = nil")
    return dict(lua.execute(script))
