"""Whether a webhook replica's cache is current, and whether the replica is ready and alive."""

from collections.abc import Sequence

from tollscan.admission.certificates import ServingContext
from tollscan.kube.informer import Informer

# A restart mends no outage, so it waits well past the cache's age limit.
_RESTART_FACTOR = 10 / 3


class WebhookHealth:
    def __init__(
        self, context: ServingContext, max_age: float, shared: Sequence[Informer], namespaced: Sequence[Informer] = ()
    ) -> None:
        """Every review needs the `shared` informers. One of `namespaced` is needed only in its own namespace."""
        self._context, self._max_age, self._shared, self._namespaced = context, max_age, shared, namespaced
        self.draining = False

    @property
    def _informers(self) -> list[Informer]:
        # A deleted namespace takes the webhook's Role with it, and must not take the other namespaces down too.
        return [*self._shared, *(informer for informer in self._namespaced if not informer.is_forbidden)]

    def cache_is_current(self, namespace: str | None = None) -> bool:
        own = (informer for informer in self._namespaced if informer.namespace == namespace)
        informers = [*self._shared, *own] if namespace else self._informers
        return all(informer.synced.is_set() and informer.age < self._max_age for informer in informers)

    def why_not_ready(self) -> str | None:
        if self.draining:
            return "shutting down"
        if self._context.credentials is None:
            return "no certificate yet"
        return None if self.cache_is_current() else "the cache is not current"

    def why_not_alive(self) -> str | None:
        if any(informer.age > _RESTART_FACTOR * self._max_age for informer in self._informers):
            return "out of touch with the API server"
        return None
