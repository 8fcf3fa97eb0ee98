"""The server behind the gateway: how to reach it, its secrets, and the pins of what it declares."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property

from tollscan.gateway.analyzers.context import ServerContext
from tollscan.gateway.enforce import LiveDeclaration
from tollscan.gateway.messages import encode
from tollscan.gateway.upstream.interface import Launch
from tollscan.model.pins import Declaration, pin
from tollscan.model.redaction import Redactor

_MAX_REMEMBERED_PINS = 20_000
_NO_SECRETS = Redactor(())


@dataclass(frozen=True)
class Server:
    launch: Launch
    identity: str
    """Tells it from other servers of the same name, whose approvals it must not spend. It holds no secret."""
    context: ServerContext
    secrets: frozenset[str] = field(default=frozenset(), repr=False)
    _known_pins: dict[bytes, frozenset[str]] = field(default_factory=dict, init=False, compare=False, repr=False)

    @cached_property
    def redactor(self) -> Redactor:
        return Redactor(self.secrets)

    def pinned(self, declaration: Declaration) -> LiveDeclaration:
        """Compute a declaration's pins. That takes about a millisecond, and every session lists the same ones."""
        key = hashlib.sha256(encode(declaration.value)).digest()
        if key not in self._known_pins:
            if len(self._known_pins) >= _MAX_REMEMBERED_PINS:
                self._known_pins.clear()
            redactors = (self.redactor, _NO_SECRETS) if self.redactor else (_NO_SECRETS,)
            self._known_pins[key] = frozenset(pin(declaration.value, redactor) for redactor in redactors)
        named = declaration._replace(name=self.redactor.name(declaration.name))
        return LiveDeclaration(named, self._known_pins[key])
