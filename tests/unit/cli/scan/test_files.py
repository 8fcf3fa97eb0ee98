import json
import os
import signal
import struct

import pytest
import yaml

from tests.support.discovery import tool
from tests.support.reports import KEY
from tollscan.cli.errors import CliError
from tollscan.cli.files import write_file
from tollscan.verdict.keys import private_pem

OUTPUTS = ["-o", "--save-surface", "--subject", "--sarif", "--attestation", "--sigstore-bundle"]
OTHER_FILES = [
    b"apiVersion: v1\nkind: ConfigMap\n",
    b"SQLite format 3\0\x10\xff",
    b'{"servers": {"notes": {"command": "a"}}, "inputs": []}',
    b"# Notes\n",
    b"To do: everything\n",
]


@pytest.fixture
def scan(shell, tmp_path):
    shell.install("notes")
    (tmp_path / "key.pem").write_bytes(private_pem(KEY))
    return lambda *words, **options: shell.scan("notes", "--json", "--sign", "key.pem", *words, **options)


@pytest.mark.parametrize("option", OUTPUTS)
def test_an_output_replaces_only_a_file_of_its_own_kind(scan, shell, tmp_path, option):
    scan(*(word for each in OUTPUTS for word in (each, f"out{each}")))
    file, starts = tmp_path / "file", shell.calls("notes")
    for content in (*OTHER_FILES, *((tmp_path / f"out{each}").read_bytes() for each in OUTPUTS if each != option)):
        file.write_bytes(content)
        assert "--force" in scan(option, file, status=2).stderr
        assert file.read_bytes() == content
    assert shell.calls("notes") == starts
    scan(option, file, "--force")
    assert file.read_bytes() != content
    scan(option, file)


def test_a_policy_for_other_servers_is_not_replaced(scan, tmp_path):
    scan("-o", "t.yaml", "-n", "git")
    assert "has a policy for git" in scan("-o", "t.yaml", status=2).stderr
    scan("-ao", "t.yaml")
    scan("-o", "t.yaml", status=2)
    assert list(yaml.safe_load((tmp_path / "t.yaml").read_text())["servers"]) == ["git", "notes"]
    scan("-o", "t.yaml", "--force")
    assert list(yaml.safe_load((tmp_path / "t.yaml").read_text())["servers"]) == ["notes"]


@pytest.mark.parametrize("name", ["cedar", "agentgateway", "agentgateway-policy"])
def test_another_format_replaces_only_the_same_servers_policy(scan, shell, tmp_path, name):
    words = ["--format", name, "-o", "policy"]
    scan(*words)
    assert "Replaced" in scan(*words).stderr
    shell.install("other", {"tools": [tool("get_time")]})
    assert "another server" in shell.scan("other", *words, status=2).stderr
    (tmp_path / "policy").write_text(json.dumps({"binds": []}))
    assert "not a generated" in scan(*words, status=2).stderr


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_during_a_write_leaves_no_temporary_file(tmp_path, monkeypatch, number):
    file = tmp_path / "tollgate.yaml"
    file.write_text("old")
    monkeypatch.setattr(os, "fsync", lambda descriptor: signal.raise_signal(number))
    previous = signal.signal(number, signal.SIG_DFL)
    try:
        with pytest.raises(KeyboardInterrupt):
            write_file(str(file), b"new")
    finally:
        signal.signal(number, previous)
    assert file.read_text() == "old" and list(tmp_path.iterdir()) == [file]


def test_a_failed_write_leaves_the_file(tmp_path, monkeypatch):
    def disk_full(descriptor):
        raise OSError(28, "No space left on device")

    file = tmp_path / "tollgate.yaml"
    file.write_text("old")
    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(CliError, match="No space left"):
        write_file(str(file), b"new")
    assert file.read_text() == "old" and list(tmp_path.iterdir()) == [file]


@pytest.mark.parametrize("has_acl", [True, False])
def test_a_write_gives_nobody_more_access(tmp_path, has_acl):
    nobody = 2**32 - 1
    # The owner and user 1234 may write; the group and others have nothing.
    entries = [(1, 6, nobody), (2, 6, 1234), (4, 0, nobody), (16, 6, nobody), (32, 0, nobody)]
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHI", *entry) for entry in entries)
    file = tmp_path / "tollgate.yaml"
    file.write_text("old")
    try:
        os.setxattr(*((file, "system.posix_acl_access") if has_acl else (tmp_path, "system.posix_acl_default")), acl)
    except (AttributeError, OSError):
        pytest.skip("this file system has no ACLs")

    def access():
        return file.stat().st_mode, {name: os.getxattr(file, name) for name in os.listxattr(file)}

    before = access()
    write_file(str(file), b"new")
    assert (file.read_text(), access()) == ("new", before)


def test_the_group_is_kept_when_the_owner_cannot_be(tmp_path, monkeypatch):
    groups = []

    def chown(path, owner, group):
        if owner != -1:
            raise PermissionError
        groups.append(group)

    file = tmp_path / "tollgate.yaml"
    file.write_text("old")
    monkeypatch.setattr(os, "chown", chown)
    write_file(str(file), b"new")
    assert groups == [file.stat().st_gid]
