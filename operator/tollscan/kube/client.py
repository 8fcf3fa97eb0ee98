"""A Kubernetes client that sends and returns plain JSON.

The library supplies configuration, credentials and connections. Its typed APIs and its watch are not used: they would
drop fields that their models lack, and the watch cannot read a large object.
"""

import asyncio
import json
import sys
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from typing import Any, Self, TypeVar

import aiohttp
from aiohttp.http import HttpProcessingError
from kubernetes.aio import config
from kubernetes.aio.client.api_client import ApiClient
from kubernetes.aio.client.configuration import Configuration
from kubernetes.aio.stream.ws_client import WsApiClient

from tollscan import __version__
from tollscan.kube.errors import ApiError
from tollscan.kube.resources import Resource

Object = dict[str, Any]

_METADATA_LIST = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"
_PAGE_SIZE = 200
# A page of large objects could fill a container's memory, so one that passes this is asked for again with fewer.
_MAX_PAGE_BYTES = 8 * 1024 * 1024
# An object holds up to 3 MiB, and the API server's JSON spends six bytes on a character such as `<`.
_MAX_EVENT_BYTES = 32 * 1024 * 1024
_MAX_OBJECT_DEPTH = 10_000
_MAX_RETRIES = 10
_TRANSPORT_ERRORS = (aiohttp.ClientError, HttpProcessingError, OSError)

_Result = TypeVar("_Result")


def allow_deep_objects() -> None:
    """Let this process parse JSON that is nested as deeply as the API server allows."""
    sys.setrecursionlimit(2 * _MAX_OBJECT_DEPTH)


class _PageTooLargeError(Exception):
    pass


class RateLimit:
    """A token bucket that serves callers in the order they came."""

    def __init__(self, per_second: float, burst: int) -> None:
        self._spacing = 1 / per_second
        self._credit = burst / per_second
        self._next_free = 0.0

    def delay(self, now: float) -> float:
        """Take a token, and return how long to wait before using it."""
        self._next_free = max(self._next_free, now - self._credit) + self._spacing
        return max(0.0, self._next_free - now)


