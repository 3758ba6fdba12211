from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from benchmarks.driver import PATIENCE_MS
from gclviz.lessons.course import LESSONS

_OVERFLOW = """() => {
  const main = document.querySelector('[data-testid="stMain"]');
  const box = document.querySelector(".st-key-learn-equation").getBoundingClientRect();
  const parts = [...document.querySelectorAll(".st-key-learn-equation .katex-html > *")];
  const spilt = parts.map((each) => each.getBoundingClientRect()).flatMap(
    (part) => [box.left - part.left, part.right - box.right]);
  const scrolls = [main.scrollHeight - main.clientHeight, main.scrollWidth - main.clientWidth];
  return Math.max(...scrolls, ...spilt);
}"""


def finish(visitor, chart=None):
    visitor.settle(chart)
    visitor.page.locator(".st-key-learn-training").wait_for(state="detached")


def equation(visitor):
    return visitor.page.locator(".st-key-learn-equation annotation")


def query(visitor):
    return {name: value for name, (value,) in parse_qs(urlsplit(visitor.page.url).query).items()}


@pytest.mark.parametrize("lesson", LESSONS.values(), ids=list(LESSONS))
def test_every_step_answers_its_control_and_fits_a_projector(visit, lesson):
    visitor = visit(reduced_motion="reduce")
    page = visitor.page
    visitor.open(f"/learn?lesson={lesson.key}&present=1")
    assert not page.locator('[data-testid="stHeader"]').is_visible()
    for number, step in enumerate(lesson.steps, 1):
        if number > 1:
            page.keyboard.press("PageDown")
        finish(visitor, f"{lesson.key}-{step.key}-0")
        assert query(visitor)["step"] == str(number)
        reveal = page.locator('[data-testid="stExpanderDetails"]')
        assert page.locator('[data-testid="stExpander"] details[open]').count() == 0
        page.get_by_text("Reveal", exact=True).click()

        before = equation(visitor).text_content()
        slider = page.locator(".st-key-learn-controls").get_by_role("slider").first
        is_first = slider.input_value() == slider.get_attribute("min")
        paints = visitor.chart(f"{lesson.key}-{step.key}-0").get_attribute("data-paints")
        slider.press("ArrowRight" if is_first else "ArrowLeft")
        expect(visitor.chart(f"{lesson.key}-{step.key}-0")).not_to_have_attribute(
            "data-paints", paints, timeout=PATIENCE_MS
        )
        slider.blur()
        finish(visitor)
        assert equation(visitor).text_content() != before
        assert any(letter.isdigit() for letter in reveal.inner_text())
        assert not page.locator('[data-testid="stAlert"], .katex-error').count()
        assert page.evaluate(_OVERFLOW) <= 0, step.key


def test_a_link_restores_the_edits_the_controls_and_the_seed(visit):
    visitor, graph = visit(), "forces-edit-0"
    visitor.open("/learn", "forces-pull-0")
    visitor.press("3")
    visitor.settle(graph)
    untouched = equation(visitor).text_content()
    visitor.click_node(graph, 9)
    visitor.wait_for("Now click the node to link with 9")
    visitor.click_node(graph, 0)
    visitor.wait_for("before your edits")
    visitor.slide("τ", ["forces-edit-1"])
    visitor.press("Seed 0")
    visitor.wait_for("Seed 1")
    visitor.settle()
    expected = {"forces.edits": "0-9", "forces.tau": "0.5", "forces.seed": "1"}
    assert query(visitor) == {"lesson": "forces", "step": "3"} | expected

    other = visit()
    other.open(visitor.page.url.removeprefix(visitor.url), graph)
    assert equation(other).text_content() == equation(visitor).text_content() != untouched


def test_the_player_steps_the_optimiser_and_its_arrows(visit):
    visitor, circle = visit(reduced_motion="reduce"), "forces-push-1"
    visitor.open("/learn?step=2", circle)
    arrows = "Array.from(plot.data.find((trace) => trace.name.startsWith('Push')).x).join()"
    seen = []
    for number in (0, 1):
        visitor.press("Step")
        expect(visitor.chart(circle).locator("output")).to_contain_text(f"Step {number},")
        seen.append(visitor.plot(circle, arrows))
    assert seen[0] != seen[1]


def test_a_lesson_hands_its_edited_graph_to_the_dashboard(visit):
    visitor = visit(reduced_motion="reduce")
    visitor.open("/learn?step=4&forces.edits=0-9&forces.tau=0.2")
    finish(visitor, "forces-both-0")
    visitor.press("Open this set-up in the dashboard")
    visitor.wait_for("GRACE on Ten nodes from a lesson")
    visitor.settle("graph")
    assert urlsplit(visitor.page.url).path == "/conflict"
    assert visitor.plot("graph", "plot.layout.shapes[0].path.split('M').length - 1") == 15
    assert visitor.page.get_by_role("slider", name="τ").get_attribute("aria-valuetext") == "0.2"


def test_a_teachers_text_is_shown_and_a_slip_in_it_is_explained(visit, server):
    own = server.log.parent / "lessons" / "conflicts.toml"
    own.parent.mkdir(exist_ok=True)
    own.write_text('[views]\ntitle = "Knoten {{anchor}}"\n[inter]\nreveal = "{{verdikt}}"')
    try:
        visitor = visit()
        visitor.open("/learn?lesson=conflicts")
        visitor.wait_for("Knoten 5")
        visitor.press("Next")
        visitor.wait_for("Did you mean 'verdict'?")
        assert "Inter-view conflict" in visitor.text()
    finally:
        own.unlink()
