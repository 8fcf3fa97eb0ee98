"""The webhook's HTTP endpoints: reviews over TLS, and probes and metrics in the clear."""

import json
from collections.abc import Awaitable, Callable, Sequence

from aiohttp import web
from aiohttp.typedefs import Handler
from prometheus_client import CONTENT_TYPE_LATEST, Histogram, generate_latest

from tollscan.admission.certificates import ServingContext
from tollscan.admission.feed import WATCH_SECONDS, Feed
from tollscan.admission.reviews import Reviewer
from tollscan.kube.client import Object

STALE_SECONDS = 3 * WATCH_SECONDS
DEAD_SECONDS = 10 * WATCH_SECONDS
# An update carries the object twice, and the API server accepts 3 MiB.
_MAX_REVIEW_BYTES = 8 * 1024 * 1024

_DURATION = Histogram(
    "tollscan_admission_review_seconds",
    "Time taken to answer a review.",
    ["hook"],
    buckets=(0.0005, 0.001, 0.0025, 0.005, 0.01, 0.05, 0.25, 1, 5),
)


class Health:
    def __init__(
        self,
        feeds: Sequence[Feed],
        context: ServingContext,
        namespaced: Sequence[Feed] = (),
        max_age: float = STALE_SECONDS,
    ) -> None:
        """Every review needs `feeds`. One of `namespaced` is needed only in its own namespace."""
        self._shared, self._namespaced, self._context = feeds, namespaced, context
        self._max_age = max_age
        self.draining = False

    @property
    def _feeds(self) -> list[Feed]:
        # A deleted namespace takes the webhook's Role with it, and must not take the other namespaces down too.
        return [*self._shared, *(feed for feed in self._namespaced if not feed.is_forbidden)]

    def cache_is_current(self, namespace: str | None = None) -> bool:
        own = (feed for feed in self._namespaced if feed.namespace == namespace)
        feeds = [*self._shared, *own] if namespace else self._feeds
        return all(feed.synced.is_set() and feed.silence < self._max_age for feed in feeds)

    def why_not_ready(self) -> str | None:
        if self.draining:
            return "shutting down"
        if self._context.identity is None:
            return "no certificate yet"
        return None if self.cache_is_current() else "the cache is not current"

    def why_not_alive(self) -> str | None:
        return "out of touch with the API server" if any(feed.silence > DEAD_SECONDS for feed in self._feeds) else None


def review_app(reviewer: Reviewer, health: Health) -> web.Application:
    app = web.Application(client_max_size=_MAX_REVIEW_BYTES)
    hooks = {"pin": reviewer.pin, "enforce": reviewer.enforce, "warn": reviewer.warn, "workload": reviewer.workload}
    for hook, review in hooks.items():
        app.router.add_post(f"/{hook}", _review_handler(hook, review, health))
    return app


def probe_app(health: Health) -> web.Application:
    async def metrics(_: web.Request) -> web.Response:
        return web.Response(body=generate_latest(), headers={"Content-Type": CONTENT_TYPE_LATEST})

    app = web.Application()
    app.router.add_get("/readyz", _probe_handler(health.why_not_ready))
    app.router.add_get("/healthz", _probe_handler(health.why_not_alive))
    app.router.add_get("/metrics", metrics)
    return app


def _review_handler(hook: str, review: Callable[[Object], Awaitable[Object]], health: Health) -> Handler:
    duration = _DURATION.labels(hook)

    async def handle(http_request: web.Request) -> web.Response:
        with duration.time():
            try:
                request = json.loads(await http_request.read())["request"]
                answer = {"uid": request["uid"]} | await review(request)
            except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
                raise web.HTTPBadRequest(text=f"not an AdmissionReview that /{hook} can read: {error!r}") from None
        response = web.json_response(
            {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": answer}
        )
        if health.draining:
            # The API server keeps its connections, and would go on using this one until it broke.
            response.force_close()
        return response

    return handle


def _probe_handler(fault: Callable[[], str | None]) -> Handler:
    async def handle(_: web.Request) -> web.Response:
        cause = fault()
        return web.Response(status=503 if cause else 200, text=cause or "ok")

    return handle
