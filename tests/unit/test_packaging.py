"""The package as a stranger gets it: built, and installed outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest
import yaml

from tests.support import sdk_server
from tollscan import __version__
from tollscan.analysis.ruleset import RULESET_DIGEST

REPOSITORY = Path(__file__).resolve().parents[2]
UV = (sys.executable, "-m", "uv", "--quiet")


def run(*words, cwd):
    hidden = ("PYTHON", "VIRTUAL_ENV", "GIT_")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(hidden)}
    done = subprocess.run(words, cwd=cwd, env=environment, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A git repository with the working tree's package, so that uncommitted changes are tested too."""
    folder = tmp_path_factory.mktemp("source")
    shutil.copytree(REPOSITORY / "operator", folder / "operator", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(REPOSITORY / name, folder)
    git = ("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false")
    for words in (("init",), ("add", "."), ("commit", "--message", "Add the package")):
        run(*git, *words, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def dist(source, tmp_path_factory):
    """The sdist of a checkout with clutter in it, and the wheel built from that sdist."""
    for clutter in (".venv/lib/x.py", "venv/lib/x.py", "key.pem", "operator/tollscan/__pycache__/x.pyc"):
        (source / clutter).parent.mkdir(parents=True, exist_ok=True)
        (source / clutter).touch()
    folder = tmp_path_factory.mktemp("dist")
    run(*UV, "build", "--python", sys.executable, "--out-dir", folder, source, cwd=folder)
    return folder


def package_files(source):
    files = (path for path in (source / "operator").rglob("*") if path.is_file() and path.suffix != ".pyc")
    return {path.relative_to(source / "operator").as_posix() for path in files}


def test_the_wheel_holds_every_file_of_the_package_and_no_other(source, dist):
    with zipfile.ZipFile(dist / f"tollscan-{__version__}-py3-none-any.whl") as wheel:
        names = {name for name in wheel.namelist() if ".dist-info/" not in name}
    assert names == package_files(source)
    data = ("py.typed", "controller/installers/npm.js", "analysis/text/words/english.txt", "cli/render/page/page.html")
    assert names >= {f"tollscan/{name}" for name in data}


def test_the_sdist_holds_only_what_builds_the_wheel(source, dist):
    with tarfile.open(dist / f"tollscan-{__version__}.tar.gz") as sdist:
        names = {name.partition("/")[2] for name in sdist.getnames()}
    package = {f"operator/{name}" for name in package_files(source)}
    assert names == package | {"pyproject.toml", "README.md", ".gitignore", "PKG-INFO"}


@pytest.mark.slow
@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_a_clean_install_scans_a_real_server(origin, source, dist, tmp_path):
    requirement = next(dist.glob("*.whl")) if origin == "wheel" else f"tollscan @ git+{source.as_uri()}"
    programs = tmp_path / "clean/bin"
    run(*UV, "venv", "--python", sys.executable, "clean", cwd=tmp_path)
    pins = REPOSITORY / "requirements/runtime.txt"
    run(*UV, "pip", "install", "--python", programs / "python", "--constraint", pins, requirement, cwd=tmp_path)

    report = json.loads(
        run(programs / "tollscan", "scan", "--json", sys.executable, sdk_server.__file__, "stdio", cwd=tmp_path)
    )
    assert report["verdict"] == "PASS"
    assert [(tool["name"], tool["risk"]) for tool in report["tools"]] == [("delete_note", "destructive")]

    # The other commands load what a scan does not, so they would show a dependency that only development has.
    code = (
        "import tollscan.cli.operator, tollscan.cli.webhook, tollscan.cli.verify, tollscan.controller.replica\n"
        "from tollscan.analysis import ruleset\n"
        "print(ruleset.RULESET_DIGEST, ruleset.__file__)"
    )
    digest, place = run(programs / "python", "-c", code, cwd=tmp_path).strip().split(" ", 1)
    assert Path(place).is_relative_to(tmp_path)
    assert digest == RULESET_DIGEST


def test_the_chart_has_the_version_of_the_package():
    chart = yaml.safe_load((REPOSITORY / "charts/tollscan/Chart.yaml").read_text())
    assert chart["version"] == chart["appVersion"] == __version__
