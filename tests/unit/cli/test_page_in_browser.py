"""The page of `--html` in Chromium, offline. Without a `chromium` on PATH, Debian's is installed, which needs root."""

import shutil
import subprocess

import pytest
from playwright.sync_api import sync_playwright

from tests.support.audits import MARKUP, FakeCluster
from tests.support.reports import make_finding, make_record, make_report, make_tool
from tollscan.model.printable import printable

pytestmark = pytest.mark.slow
WIDTHS = {"phone": 360, "desktop": 1280}


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    """The files for 1 and 500 servers. They come first, since Playwright occupies the thread's event loop."""
    files = {}
    for count in (1, 500):
        with pytest.MonkeyPatch.context() as monkeypatch:
            cluster = FakeCluster(monkeypatch, tmp_path_factory.mktemp("page"))
            cluster.store_everywhere(MARKUP)
            for number in range(1, count):
                tools = [make_tool(f"get_{number}_{each}") for each in range(number % 40)]
                cluster.store(
                    make_record(make_report(tools, [make_finding()] * (number % 100 == 0)), name=f"s{number}")
                )
            assert cluster.report() == 0
            files[count] = cluster.page
    return files


@pytest.fixture(scope="module")
def browser(pages):
    if not shutil.which("chromium"):
        subprocess.run(["apt-get", "update", "-qq"], check=True)
        subprocess.run(["apt-get", "install", "-qq", "--no-install-recommends", "chromium"], check=True)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-quic"])


@pytest.fixture
def tab(browser):
    """A tab that fails its test after an error, a refusal by the page's policy, a dialog or a second request."""
    context, problems, requests = browser.new_context(offline=True), [], []
    tab = context.new_page()
    for event in ("console", "pageerror", "dialog"):
        tab.on(event, lambda problem: problems.append(problem))
    tab.on("request", lambda request: requests.append(request.url))
    yield tab
    context.close()
    assert (problems, len(requests)) == ([], 1)


@pytest.mark.parametrize("count", [1, 500])
@pytest.mark.parametrize("screen", WIDTHS)
def test_markup_stays_text_and_the_page_fits_the_screen(tab, pages, count, screen):
    tab.set_viewport_size({"width": WIDTHS[screen], "height": 800})
    tab.goto(pages[count].as_uri())
    if count > 1:
        tab.click("a:text-is('team/notes')")
    assert tab.locator("details").count() == count
    assert tab.inner_text("details[open]").count(printable(MARKUP)) >= 12
    assert tab.evaluate("[document.scripts.length, document.images.length]") == [1, 0]
    assert tab.evaluate("document.documentElement.scrollWidth") <= WIDTHS[screen]


def test_the_fleet_sorts_filters_and_prints_what_is_left(tab, pages):
    def names(selector):
        return tab.locator(f"{selector} >> visible=true").all_text_contents()

    tab.goto(pages[500].as_uri())
    failed = [f"team/s{number}" for number in (100, 200, 300, 400)]
    assert sorted(names("#fleet a")[:4]) == failed
    tab.click("#fleet button:text-is('Tools')")
    assert tab.text_content("#fleet .mix span") == "39"
    tab.click("#fleet button:text-is('Server')")
    assert names("#fleet a")[:3] == names("h3")[:3] == ["team/notes", "team/s1", "team/s2"]
    tab.click("#fleet button:text-is('Server')")
    assert names("#fleet a")[0] == "team/s499"

    tab.fill("#search", "GET_123_")
    assert names("#fleet a") == names("h3") == ["team/s123"]
    tab.fill("#search", "")
    tab.select_option("#status", "FAIL")
    assert sorted(names("h3")) == failed and tab.text_content("#shown") == "4 of 500 servers match FAIL."

    tab.evaluate("addEventListener('beforeprint', () => printed = document.body.innerText)")
    assert tab.pdf().startswith(b"%PDF")
    assert tab.evaluate("printed").count("The text hides an instruction.") == 4
    assert tab.locator("details[open]").count() == 0
