"""The MCP registry's server.json. What it leaves to the user becomes a reference to a Secret."""

import re
from collections.abc import Iterator

from pydantic import Field
from yarl import URL

from tollscan.api.images import ImageReference
from tollscan.translators.common import Fields, Foreign, TranslationError, from_secret

_SECRET = "server-json"
_TRANSPORTS = {"streamable-http": "http"}
_VARIABLE = re.compile(r"\{([\w-]+)\}")


class _Input(Foreign):
    name: str = ""
    value: str | None = None
    default: str | None = None
    is_required: bool = False
    variables: dict[str, "_Input"] = {}

    @property
    def text(self) -> str | None:
        """None if the user must supply it, or a part of it."""
        template = self.default if self.value is None else self.value
        return None if template is None else _filled(template, self.variables)

    def as_variable(self) -> Fields:
        if (text := self.text) is None:
            return from_secret(self.name, _SECRET, self.name, optional=not self.is_required)
        return {"name": self.name, "value": text}


class _Argument(_Input):
    type: str = "positional"
    value_hint: str = ""
    format: str = "string"

    def words(self) -> Iterator[str]:
        text, is_named = self.text, self.type == "named"
        is_flag = is_named and self.value is None and self.format == "boolean"
        if is_flag:
            yield from [self.name] if text == "true" or (text is None and self.is_required) else []
        elif text is not None:
            yield from [self.name, text] if is_named else [text]
        elif self.is_required:
            label = self.name or self.value_hint
            raise TranslationError(f"the argument {label} needs a value; give it a default, or write a McpServer")


class _Transport(Foreign):
    type: str = "stdio"
    url: str = ""
    headers: list[_Input] = []
    variables: dict[str, _Input] = {}

    def translated(self, variables: dict[str, _Input]) -> Fields:
        url = _filled(self.url, variables | self.variables)
        if url is None or _VARIABLE.search(url):
            raise TranslationError("a variable in the URL needs a value; give it a default, or write a McpServer")
        headers = [header.as_variable() for header in self.headers]
        return {"url": url, "transport": _TRANSPORTS.get(self.type, self.type), "headers": headers}


class _Package(Foreign):
    registry_type: str
    identifier: str
    version: str | None = None
    registry_base_url: str = ""
    transport: _Transport = _Transport()
    package_arguments: list[_Argument] = []
    environment_variables: list[_Input] = []

    def translated(self) -> Fields:
        inputs = [*self.package_arguments, *self.environment_variables]
        named = {getattr(each, "value_hint", "") or each.name: each for each in inputs}
        fields = self.transport.translated({name.lstrip("-"): each for name, each in named.items()} | named)
        try:
            url = URL(fields.pop("url"))
        except ValueError:
            raise TranslationError("the transport's url is not a URL") from None
        return {
            **self._source(),
            **fields,
            **({"port": url.port, "path": url.path} if url.host else {}),
            "args": [word for argument in self.package_arguments for word in argument.words()],
            "env": [*self._registry(), *(variable.as_variable() for variable in self.environment_variables)],
        }

    def _registry(self) -> Iterator[Fields]:
        """Tell npx or uvx where the package is, or a namesake from another registry would run in its place."""
        base = self.registry_base_url.rstrip("/")
        if base and self.registry_type == "npm":
            yield {"name": "npm_config_registry", "value": base}
        elif base and self.registry_type == "pypi":
            yield {"name": "UV_DEFAULT_INDEX", "value": f"{base.removesuffix('/simple')}/simple"}

    def _source(self) -> Fields:
        kind, separator = {"npm": ("npm", "@"), "pypi": ("pypi", "=="), "oci": ("image", ":")}[self.registry_type]
        has_version = kind == "image" and ImageReference.parse(self.identifier).name != self.identifier
        name, host = self.identifier, self.registry_base_url.rpartition("://")[2].strip("/")
        if host and kind == "image":
            name = f"{host}/{name.removeprefix(f'{host}/')}"
        return {kind: name + (separator + self.version if self.version and not has_version else "")}


class Server(Foreign):
    name: str = Field(min_length=1)
    packages: list[_Package] = []
    remotes: list[_Transport] = []

    def translated(self) -> Fields:
        """Its first package that can be run here, or else its first remote."""
        if package := next((each for each in self.packages if each.registry_type in ("npm", "pypi", "oci")), None):
            return package.translated()
        if not self.remotes:
            raise TranslationError("it has no npm, pypi or oci package, and no remote")
        return self.remotes[0].translated({})


def _filled(template: str, variables: dict[str, _Input]) -> str | None:
    """Fill in each `{name}` that is a variable. Return None if the user must supply one."""
    texts = {name: variables[name].text for name in _VARIABLE.findall(template) if name in variables}
    if None in texts.values():
        return None
    return _VARIABLE.sub(lambda found: texts.get(found[1], found[0]) or "", template)
