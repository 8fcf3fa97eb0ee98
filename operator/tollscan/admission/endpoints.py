"""The HTTP endpoints that the API server sends AdmissionReviews to."""

import json
from collections.abc import Awaitable, Callable

from aiohttp import web
from aiohttp.typedefs import Handler
from prometheus_client import Histogram

from tollscan.admission.health import WebhookHealth
from tollscan.admission.reviews import Reviewer
from tollscan.kube.client import Object

# An update carries the object twice, and the API server accepts 3 MiB.
_MAX_REVIEW_BYTES = 8 * 1024 * 1024

_DURATION = Histogram(
    "tollscan_admission_review_seconds",
    "Time taken to answer a review.",
    ["hook"],
    buckets=(0.0005, 0.001, 0.0025, 0.005, 0.01, 0.05, 0.25, 1, 5),
)


def review_app(reviewer: Reviewer, health: WebhookHealth) -> web.Application:
    app = web.Application(client_max_size=_MAX_REVIEW_BYTES)
    hooks = {"pin": reviewer.pin, "enforce": reviewer.enforce, "warn": reviewer.warn, "workload": reviewer.workload}
    for hook, review in hooks.items():
        app.router.add_post(f"/{hook}", _review_handler(hook, review, health))
    return app


def _review_handler(hook: str, review: Callable[[Object], Awaitable[Object]], health: WebhookHealth) -> Handler:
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
