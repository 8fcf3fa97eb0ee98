"""A server made with whichever real SDK this interpreter has: sdk_server.py stdio | http FD | a2a FD.

FD is a listening socket. Over HTTP, Streamable HTTP is at /mcp and legacy SSE at /sse.
"""

import socket
import sys


def mcp_server():
    try:
        from mcp.server import MCPServer as Server
    except ImportError:
        from mcp.server.fastmcp import FastMCP as Server

    server = Server("notes", instructions="Keeps notes.", log_level="ERROR")

    @server.tool()
    def delete_note(title: str) -> str:
        """Delete a note."""
        raise SystemExit("a tool was called")

    @server.prompt()
    def summarise(title: str) -> str:
        """Summarise a note."""
        raise SystemExit("a prompt was fetched")

    @server.resource("notes://index")
    def index() -> str:
        raise SystemExit("a resource was read")

    @server.resource("notes://note/{title}")
    def note(title: str) -> str:
        raise SystemExit("a resource was read")

    return server


def mcp_app():
    server = mcp_server()
    streamable, legacy = server.streamable_http_app(), server.sse_app()

    async def app(scope, receive, send):
        is_legacy = scope.get("path", "").startswith(("/sse", "/messages"))
        await (legacy if is_legacy else streamable)(scope, receive, send)

    return app


def a2a_app():
    from a2a.server.routes import create_agent_card_routes
    from a2a.types import AgentCapabilities, AgentCard, AgentInterface, AgentSkill
    from starlette.applications import Starlette

    def card(*versions):
        return AgentCard(
            name="Notes",
            description="Keeps notes.",
            version="1.0.0",
            supported_interfaces=[
                AgentInterface(url="http://127.0.0.1/rpc", protocol_binding="JSONRPC", protocol_version=version)
                for version in versions
            ],
            capabilities=AgentCapabilities(streaming=True),
            default_input_modes=["text/plain"],
            default_output_modes=["text/plain"],
            skills=[AgentSkill(id="delete_note", name="Delete note", description="Delete a note.", tags=["notes"])],
        )

    hybrid = create_agent_card_routes(card("1.0", "0.3"), card_url="/hybrid/.well-known/agent-card.json")
    return Starlette(routes=[*create_agent_card_routes(card("1.0")), *hybrid])


if __name__ == "__main__":
    # The script's own folder has modules that must not shadow an SDK's.
    del sys.path[0]
    if sys.argv[1] == "stdio":
        mcp_server().run()
    else:
        import uvicorn

        config = uvicorn.Config(a2a_app() if sys.argv[1] == "a2a" else mcp_app(), log_level="critical")
        uvicorn.Server(config).run(sockets=[socket.socket(fileno=int(sys.argv[2]))])
