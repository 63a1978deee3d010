"""The pages in a real browser, driven over its debugging pipe."""

import itertools
import json
import os
import shutil
import signal
import socket
import subprocess
from contextlib import suppress

import pytest

from seatrial.project import Project
from seatrial.report.document import Cell, Column, Document, Outcome, Table
from seatrial.report.render import render_html
from seatrial.results.verdicts import Verdict

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
FLAGS = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
FLAGS += " --disable-component-update --disable-sync --remote-debugging-pipe"
PHONE = {"width": 360, "height": 740, "deviceScaleFactor": 1, "mobile": True}
TROUBLE = ("Log.entryAdded", "Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Network.loadingFailed")
INSPECT = """({
  broken: [...document.images].filter(image => !image.naturalWidth).length,
  width: document.documentElement.scrollWidth,
  hiddenVerdicts: [...document.querySelectorAll('.badge')].filter(b => b.getBoundingClientRect().right > 360).length,
  heading: document.querySelector('h1').textContent,
})"""
SORT_ALL = """[...document.querySelectorAll('th button')].reduce((found, button) => {
  const texts = () => [...button.closest('table').tBodies[0].rows].map(row => row.textContent);
  const before = texts();
  button.click();
  const after = texts();
  const moved = found.moved + (`${before}` != `${after}`);
  return {moved, lost: found.lost + (`${before.sort()}` != `${after.sort()}`)};
}, {moved: 0, lost: 0})"""
# In pixels, less the margins.
A4 = 718

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="no Chromium on PATH")


class Tab:
    def __init__(self, pipe):
        self._pipe, self._unread, self._ids, self._session = pipe, b"", itertools.count(1), {}
        self.events = []
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **target)

    def call(self, method, **params):
        request = {"id": next(self._ids), "method": method, "params": params, **self._session}
        self._pipe.sendall(json.dumps(request).encode() + b"\0")
        return self._until(lambda message: message.get("id") == request["id"])["result"]

    def visit(self, url):
        self.call("Page.enable")
        self.events.clear()
        self.call("Page.navigate", url=url)
        if not self.seen("Page.loadEventFired"):
            self._until(lambda message: message.get("method") == "Page.loadEventFired")

    def value(self, expression):
        return self.call("Runtime.evaluate", expression=expression, returnByValue=True)["result"].get("value")

    def press(self, key, code, **more):
        self.call("Input.dispatchKeyEvent", type="keyDown", key=key, windowsVirtualKeyCode=code, **more)
        self.call("Input.dispatchKeyEvent", type="keyUp", key=key, windowsVirtualKeyCode=code)

    def seen(self, *methods):
        return [event["params"] for event in self.events if event.get("method") in methods]

    def _until(self, is_awaited):
        while True:
            while b"\0" not in self._unread:
                received = self._pipe.recv(1 << 20)
                assert received, "the browser ended"
                self._unread += received
            text, _, self._unread = self._unread.partition(b"\0")
            self.events.append(json.loads(text))
            if is_awaited(self.events[-1]):
                return self.events[-1]


@pytest.fixture(scope="module")
def tab(tmp_path_factory):
    flags = [*FLAGS.split(), f"--user-data-dir={tmp_path_factory.mktemp('browser')}"]
    if os.geteuid() == 0:
        flags.append("--no-sandbox")
    ours, theirs = socket.socketpair()
    ours.settimeout(60)
    # Chromium reads commands from descriptor 3 and answers on 4.
    command = ["sh", "-c", 'exec "$@" 3<&0 4>&0 </dev/null', "sh", CHROMIUM, *flags]
    with ours, subprocess.Popen(command, stdin=theirs, stderr=subprocess.DEVNULL, start_new_session=True) as browser:
        theirs.close()
        try:
            tab = Tab(ours)
            for domain in ("Log", "Runtime", "Network"):
                tab.call(f"{domain}.enable")
            tab.call("Emulation.setDeviceMetricsOverride", **PHONE)
            yield tab
        finally:
            with suppress(ProcessLookupError):
                os.killpg(browser.pid, signal.SIGKILL)


def requests(tab):
    urls = (event["request"]["url"] for event in tab.seen("Network.requestWillBeSent"))
    return [url for url in urls if not url.startswith("data:")]


@pytest.fixture
def pages(written, compared):
    return {
        "atlas": written.page,
        "Machine evaluations": written.index,
        "Machines compared": compared,
        "machine-01": compared.parent / "machine-01" / "index.html",
    }


@pytest.mark.parametrize("heading", ["atlas", "Machine evaluations", "Machines compared", "machine-01"])
def test_a_page_fits_a_phone_with_no_errors_and_no_requests(tab, pages, heading):
    url = pages[heading].as_uri()
    tab.visit(url)
    assert tab.value(INSPECT) == {"broken": 0, "width": PHONE["width"], "hiddenVerdicts": 0, "heading": heading}
    assert tab.seen(*TROUBLE) == []
    assert requests(tab) == [url]


def test_a_table_sorts_by_value_with_the_keyboard(tab, tmp_path):
    cells = ["1.2 GB/s", "", "900 MB/s", "no result", "1,100 MB/s", "10 GB/s"]
    table = Table("", [Column("Rate", "number")], [[Cell(text)] for text in cells])
    outcome = Outcome(Verdict.NO_REFERENCE, "", "", {})
    page = tmp_path / "table.html"
    page.write_text(render_html(Project(tmp_path), Document("a", "", "", outcome, table, [table], [])))
    tab.visit(page.as_uri())
    tab.value("document.querySelector('nav a').focus()")
    tab.press("Tab", 9)
    rising = ["900 MB/s", "1,100 MB/s", "1.2 GB/s", "10 GB/s"]
    for order, expected in (
        ("ascending", [*rising, "no result", ""]),
        ("descending", [*reversed(rising), "no result", ""]),
        (None, cells),
    ):
        tab.press("Enter", 13, text="\r")
        assert tab.value("[...document.querySelectorAll('td')].map(cell => cell.textContent.trim())") == expected
        assert tab.value("document.querySelector('th').getAttribute('aria-sort')") == order
    assert tab.seen(*TROUBLE) == []


@pytest.mark.parametrize("heading", ["atlas", "Machines compared"])
def test_each_column_sorts_and_keeps_its_rows(tab, pages, heading):
    tab.visit(pages[heading].as_uri())
    found = tab.value(SORT_ALL)
    assert found["lost"] == 0 < found["moved"]
    assert tab.seen(*TROUBLE) == []


def test_in_print_no_table_is_cut_off(tab, pages):
    tab.visit(pages["Machines compared"].as_uri())
    tab.call("Emulation.setEmulatedMedia", media="print")
    tab.call("Emulation.setDeviceMetricsOverride", **PHONE | {"width": A4, "mobile": False})
    try:
        assert tab.value("document.documentElement.scrollWidth") <= A4
        assert tab.value("document.querySelector('nav').checkVisibility()") is False
    finally:
        tab.call("Emulation.setEmulatedMedia", media="")
        tab.call("Emulation.setDeviceMetricsOverride", **PHONE)


def test_the_browser_would_notice_an_error_and_a_request(tab, tmp_path):
    (tmp_path / "bad.html").write_text('<img src="absent.png"><script>nothing()</script>')
    tab.visit((tmp_path / "bad.html").as_uri())
    assert tab.seen("Runtime.exceptionThrown")
    assert (tmp_path / "absent.png").as_uri() in requests(tab)
