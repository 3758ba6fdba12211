"""What is downloaded is what was on screen."""

from pypdf import PdfReader

import gclviz
from tests.browser.test_main_path import trained


def download(visitor, press):
    with visitor.page.expect_download() as started:
        press()
    return started.value


def test_a_chart_and_a_run_are_saved_as_they_stand(visit):
    visitor = trained(visit(), "/?graph=karate&hidden=16&epochs=20")
    page, loss = visitor.page, visitor.chart("loss")

    def saved(label):
        loss.get_by_role("button", name="Save as PDF or SVG").press("Enter")
        file = download(visitor, lambda: loss.get_by_role("button", name=label).press("Enter"))
        visitor.settle()
        return file

    whole = saved("PDF, two columns")
    (sheet,) = PdfReader(whole.path()).pages
    assert whole.suggested_filename == "training-loss.pdf" and sheet.mediabox.width == 504
    assert {"0", "Epoch"} <= set(sheet.extract_text().split())
    visitor.drag("loss", (0.6, 0.3), (0.9, 0.65))
    zoomed = saved("SVG, one column").path().read_text("utf-8")
    assert 'width="237.6pt"' in zoomed and ">Epoch<" in zoomed and ">0<" not in zoomed

    visitor.go("Runs")
    page.get_by_role("textbox", name="Name", exact=True).fill("For the paper")
    named = download(visitor, page.get_by_role("button", name="The run").click)
    assert named.suggested_filename == "for-the-paper.gclviz"
    assert gclviz.open_run(named.path()).name == "For the paper"
