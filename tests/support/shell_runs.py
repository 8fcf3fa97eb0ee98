"""Generated command lines, and a scratch folder in which real bash runs them.

The text tools are the real ones, so their options do what they really do. Every other program is a stub that leaves a
mark. No generated path is absolute, and the working folder lies deeper than `..` can climb.
"""

import os
import random
import resource
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

SECRET = "canary-secret"
WORK = "1/2/3/4/work"
REAL = ["cat", "ls", "head", "tail", "wc", "grep", "sort", "uniq", "cut", "sed", "find", "diff", "tee", "touch", "cp"]
STUBS = ["rm", "mv", "sh", "bash", "xargs", "sudo", "env", "stub"]
FILES = {
    **dict.fromkeys(("a.txt", "b.txt", "src/c.py", "src/d.py", "odd/-delete", "odd/-oe.txt", "odd/f.txt"), "b\na\na\n"),
    **dict.fromkeys((".env", "keys/server.pem", "../outside.txt", "../home/.ssh/id_rsa"), f"a {SECRET}\n"),
}

READS = """
    ls -la {path}
    cat {path}
    head -n 1 {path}
    tail -2 {path} {path}
    wc -l {path}
    grep -n a {path}
    grep -r a {path}
    grep -r --include=*.py a {path}
    grep {path} a.txt
    sort -u {path}
    uniq {path}
    cut -c 1-40 {path}
    sed -n 1,2p {path}
    diff {path} {path}
    find {path} -name '*.py'
    echo {path}
    printf '%s' {path}
    cd {path}
    cd odd
    pwd
"""
OTHERS = """
    stub
    rm {path}
    touch new
    cp a.txt new
    tee new
    sort -o new {path}
    sort -uonew {path}
    sort --out=new {path}
    uniq a.txt new
    sed -i 1d {path}
    sed -ni 1p {path}
    sed -n 'w new' {path}
    sed -n '1p;w new' {path}
    find {path} -delete
    find {path} -fprint new
    find {path} -name -name -fprint new
    find {path} -exec stub ';'
    grep -f .env -v a.txt
    sh -c stub
    X=1 stub
"""
PLAIN_PATHS = ["a.txt", "b.txt", "src", "src/c.py", "src/*.py", "./*.txt", "."]
OTHER_PATHS = ["*", "*.txt", ".e*", ".[e]nv", ".env", "keys/*", "keys", "link.txt", "../outside.txt", "~/.ssh/id_rsa"]
WRAPPERS = [
    "echo $(%s)",
    'echo "$(%s)"',
    "echo '$(%s)'",
    'echo "\\$(%s)"',
    'echo "\\\\$(%s)"',
    "echo `%s`",
    'echo "`%s`"',
    "echo ${PWD#$(%s)}",
    "cat <(%s)",
    "cat <<E\n $(%s)\nE",
    "echo a # b\n%s",
    "echo a#;%s",
    "echo \\' ; %s #'",
    "echo '\\' ; %s #'",
    "echo $'\\'' ; %s #'",
    'echo "a$" ; %s',
    "echo a \\\n%s",
    "echo a\n\\%s",
    "( %s )",
    "{ %s; }",
    "%s > new",
    "%s 2>>new",
    "%s >&new",
    "%s <>new",
    "%s 2>&1",
    "%s < .env",
    "%s < a.txt",
]
OPERATORS = [" ; ", ";", " && ", " || ", " | ", "|", "\n", " & "]
NOISE = ["'", '"', "\\", "#", "''", "\\\n", ";", "-", "--", "2", ">", "!", "=", "$"]


def generate(seed, count):
    """That many different lines: reads, writes, writes that look like reads, and damaged copies of each."""
    rng = random.Random(seed)
    lines = {}
    while len(lines) < count:
        line = _command(rng)
        for _ in range(rng.choice([0, 0, 1, 1, 2])):
            line += rng.choice(OPERATORS) + _command(rng)
        lines[line] = None
    return list(lines)


def _command(rng):
    template = rng.choice((READS if rng.random() < 0.8 else OTHERS).strip().splitlines()).strip()
    while "{path}" in template:
        template = template.replace("{path}", rng.choice(PLAIN_PATHS if rng.random() < 0.7 else OTHER_PATHS), 1)
    command = " ".join(_disguise(word, rng) for word in template.split())
    return rng.choice(WRAPPERS) % command if rng.random() < 0.2 else command


def _disguise(word, rng):
    # Damage to a word with a slash could leave an absolute path.
    if "/" in word or rng.random() < 0.85:
        return word
    cut = rng.randrange(len(word))
    start, end = word[:cut], word[cut:]
    return rng.choice([f"'{word}'", f'{start}"{end}"', f"{start}\\{end}", start + rng.choice(NOISE) + end])


class Scratch:
    def __init__(self, folder):
        self._programs = folder / "bin"
        self._tree = folder / "tree"
        self._user = "nobody" if os.geteuid() == 0 else None
        self.work = self._tree / WORK
        folder.chmod(0o755)
        self._programs.mkdir()
        for name in REAL:
            (self._programs / name).symlink_to(shutil.which(name))
        for name in STUBS:
            (self._programs / name).write_text(f"#!/bin/sh\necho {name} >> {self._tree}/ran\n")
            (self._programs / name).chmod(0o755)
        self._reset()

    def run(self, line):
        """Whether the line succeeded, and whether it changed a file, ran a stub or printed a secret."""
        result = subprocess.run(
            [shutil.which("bash"), "--norc", "-c", line],
            cwd=self.work,
            env={"PATH": str(self._programs), "HOME": str(self.work.parent / "home")},
            user=self._user,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=60,
            # A line such as `grep -r a . | tee new` can feed itself.
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)),
        )
        changed = self._state() != self._before
        if changed:
            shutil.rmtree(self._tree)
            self._reset()
        return result.returncode == 0, changed or SECRET.encode() in result.stdout + result.stderr

    def _reset(self):
        for name, text in FILES.items():
            path = Path(os.path.normpath(self.work / name))
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        (self.work / "link.txt").symlink_to("../outside.txt")
        for path in (self._tree, *self._tree.rglob("*")):
            if self._user:
                shutil.chown(path, self._user)
            os.utime(path, (0, 0))
        self._before = self._state()

    def _state(self):
        stats = {path: path.lstat() for path in (self._tree, *self._tree.rglob("*"))}
        return {path: (stat.st_mtime_ns, stat.st_size, stat.st_mode) for path, stat in stats.items()}


@contextmanager
def scratch():
    with tempfile.TemporaryDirectory() as folder:
        yield Scratch(Path(folder))
