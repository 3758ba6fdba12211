"""What a visitor does beyond looking, in Chromium, on the features suite's run of one epoch."""

import time
from collections.abc import Callable, Iterator, Sequence

import gclviz
from benchmarks.graphs import build
from benchmarks.measure import Case, Row, peak_gb
from gclviz.files import home

GRID = True
GRAPHS = ("cora", "20k")


def cases(graphs: Sequence[str], device: str) -> list[Case]:
    return [Case(actions, name) for name in graphs or GRAPHS]


def actions(name: str) -> Iterator[Row]:
    from benchmarks.driver import Visitor, chromium, serve
    from gclviz.export.tables import table, table_bytes
    from gclviz.storage import owners, store

    run, csv = gclviz.train(build(name), "regcl", epochs=1), home() / "edges.csv"
    store.add_run(run, owners.HOST)
    csv.write_bytes(table_bytes(table(run, "edges")))
    del run
    with chromium() as browser, serve(home()) as server:
        visitor = Visitor(browser, server.url)
        visitor.context.set_default_timeout(600_000)
        page = visitor.page

        def row(what: str, *steps: Callable[[], object]) -> Row:
            started = time.perf_counter()
            for step in steps:
                step()
            return Row(what, time.perf_counter() - started, peak_gb(server.process.pid))

        visitor.open("/conflict", "graph")
        visitor.wait_for("UMAP of the")
        visitor.settle()
        visitor.chart("graph").get_by_role("button", name="Save as PDF or SVG").press("Enter")
        pdf = visitor.chart("graph").get_by_role("button", name="PDF, one column")
        yield row("A map as PDF", pdf.click, lambda: page.wait_for_event("download"))

        visitor.open("/change?action=mask-features&change_seeds=2", "graph")
        page.get_by_role("button", name="Select the top").click()
        visitor.wait_for("to go, in about")
        visitor.settle()
        yield row(
            "A change at 2 seeds, to its verdicts",
            page.get_by_role("button", name="Try it").click,
            page.locator(".st-key-verdict-nearby").wait_for,
        )
        visitor.settle("after")

        visitor.open("/data")
        box = page.locator('[data-testid="stFileUploader"]', has_text="Bring your own graph")
        yield row(
            "Upload the exported edges, to their summary",
            lambda: box.locator("input").set_input_files(csv),
            lambda: visitor.wait_for("Edge columns"),
            page.get_by_role("button", name="Use this graph").wait_for,
            lambda: page.wait_for_selector('[data-test-script-state="notRunning"]'),
        )