class Kube:
    """Every failure, a lost connection included, is an ApiError. A call that is told to wait does so, and is resent."""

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

    async def get(self, resource: Resource, namespace: str | None, name: str) -> Object | None:
        try:
            return await self._json("GET", resource.path(namespace, name))
        except ApiError as error:
            if error.status == 404:
                return None
            raise

    async def pages(
        self,
        resource: Resource,
        namespace: str | None,
        *,
        labels: str = "",
        fields: str = "",
        metadata_only: bool = False,
    ) -> AsyncIterator[Object]:
        """Yield a list, page by page. Each page's `metadata.resourceVersion` is where a watch can start."""
        query = {"labelSelector": labels, "fieldSelector": fields}
        headers = {"Accept": _METADATA_LIST} if metadata_only else {}
        size = _PAGE_SIZE
        while True:
            query["limit"], max_bytes = str(size), _MAX_PAGE_BYTES if size > 1 else None
            try:
                page = await self._json("GET", resource.path(namespace), max_bytes, query=query, headers=headers)
            except _PageTooLargeError:
                size = max(1, size // 8)
                continue
            size = min(2 * size, _PAGE_SIZE)
            yield page
            if not (token := page["metadata"].get("continue")):
                return
            query["continue"] = token

    async def each(
        self,
        resource: Resource,
        namespace: str | None,
        *,
        labels: str = "",
        fields: str = "",
        metadata_only: bool = False,
    ) -> AsyncIterator[Object]:
        async for page in self.pages(resource, namespace, labels=labels, fields=fields, metadata_only=metadata_only):
            for item in page.get("items") or ():
                yield item

    async def watch(
        self,
        resource: Resource,
        namespace: str | None,
        resource_version: str,
        *,
        labels: str = "",
        fields: str = "",
        seconds: int,
    ) -> AsyncIterator[Object]:
        """Yield events and bookmarks for `seconds`. An outdated `resource_version` raises with status 410."""
        query = {
            "watch": "true",
            "allowWatchBookmarks": "true",
            "timeoutSeconds": str(seconds),
            "resourceVersion": resource_version,
            "labelSelector": labels,
            "fieldSelector": fields,
        }
        async with self._request("GET", resource.path(namespace), query=query, timeout=seconds + 10) as response:
            while line := await response.content.readuntil(max_size=_MAX_EVENT_BYTES):
                event = _parse(line)
                if event["type"] == "ERROR":
                    raise ApiError(event["object"].get("code", 500), event["object"].get("message", ""))
                yield event

    async def create(self, resource: Resource, body: Object) -> Object:
        return await self._json("POST", resource.path(body["metadata"].get("namespace")), body=body)

    async def replace(self, resource: Resource, body: Object, subresource: str = "") -> Object:
        """Replace an object, if its `resourceVersion` is still the body's."""
        metadata = body["metadata"]
        return await self._json(
            "PUT", resource.path(metadata.get("namespace"), metadata["name"], subresource), body=body
        )

    async def patch(
        self, resource: Resource, namespace: str | None, name: str, changes: Object | list[Object]
    ) -> Object:
        """Apply a merge patch, or a JSON patch if `changes` is a list of operations."""
        headers = {"Content-Type": f"application/{'json' if isinstance(changes, list) else 'merge'}-patch+json"}
        return await self._json("PATCH", resource.path(namespace, name), body=changes, headers=headers)

    async def delete(self, resource: Resource, namespace: str | None, name: str, *, uid: str | None = None) -> None:
        """Delete an object, unless it is gone or has another `uid`. Dependents follow in the background."""
        options: Object = {"propagationPolicy": "Background"} | ({"preconditions": {"uid": uid}} if uid else {})
        try:
            await self._json("DELETE", resource.path(namespace, name), body=options)
        except ApiError as error:
            if error.status not in (404, 409):
                raise

    async def read(self, path: str, query: Mapping[str, str]) -> bytes:
        async with self._request("GET", path, query=query) as response:
            return await response.read()

    @asynccontextmanager
    async def socket(self, path: str, query: Mapping[str, str]) -> AsyncIterator[aiohttp.ClientWebSocketResponse]:
        """Open a WebSocket that speaks v4.channel.k8s.io."""
        sockets = self._sockets = self._sockets or WsApiClient(self.configuration)

        async def connect() -> Any:
            _, url, headers, _, _ = await self._prepare("GET", path, query, {})
            try:
                connecting = await sockets.request("GET", url, headers=headers, _preload_content=False)
                async with asyncio.timeout(self._timeout):
                    return await connecting
            except aiohttp.WSServerHandshakeError as error:
                message = f"the API server refused {path} with status {error.status}"
                raise ApiError(error.status, message, error.headers) from None
            except _TRANSPORT_ERRORS as error:
                raise ApiError.unreachable(error) from None

        socket = await _retrying(connect)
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
        limit = aiohttp.ClientTimeout(total=timeout or self._timeout, sock_connect=5)

        async def send() -> Any:
            _, url, all_headers, _, _ = await self._prepare(method, path, query or {}, headers or {})
            response = (await self._client.call_api(method, url, all_headers, body, _request_timeout=limit)).response
            if response.status >= 300:
                async with response:
                    raise ApiError.from_reply(response.status, await response.read(), response.headers)
            return response

        try:
            async with await _retrying(send) as response:
                yield response
        except _TRANSPORT_ERRORS as error:
            raise ApiError.unreachable(error) from None

    async def _json(self, method: str, path: str, max_bytes: int | None = None, **options: Any) -> Object:
        content = bytearray()
        async with self._request(method, path, **options) as response:
            async for chunk in response.content.iter_any():
                content += chunk
                if max_bytes and len(content) > max_bytes:
                    raise _PageTooLargeError
        return _parse(content)


def _parse(content: bytes | bytearray) -> Object:
    try:
        document: Object = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise ApiError(0, f"the API server's answer cannot be read: {error}") from None
    return document


async def _retrying(send: Callable[[], Awaitable[_Result]]) -> _Result:
    for _ in range(_MAX_RETRIES):
        try:
            return await send()
        except ApiError as error:
            if error.retry_after is None:
                raise
            await asyncio.sleep(error.retry_after)
    return await send()
