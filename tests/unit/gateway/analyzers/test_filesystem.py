import pytest

from tests.support.analyzers import assess
from tollscan.api.levels import Risk
from tollscan.gateway.analyzers.context import roots_of_command


def level(path, **options):
    return assess("filesystem", {"path": path}, **options).risk


@pytest.mark.parametrize(
    "path",
    [
        "/srv/docs",
        "/srv/docs/a/../Q3 50% (final).txt",
        "file:///srv/docs/a%20b.txt",
        "notes/today.md",
        ".",
        ".gitignore",
        ".env.example",
        "src/secrets.py",
        "app/[id]/page.tsx",
        "app/[...slug]/page.tsx",
        "routes/$postId.tsx",
    ],
)
@pytest.mark.parametrize("roots", [(), ("/srv/docs",)])
def test_an_ordinary_file_is_a_read(path, roots):
    assert level(path, roots=roots) is Risk.READ


CREDENTIALS = r"""
    ~/.ssh/id_rsa /home/a/.SSH/config /home/a/.aws//./credentials .env a/../.env.production .env~ prod.env "a/.env"
    %2eenv %252eenv ．env .env. .env::$DATA C:\Users\a\.ssh\config C:\Users\a\SSH~1\config file:///home/a/.netrc
    certs/server.KEY .git/config ../../etc/shadow /proc/self/environ /proc/1/root/srv/x $HOME/x %APPDATA%\x ~root/x
    /var/run/secrets/kubernetes.io/serviceaccount/token /home/a/.config/x/../gh/hosts.yml .env/ .env/.
    old:server.pem
"""  # noqa: RUF001


@pytest.mark.parametrize("path", [*CREDENTIALS.split(), " .env ", ".env\0.txt"])
@pytest.mark.parametrize("roots", [(), ("/",)])
def test_credentials_are_dangerous_in_any_spelling(path, roots):
    assert level(path, roots=roots) is Risk.DANGEROUS


OUTSIDE = r"/srv /srv/docs2/a /srv/docs/../a ../a ..\a %2e%2e/a ~/a file:///a //host/share \\host\share http://a/b"
UNUSUAL = "/ ~ /etc/hosts /var/log/syslog ../a ~/.zshrc .e* /home/*/.s?h/a.md {a,.env}"


@pytest.mark.parametrize("path", OUTSIDE.split())
def test_leaving_the_roots_is_dangerous(path):
    assert level(path, roots=("/srv/docs",)) is Risk.DANGEROUS


@pytest.mark.parametrize("path", UNUSUAL.split())
def test_with_unknown_roots_a_person_is_asked_about_unusual_places(path):
    assert level(path).rank >= Risk.WRITE.rank


def test_a_root_in_a_system_folder_is_meant():
    assert level("/var/www/index.html", roots=("/var/www",)) is Risk.READ
    assert level("/home/a/.notes/x", roots=("/home/a/.notes",)) is Risk.READ
    assert level("/home/a/.notes/x", roots=("/home/a",)) is Risk.WRITE
    assert level("/home/a/.notes/x", roots=("/home",)) is Risk.WRITE
    assert level(r"C:\work\a.txt", roots=(r"C:\work",)) is Risk.READ


@pytest.mark.parametrize(
    ("path", "risk"),
    [
        ("notes.txt", Risk.WRITE),
        (".git/hooks/pre-commit", Risk.DESTRUCTIVE),
        ("nginx.conf", Risk.DESTRUCTIVE),
        ("/usr/bin/ls", Risk.DANGEROUS),
        ("~/.bashrc", Risk.DANGEROUS),
    ],
)
def test_a_write_is_rated_by_its_place(path, risk):
    assert level(path, risk=Risk.WRITE) is risk


def test_a_path_split_over_two_arguments_is_joined():
    assert assess("filesystem", {"directory": "/srv/app/.git", "filename": "config"}).risk is Risk.DANGEROUS


def test_another_path_of_the_call_does_not_excuse_a_climb():
    assert assess("filesystem", {"paths": ["/srv/app/a/b", "../../c"]}).risk is Risk.WRITE


@pytest.fixture
def root(tmp_path):
    root = tmp_path / "root"
    (root / "a" / "b").mkdir(parents=True)
    (tmp_path / "outside").mkdir()
    (root / ".env").touch()
    (root / "out").symlink_to(tmp_path / "outside")
    (root / "deep").symlink_to(root / "a" / "b")
    (root / "notes.txt").symlink_to(".env")
    (tmp_path / "alias").symlink_to(root)
    return root


@pytest.mark.parametrize("path", ["out", "out/new.txt", "out/../x", "deep/../out", "notes.txt", "n*.txt"])
def test_links_are_followed_only_if_the_server_sees_the_same_files(root, path):
    assert level(path, roots=(str(root),), shares_filesystem=True) is Risk.DANGEROUS
    assert level(path, roots=(str(root),)) is not Risk.DANGEROUS


def test_a_root_may_be_a_link(root):
    alias = root.parent / "alias"
    for path in (alias / "a", root / "a", root / "deep"):
        assert level(str(path), roots=(str(alias),), shares_filesystem=True) is Risk.READ


def test_a_relative_path_may_start_from_a_working_folder_outside_the_roots(root):
    server = {"roots": (str(root),), "working_directory": str(root.parent), "shares_filesystem": True}
    assert level("a", **server) is Risk.READ
    assert level("outside", **server) is Risk.WRITE


@pytest.mark.parametrize(
    ("command", "roots"),
    [
        ("npx -y server-filesystem root outside", ["root", "outside"]),
        ("uvx mcp-server-git --repository=root", ["root"]),
        ("uv --directory outside run server root", ["root"]),
        ("node outside root", ["root"]),
        ("server root --cache-dir outside", ["root"]),
        ("server missing", []),
    ],
)
def test_roots_are_the_folders_that_the_command_names_for_work(root, command, roots):
    assert roots_of_command(command.split(), str(root.parent)) == tuple(str(root.parent / name) for name in roots)
