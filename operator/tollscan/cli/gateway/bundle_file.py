"""A bundle and its keys in files, as a pod mounts them."""

from dataclasses import replace
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from tollscan.cli.errors import CliError
from tollscan.cli.gateway.launch import from_config, from_target
from tollscan.cli.gateway.options import GatewayOptions
from tollscan.cli.inputs import read_bytes, read_keys
from tollscan.gateway.bundles import BundleError, BundleFollower, Identity, Offer, ReplayGuard
from tollscan.gateway.config import ConfigError, OAuthConfig, ServerConfig
from tollscan.gateway.server import Server
from tollscan.gateway.state import state_folder
from tollscan.policy.bundle import Bundle, Grant
from tollscan.policy.launch import OAUTH_SECRET_VARIABLE, Launch, header_variables


def follow_bundle_file(path: Path, options: GatewayOptions) -> BundleFollower:
    """Make the follower of a bundle file. Raises CliError for unreadable keys, which no later bundle would mend."""
    _keys(options.keys)
    given = from_target(options.scan) if options.scan.argv else None

    def read() -> Offer:
        try:
            return Offer(read_bytes(str(path)), _keys(options.keys))
        except CliError as error:
            raise BundleError(error.message) from None

    def server_of(bundle: Bundle, grant: Grant) -> Server:
        try:
            plan = given or from_config(bundle.name, _section(grant.launch), options.scan)
        except ConfigError as error:
            raise BundleError(str(error)) from None
        return replace(plan, roots=options.roots or plan.roots).server(grant.transport)

    namespace, _, name = (options.server or "").rpartition("/")
    expected = Identity(name or None, namespace or None)
    return BundleFollower(read, server_of, expected, ReplayGuard(state_folder() / "bundles"))


def _keys(paths: tuple[Path, ...]) -> list[Ed25519PublicKey]:
    files = [file for path in paths for file in (sorted(path.glob("*.pem")) if path.is_dir() else [path])]
    if not files:
        raise CliError("--key: the folder has no .pem file")
    return read_keys(list(map(str, files)))


def _section(launch: Launch) -> ServerConfig:
    """The launch as a section of tollgate.yaml would give it, but with no bridge in front of a URL."""
    if launch.remote and launch.remote.url:
        variables = zip(launch.remote.headers, header_variables(launch.remote.headers), strict=True)
        headers, oauth = {header: f"${{{name}}}" for header, name in variables}, None
        if client := launch.remote.oauth:
            del headers["Authorization"]
            oauth = OAuthConfig(**client.model_dump(), client_secret=f"${{{OAUTH_SECRET_VARIABLE}}}")
        return ServerConfig(url=launch.remote.url, headers=headers, oauth=oauth)
    return ServerConfig(
        command=launch.command, args=list(launch.args), env={name: f"${{{name}}}" for name in launch.env}
    )
