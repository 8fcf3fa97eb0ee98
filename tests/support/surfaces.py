"""Small surfaces for the sample server."""


def tool(name, description, **properties):
    return {"name": name, "description": description, "inputSchema": {"type": "object", "properties": properties}}


def surface(*tools):
    return {"tools": list(tools)}
