"""Run an HTTP application, and the one that serves probes and metrics."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from ssl import SSLContext

from aiohttp import web
from aiohttp.typedefs import Handler
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

Probe = Callable[[], str | None]
"""Returns what is wrong, or None."""


@asynccontextmanager
async def listening(
    app: web.Application, port: int, tls: SSLContext | None = None, shutdown_seconds: float = 1
) -> AsyncIterator[None]:
    """Serve `app` on every address. On exit, open requests get `shutdown_seconds` to finish."""
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=shutdown_seconds)
    await runner.setup()
    try:
        await web.TCPSite(runner, port=port, ssl_context=tls).start()
        yield
    finally:
        await runner.cleanup()


def probe_app(*, liveness: Probe, readiness: Probe) -> web.Application:
    """Return an application that serves /healthz, /readyz and /metrics."""
    app = web.Application()
    app.router.add_get("/healthz", _probe_handler(liveness))
    app.router.add_get("/readyz", _probe_handler(readiness))
    app.router.add_get("/metrics", _metrics)
    return app


def _probe_handler(probe: Probe) -> Handler:
    async def handle(_: web.Request) -> web.Response:
        fault = probe()
        return web.Response(status=503 if fault else 200, text=fault or "ok")

    return handle


async def _metrics(_: web.Request) -> web.Response:
    return web.Response(body=generate_latest(), headers={"Content-Type": CONTENT_TYPE_LATEST})
