import pytest

from tests.support.scanning import Shell


@pytest.fixture
def shell(tmp_path, monkeypatch):
    """Its folder is also the home folder, and no variable leads to a real client's files."""
    for name in ("XDG_CONFIG_HOME", "XDG_STATE_HOME", "CODEX_HOME", "CLAUDE_CONFIG_DIR"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tollscan.cli.clients.known.MANAGED_FOLDER", tmp_path / "managed")
    return Shell(tmp_path)
