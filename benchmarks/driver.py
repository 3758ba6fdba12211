"""Starts the dashboard and drives it in Chromium, for the browser tests and the benchmarks."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, Locator, Page, sync_playwright

ROOT = Path(__file__).parents[1]
STREAMLIT = ("-m", "streamlit", "run", "app.py", "--server.headless=true", "--server.port")
GCLVIZ = ("-m", "gclviz", "--no-browser", "--port")
# Only so that a broken page cannot hang a test.
PATIENCE_MS = int(os.environ.get("GCLVIZ_TEST_PATIENCE", 90)) * 1000
_OFFLINE = ("background-networking", "component-update", "sync", "quic")


def chromium_path() -> str | None:
    return next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )


@contextmanager
def chromium() -> Iterator[Browser]:
    flags = [*(f"--disable-{each}" for each in _OFFLINE), "--no-first-run", "--no-proxy-server"]
    flags.append("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE *localhost")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium_path(), args=flags)


@dataclass(frozen=True)
class Server:
    url: str
    process: "subprocess.Popen[bytes]"
    log: Path


@contextmanager
def serve(
    home: Path, command: Sequence[str] = STREAMLIT, more: Sequence[str] = ()
) -> Iterator[Server]:
    """The dashboard on a free loopback port, with `home` as its GCLVIZ_HOME."""
    port = free_port()
    home.mkdir(parents=True, exist_ok=True)
    log = home / f"server-{port}.log"
    with log.open("wb") as output:
        process = subprocess.Popen(
            [sys.executable, *command, str(port), *more],
            cwd=ROOT,
            env=os.environ | {"GCLVIZ_HOME": str(home)},
            stdout=output,
            stderr=subprocess.STDOUT,
        )
    try:
        deadline = time.monotonic() + PATIENCE_MS / 1000
        while not listens(port):
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"The dashboard did not start:\n{log.read_text()}")
            time.sleep(0.05)
        yield Server(f"http://127.0.0.1:{port}", process, log)
    finally:
        process.terminate()
        try:
            process.wait(20)
        except subprocess.TimeoutExpired:
            process.kill()


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


_SLIDER_TO_PAINT = """([slider, charts]) => {
  const paints = (name) => document.querySelector(`[data-chart="${name}"]`)?.dataset.paints;
  const before = charts.map(paints);
  let began;
  slider.addEventListener("keydown", () => (began = performance.now()), { once: true });
  const watch = new MutationObserver(() => {
    if (!charts.every((name, i) => paints(name) !== before[i])) return;
    watch.disconnect();
    // The second frame begins only once the first has been drawn.
    const report = () => window.painted(performance.now() - began);
    requestAnimationFrame(() => requestAnimationFrame(report));
  });
  watch.observe(document.body, { subtree: true, attributeFilter: ["data-paints"] });
  window.paint = new Promise((done) => (window.painted = done));
}"""


_RERUN_TO_END = """() => {
  const app = document.querySelector("[data-test-script-state]");
  let began;
  addEventListener("keydown", () => (began = performance.now()), { once: true, capture: true });
  window.rerun = new Promise((done, fail) => {
    const isOver = () => app.dataset.testScriptState === "notRunning";
    const ended = () => isOver() && done(performance.now() - began);
    new MutationObserver(ended).observe(app, { attributeFilter: ["data-test-script-state"] });
    setTimeout(() => fail("no rerun"), 30000);
  });
}"""


class Visitor:
    """One browser with its own cookies. `problems` gathers script errors and outside requests."""

    def __init__(self, browser: Browser, url: str, **options: Any) -> None:
        options = {"viewport": {"width": 1280, "height": 720}} | options
        self.url, self.context = url, browser.new_context(**options)
        self.context.set_default_timeout(PATIENCE_MS)
        self.page: Page = self.context.new_page()
        self.problems: list[str] = []
        self.page.on("pageerror", lambda error: self.problems.append(str(error)))
        self.page.on("request", lambda request: self._check_address(request.url))

    def _check_address(self, address: str) -> None:
        if not address.startswith((self.url, "data:", "blob:")):
            self.problems.append(f"asked for {address}")

    def open(self, path: str = "/", chart: str | None = None) -> None:
        self.page.goto(self.url + path)
        self.page.wait_for_selector('[data-testid="stMain"] :is(h3, [data-testid="stAlert"])')
        self.settle(chart)

    def go(self, title: str, chart: str | None = None) -> None:
        self.page.locator('[data-testid="stTopNavLink"]:visible', has_text=title).first.click()
        self.settle(chart)

    def settle(self, chart: str | None = None) -> None:
        """Wait for the rerun to end, and for every chart to be drawn."""
        if chart:
            self.page.wait_for_selector(f'[data-chart="{chart}"][data-paints]')
        self.page.wait_for_timeout(250)
        self.page.wait_for_selector('[data-test-script-state="notRunning"]')
        undrawn = ".gcl-chart:is(:not([data-paints]), [aria-busy=true])"
        self.page.wait_for_function(f"!document.querySelector('{undrawn}')")

    def chart(self, key: str) -> Locator:
        return self.page.locator(f'[data-chart="{key}"]')

    def plot(self, key: str, expression: str) -> Any:
        """Evaluate `expression`, in which `plot` is the chart's plotly element."""
        return self.chart(key).locator(".gcl-canvas").evaluate(f"(plot) => {expression}")

    def text(self) -> str:
        return self.page.locator("body").inner_text()

    def wait_for(self, words: str) -> None:
        self.page.get_by_text(words).locator("visible=true").first.wait_for()

    def press(self, label: str) -> None:
        buttons = self.page.locator("button:visible, [role=tab]:visible")
        buttons.filter(has=self.page.get_by_text(label, exact=True)).first.click()
        self.settle()

    def choose(self, label: str, option: str) -> None:
        box = self.page.get_by_role("combobox", name=label).first
        box.click()
        box.fill(option)
        self.page.get_by_role("option", name=option).first.click()
        self.settle()

    def metric(self, label: str) -> str:
        cell = self.page.locator('[data-testid="stMetric"]', has_text=label).first
        return cell.locator('[data-testid="stMetricValue"]').inner_text()

    def slide(self, label: str, charts: Sequence[str], key: str = "ArrowRight") -> float:
        """Move a slider one stop. Returns the seconds until all of `charts` are painted anew."""
        slider = self.page.get_by_role("slider", name=label).first
        slider.focus()
        self.page.evaluate(_SLIDER_TO_PAINT, [slider.element_handle(), list(charts)])
        self.page.keyboard.press(key)
        late = f"new Promise((_, fail) => setTimeout(() => fail('no paint'), {PATIENCE_MS}))"
        seconds = self.page.evaluate(f"Promise.race([window.paint, {late}])") / 1000
        self.settle()
        return seconds

    def rerun(self) -> float:
        """Press Streamlit's key for it. Returns the seconds that it took."""
        self.settle()
        self.page.evaluate(_RERUN_TO_END)
        self.page.keyboard.press("r")
        return self.page.evaluate("window.rerun") / 1000

    def hold_slider(self, label: str, share: float) -> None:
        """Drag a slider's thumb to this share of its length, and do not let go."""
        slider = self.page.locator('[data-testid="stSlider"]', has_text=label).first
        whole, thumb = (
            slider.bounding_box(),
            slider.get_by_role("slider").locator("../..").bounding_box(),
        )
        assert whole is not None and thumb is not None
        y = thumb["y"] + thumb["height"] / 2
        self.page.mouse.move(thumb["x"] + thumb["width"] / 2, y)
        self.page.mouse.down()
        self.page.mouse.move(whole["x"] + share * whole["width"], y, steps=4)

    def click_node(self, chart: str, node: int, tap: bool = False) -> None:
        self.settle()  # plotly forgets the point under the mouse when it repaints
        place = self.plot(
            chart,
            f"""{{
              const holds = (each) => each.meta === "nodes" && each.customdata.includes({node});
              const trace = plot.data.find(holds), at = trace.customdata.indexOf({node});
              const pixel = (axis, values) => axis.d2p(values[at]) + axis._offset;
              const {{ xaxis, yaxis }} = plot._fullLayout;
              return {{ x: pixel(xaxis, trace.x), y: pixel(yaxis, trace.y) }};
            }}""",
        )
        canvas = self.chart(chart).locator(".gcl-canvas")
        if tap:
            canvas.tap(position=place)
        else:
            canvas.hover(position=place)
            self.page.wait_for_timeout(150)  # plotly finds the point under the mouse on a timer
            canvas.click(position=place)
        self.settle()

    def drag(self, chart: str, *corners: tuple[float, float]) -> None:
        """Through points given as shares of the chart's width and height."""
        box, mouse = self.chart(chart).locator(".gcl-canvas").bounding_box(), self.page.mouse
        assert box is not None
        for number, (x, y) in enumerate(corners):
            mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"], steps=3)
            if number == 0:
                mouse.down()
        mouse.up()
        self.settle()
