"""Installs PACKAGE into /opt/package and writes /opt/package/start. It needs only Python and pip 22.3 or later."""

import os
import re
import shlex
import ssl
import subprocess
import sys
import venv
from importlib.metadata import Distribution
from pathlib import Path
from urllib.parse import quote, urlsplit

ROOT = Path("/opt/package")


def pip_environment() -> "dict[str, str]":
    env = dict(os.environ)
    if mirror := env.get("MIRROR"):
        url = urlsplit(mirror)
        if url.scheme == "http":
            env["PIP_TRUSTED_HOST"] = url.netloc
        token = env.get("MIRROR_TOKEN", "").strip()
        user = env.get("MIRROR_USERNAME", "").strip() or (token and "__token__")
        if user:
            password = token or env.get("MIRROR_PASSWORD", "").strip()
            url = url._replace(netloc=f"{quote(user, safe='')}:{quote(password, safe='')}@{url.netloc}")
            # Building a source distribution would run the package's code beside the credentials.
            env["PIP_ONLY_BINARY"] = ":all:"
        env["PIP_INDEX_URL"] = url.geturl()
    if extra := env.get("CA_BUNDLE"):
        system = ssl.get_default_verify_paths().cafile
        bundle = ROOT / "ca.pem"
        bundle.write_text(f"{Path(system).read_text() if system else ''}\n{extra}")
        env["PIP_CERT"] = str(bundle)
    return env


def main() -> None:
    package = os.environ["PACKAGE"]
    name = re.split(r"[\[=~!<>]", package)[0]
    venv.create(ROOT / "venv", symlinks=True)
    pip = [sys.executable, "-m", "pip", "--python", str(ROOT / "venv/bin/python"), "--disable-pip-version-check"]
    options = ["--quiet", "--no-input", "--no-cache-dir", "--no-compile", "--retries=1"]
    if subprocess.run([*pip, "install", *options, "--", package], env=pip_environment(), check=False).returncode:
        sys.exit("pip install failed")

    folders = [str(folder) for folder in ROOT.glob("venv/lib/*/site-packages")]
    distribution = next(iter(Distribution.discover(name=name, path=folders)))
    programs = [point.name for point in distribution.entry_points if point.group == "console_scripts"]
    command = []
    if not os.environ.get("HAS_COMMAND"):
        # The choice that uvx makes, so that a gateway starts what was scanned.
        if not (ROOT / "venv/bin" / name).exists():
            sys.exit(f"set spec.command to one of the package's programs: {', '.join(programs) or 'it has none'}")
        command = [name]
    (ROOT / "start").write_text(f'export PATH={ROOT}/venv/bin:"$PATH"\nexec {shlex.join(command)} "$@"\n')
    Path("/dev/termination-log").write_text(distribution.version)


if __name__ == "__main__":
    main()
