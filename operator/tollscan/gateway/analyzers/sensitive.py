"""Which paths hold credentials, belong to the system, or configure programs. Paths are given in lower case."""

import re

_DATA = r"(?:\.(?:json|ya?ml|toml|ini|cfg|conf|xml|txt|csv|properties|db|env))?"
_CREDENTIALS = re.compile(
    rf"""
    (?:^|/)(?:
        # Folders, with all that is in them
        (?: \.(?:ssh|aws|azure|kube|docker|gnupg|oci|password-store|mozilla|mcp-auth|terraform\.d) | \.?secrets?
          | \.config/(?:gcloud|gh|op|rclone|sops|google-chrome|chromium) | keychains | keyrings | state/tollscan
          | etc/(?:ssh|ssl/private|kubernetes|rancher|letsencrypt|wireguard|sudoers\.d) | serviceaccount
        )(?:/|$)
      | # Files, and the copies that editors and people make of them
        (?: \.env(?![^/]*\.(?:example|sample|template|dist)$)(?:[._-][^/]*)? | \.envrc | \.dev\.vars
          | [._]netrc | \.(?:npmrc|pypirc|pgpass|my\.cnf|s3cfg|boto|htpasswd|vault-token|git-credentials|dockercfg)
          | \.\w*_history | \.git/config | \.m2/settings\.xml | wp-config\.php | login\ data | logins\.json
          | id_(?:rsa|dsa|ecdsa|ed25519)[\w-]* | ssh_host_\w+_key | kubeconfig{_DATA}
          | (?:[^/]*[._-])?(?:credentials?|secrets?|passwords?|api[_-]?keys?){_DATA}
          | \.?tokens?(?:\.json|\.txt)? | auth\.json | (?:client_secret|service[_-]?account)[^/]*\.json
          | \.?mcp\.json | \.claude\.json | claude_desktop_config\.json
          | [^/]*\.(?:env|pem|key|p8|p12|pfx|jks|keystore|keytab|kdbx|ppk|ovpn|tfstate|tfvars|kubeconfig)
          | etc/(?:g?shadow|passwd|master\.passwd|sudoers) | proc/.*(?:environ|cmdline|mem) | system32/config/\w+
        )(?:[~-]|\.(?:bak|backup|old|orig|save|swp|gz))?$
    )
    """,
    re.VERBOSE,
)
_SYSTEM = re.compile(
    r"/(?:private/)?(?:etc|usr|s?bin|lib\w*|boot|run|system|var(?!/(?:tmp|folders)/))(?:/|$)"
    r"|/[a-z]:/(?:windows|program ?(?:files|data))"
)
_KERNEL = re.compile(r"/(?:proc|sys|dev)(?:/|$)")
_HOME = r"(?:/root|(?:/[a-z]:)?/(?:home|users)/[^/]+)"
_PERSONAL = re.compile(rf"(?:/|/[a-z]:|/home|/users|{_HOME})$|{_HOME}/(?:\.|library(?:/|$)|appdata(?:/|$))")
_CONFIGURATION = re.compile(r"(?:^|/)\.[^/.]|\.(?:conf|cfg|ini|service|plist|desktop)$|(?:^|/)config\.\w+$")
_SOURCE_OR_PROSE = re.compile(r"\.(?:c|cc|cpp|cs|css|go|h|hpp|html|java|jsx?|kt|md|py|rb|rs|rst|swift|tsx?|vue)$")


def holds_credentials(path: str) -> bool:
    return _CREDENTIALS.search(path) is not None


def is_kernel_interface(path: str) -> bool:
    """Devices, and the files through which other processes, and any path at all, can be reached."""
    return _KERNEL.match(path) is not None


def is_system(path: str) -> bool:
    return _SYSTEM.match(path) is not None


def is_personal(path: str) -> bool:
    """A whole home folder, what contains one, or the settings that programs keep in one."""
    return _PERSONAL.match(path) is not None


def is_configuration(path: str) -> bool:
    return _CONFIGURATION.search(path) is not None


def is_source_or_prose(pattern: str) -> bool:
    """Whether every name that the pattern matches is of a kind that is not made to hold credentials."""
    return _SOURCE_OR_PROSE.search(pattern) is not None
