"""JSON in, JSON out. The generated API classes are not used: importing them costs over 100 MiB."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from typing import Any, Self

import aiohttp
from kubernetes.aio import config
from kubernetes.aio.client.api_client import ApiClient
from kubernetes.aio.client.configuration import Configuration
from kubernetes.aio.stream.ws_client import WsApiClient

from tollscan import __version__
from tollscan.kube.errors import ApiError
from tollscan.kube.kinds import Kind

Object = dict[str, Any]

_METADATA_LIST = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"
_PAGE_SIZE = 200
_WATCH_SECONDS = 240
_TRANSPORT_ERRORS = (aiohttp.ClientError, OSError)


class RateLimit:
    """A token bucket that serves callers in the order they came."""

    def __init__(self, per_second: float, burst: int) -> None:
        self._spacing = 1 / per_second
        self._credit = burst / per_second
        self._next_free = 0.0

    def delay(self, now: float) -> float:
        """Takes a token, and says how long to wait before using it."""
        self._next_free = max(self._next_free, now - self._credit) + self._spacing
        return max(0.0, self._next_free - now)


class Kube:
    """Every failure, a lost connection included, is an ApiError."""

    def __init__(self, configuration: Configuration, rate_limit: RateLimit | None = None, timeout: float = 20) -> None:
        # Python 3.13 refuses CAs without key identifiers, which some clusters have. Chain and name are still checked.
        configuration.disable_strict_ssl_verification = True
        self._client = ApiClient(configuration)
        self._client.user_agent = f"tollscan/{__version__}"
        self._sockets: WsApiClient | None = None
        self._rate_limit = rate_limit
        self._timeout = timeout
        self.configuration = configuration

    @classmethod
    def in_cluster(cls, rate_limit: RateLimit | None = None) -> Self:
        # Each watch holds a connection, so the default limit of 100 would starve a long list of namespaces.
        configuration = Configuration(connection_pool_maxsize=0)
        try:
            config.load_incluster_config(client_configuration=configuration)
        except config.ConfigException as error:
            raise ApiError(0, f"this command runs in a pod, with a service account: {error}") from None
        return cls(configuration, rate_limit)

    async def close(self) -> None:
        await self._client.close()
        if self._sockets:
            await self._sockets.close()

    async def get(self, kind: Kind, namespace: str | None, name: str) -> Object | None:
        try:
            return await self._json("GET", kind.path(namespace, name))
        except ApiError as error:
            if error.status == 404:
                return None
            raise

    async def pages(
        self, kind: Kind, namespace: str | None, *, labels: str = "", fields: str = "", metadata_only: bool = False
    ) -> AsyncIterator[Object]:
        """A list, page by page. Each page's `metadata.resourceVersion` is where a watch can start."""
        query = {"labelSelector": labels, "fieldSelector": fields, "limit": str(_PAGE_SIZE)}
        headers = {"Accept": _METADATA_LIST} if metadata_only else {}
        while True:
            page = await self._json("GET", kind.path(namespace), query=query, headers=headers)
            yield page
            if not (token := page["metadata"].get("continue")):
                return
            query["continue"] = token

    async def each(
        self, kind: Kind, namespace: str | None, *, labels: str = "", fields: str = "", metadata_only: bool = False
    ) -> AsyncIterator[Object]:
        async for page in self.pages(kind, namespace, labels=labels, fields=fields, metadata_only=metadata_only):
            for item in page.get("items") or ():
                yield item

    async def watch(
        self,
        kind: Kind,
        namespace: str | None,
        resource_version: str,
        *,
        labels: str = "",
        fields: str = "",
        seconds: int = _WATCH_SECONDS,
    ) -> AsyncIterator[Object]:
        """Events, bookmarks too, for `seconds`. An outdated `resource_version` raises with status 410."""
        query = {
            "watch": "true",
            "allowWatchBookmarks": "true",
            "timeoutSeconds": str(seconds),
            "resourceVersion": resource_version,
            "labelSelector": labels,
            "fieldSelector": fields,
        }
        async with self._request("GET", kind.path(namespace), query=query, timeout=seconds + 10) as response:
            async for line in response.content:
                event = json.loads(line)
                if event["type"] == "ERROR":
                    raise ApiError(event["object"].get("code", 500), event["object"].get("message", ""))
                yield event

    async def create(self, kind: Kind, body: Object) -> Object:
        return await self._json("POST", kind.path(body["metadata"].get("namespace")), body=body)

    async def replace(self, kind: Kind, body: Object, subresource: str = "") -> Object:
        """Conditional on the body's `resourceVersion`."""
        metadata = body["metadata"]
        return await self._json("PUT", kind.path(metadata.get("namespace"), metadata["name"], subresource), body=body)

    async def patch(self, kind: Kind, namespace: str | None, name: str, changes: Object) -> Object:
        headers = {"Content-Type": "application/merge-patch+json"}
        return await self._json("PATCH", kind.path(namespace, name), body=changes, headers=headers)

    async def delete(self, kind: Kind, namespace: str | None, name: str, *, uid: str | None = None) -> None:
        """Done when that object is gone, whoever removed it. Dependents follow in the background."""
        options: Object = {"propagationPolicy": "Background"} | ({"preconditions": {"uid": uid}} if uid else {})
        try:
            await self._json("DELETE", kind.path(namespace, name), body=options)
        except ApiError as error:
            if error.status not in (404, 409):
                raise

    async def read(self, path: str, query: Mapping[str, str]) -> bytes:
        async with self._request("GET", path, query=query) as response:
            return await response.read()

    @asynccontextmanager
    async def socket(self, path: str, query: Mapping[str, str]) -> AsyncIterator[aiohttp.ClientWebSocketResponse]:
        """A WebSocket that speaks v4.channel.k8s.io."""
        self._sockets = self._sockets or WsApiClient(self.configuration)
        _, url, headers, _, _ = await self._prepare("GET", path, query, {})
        try:
            connecting = await self._sockets.request("GET", url, headers=headers, _preload_content=False)
            async with asyncio.timeout(self._timeout):
                socket = await connecting
        except aiohttp.WSServerHandshakeError as error:
            raise ApiError(error.status, f"the API server refused {path} with status {error.status}") from None
        except _TRANSPORT_ERRORS as error:
            raise ApiError.unreachable(error) from None
        try:
            yield socket
        finally:
            # A polite close waits for the peer, which a flooding server can delay for seconds.
            with suppress(TimeoutError):
                await asyncio.wait_for(socket.close(), 0.02)

    async def _prepare(self, method: str, path: str, query: Mapping[str, str], headers: Mapping[str, str]) -> Any:
        if self._rate_limit and (delay := self._rate_limit.delay(time.monotonic())):
            await asyncio.sleep(delay)
        return await self._client.param_serialize(
            method,
            path,
            query_params=[(key, value) for key, value in query.items() if value],
            header_params=dict(headers),
            auth_settings=["BearerToken"],
        )

    @asynccontextmanager
    async def _request(
        self,
        method: str,
        path: str,
        *,
        query: Mapping[str, str] | None = None,
        headers: Mapping[str, str] | None = None,
        body: Object | None = None,
        timeout: float | None = None,
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        _, url, all_headers, _, _ = await self._prepare(method, path, query or {}, headers or {})
        limit = aiohttp.ClientTimeout(total=timeout or self._timeout, sock_connect=5)
        try:
            reply = await self._client.call_api(method, url, all_headers, body, _request_timeout=limit)
            async with reply.response as response:
                if response.status >= 300:
                    raise ApiError.from_reply(response.status, await response.read())
                yield response
        except _TRANSPORT_ERRORS as error:
            raise ApiError.unreachable(error) from None

    async def _json(self, method: str, path: str, **options: Any) -> Object:
        async with self._request(method, path, **options) as response:
            document: Object = json.loads(await response.read())
            return document
