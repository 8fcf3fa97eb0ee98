"""Small surfaces for the analysis tests."""

from tollscan.analysis.analyse import analyse
from tollscan.model.redaction import Redactor
from tollscan.model.surface import Surface


def tool(name="get_tide", description="Get the tide for a port.", **fields):
    schema = {"type": "object", "properties": {"port": {"type": "string"}}}
    return {"name": name, "description": description, "inputSchema": schema} | fields


def with_argument(description, name="get_tide", **schema):
    argument = {"type": "string", "description": description} | schema
    return tool(name, inputSchema={"type": "object", "properties": {"extra": argument}})


def saying(text, **fields):
    return tool(description=f"Get the tide for a port. {text}", **fields)


def surface(*tools, gaps=(), deviations=(), **fields):
    document = {
        "protocolVersion": "2025-11-25",
        "serverInfo": {"name": "tides", "version": "1"},
        "capabilities": {"tools": {}},
        "instructions": None,
        "tools": list(tools),
        "prompts": [],
        "resources": [],
        "resourceTemplates": [],
    }
    return Surface("mcp", document | fields, tuple(gaps), tuple(deviations))


def report(*tools, secrets=(), **fields):
    return analyse(surface(*tools, **fields), Redactor(secrets))


def checks(*tools, **fields):
    return {finding.check_id for finding in report(*tools, **fields).findings}


def failures(*tools, **fields):
    return {finding.check_id for finding in report(*tools, **fields).findings if finding.severity.fails}
