from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import expect

from benchmarks.driver import PATIENCE_MS
from benchmarks.lessons import first_control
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
# Each step's equation is put in the one box, which is quicker than going through them again.
_SPILT = """(typeset) => Object.keys(typeset).filter((step) => {
  const place = document.querySelector(".st-key-learn-equation");
  place.querySelector(".katex-display").innerHTML = typeset[step];
  const box = place.getBoundingClientRect();
  return [...place.querySelectorAll(".katex-html > .base")].some((each) => {
    const part = each.getBoundingClientRect();
    return part.left < box.left || part.right > box.right || part.bottom > box.bottom;
  });
})"""


def finish(visitor, chart):
    """Wait until the step's training is over and its picture drawn."""
    page = visitor.page
    page.wait_for_selector(f'[data-chart="{chart}"][data-paints]')
    page.wait_for_selector(
        '[data-test-script-state="notRunning"]:not(:has(.st-key-learn-training))'
    )


def equation(visitor):
    return visitor.page.locator(".st-key-learn-equation annotation")


def query(visitor):
    return {name: value for name, (value,) in parse_qs(urlsplit(visitor.page.url).query).items()}


def test_every_step_answers_its_control_and_fits_a_projector(visit):
    visitor = visit(reduced_motion="reduce")
    page = visitor.page
    visitor.open("/learn?present=1")
    typeset = {}
    assert not page.locator('[data-testid="stHeader"]').is_visible()
    for lesson in LESSONS.values():
        for number, step in enumerate(lesson.steps, 1):
            chart = f"{lesson.key}-{step.key}-0"
            finish(visitor, chart)
            assert (query(visitor)["lesson"], query(visitor)["step"]) == (lesson.key, str(number))
            assert not page.locator('[data-testid="stExpander"] details[open]').count()
            page.get_by_text("Reveal", exact=True).click()

            before = equation(visitor).text_content()
            control, key = first_control(visitor)
            control.press(key)
            expect(equation(visitor)).not_to_have_text(before, timeout=PATIENCE_MS)
            finish(visitor, chart)
            reveal = page.locator('[data-testid="stExpanderDetails"]').inner_text()
            assert any(letter.isdigit() for letter in reveal), step.key
            assert not page.locator('[data-testid="stAlert"], .katex-error').count(), step.key
            assert page.evaluate(_OVERFLOW) <= 0, step.key
            typeset[step.key] = page.locator(".st-key-learn-equation .katex-display").inner_html()
            page.keyboard.press("PageDown")  # with the control still in focus

    visitor.press("Exit")
    for width in (1024, 390):
        page.set_viewport_size({"width": width, "height": 768})
        assert page.evaluate(_SPILT, typeset) == [], width


def test_a_link_restores_a_students_work_and_the_dashboard_takes_it_over(visit):
    visitor, graph = visit(reduced_motion="reduce"), "forces-edit-0"
    visitor.open("/learn?step=3", graph)
    untouched = equation(visitor).text_content()
    visitor.click_node(graph, 9)
    visitor.wait_for("Now click the node to link with 9")
    visitor.click_node(graph, 0)
    visitor.wait_for("before your edits")
    visitor.slide("τ", ["forces-edit-1"], "ArrowLeft")
    visitor.press("Seed 0")
    visitor.wait_for("Seed 1")
    visitor.settle()
    expected = {"forces.edits": "0-9", "forces.tau": "0.2", "forces.seed": "1"}
    assert query(visitor) == {"lesson": "forces", "step": "3"} | expected
    shown = equation(visitor).text_content()
    visitor.open(visitor.page.url.removeprefix(visitor.url), graph)
    assert equation(visitor).text_content() == shown != untouched

    visitor.press("Next")
    circle, seen = "forces-both-1", []
    finish(visitor, circle)
    expect(visitor.chart(circle).locator("output")).to_contain_text("Step 40,", timeout=PATIENCE_MS)
    arrows = "Array.from(plot.data.find((trace) => trace.name.startsWith('Push')).x).join()"
    for number in (0, 1):
        visitor.press("Step")
        assert visitor.chart(circle).locator("output").inner_text().startswith(f"Step {number},")
        seen.append(visitor.plot(circle, arrows))
    assert seen[0] != seen[1]

    visitor.press("Open this set-up in the dashboard")
    visitor.wait_for("GRACE on Ten nodes from a lesson")
    visitor.settle("graph")
    assert urlsplit(visitor.page.url).path == "/conflict"
    assert visitor.plot("graph", "plot.layout.shapes[0].path.split('M').length - 1") == 15
    assert visitor.page.get_by_role("slider", name="τ").get_attribute("aria-valuetext") == "0.2"


def test_a_teachers_text_is_shown_and_a_slip_in_it_is_explained(visit, server):
    own = server.log.parent / "lessons" / "conflicts.toml"
    own.parent.mkdir(exist_ok=True)
    own.write_text(
        '[views]\ntitle = "Knoten {{anchor}}, [[seed]]"\ntext = "Is $\\tau < 1$?"\n'
        '[inter]\nreveal = "{{verdikt}}"'
    )
    stray = own.with_name("racing.toml")
    stray.touch()
    try:
        visitor = visit()
        visitor.open("/learn?lesson=conflicts")
        words = visitor.page.locator(".st-key-learn-words")
        expect(words.locator("h3")).to_have_text("Knoten 5, seed")
        expect(words.locator(".katex-html")).to_have_text("τ<1", timeout=PATIENCE_MS)
        visitor.wait_for("Did you mean 'race.toml'?")
        visitor.press("Next")
        visitor.wait_for("Did you mean 'verdict'?")
        assert "Inter-view conflict" in visitor.text()
    finally:
        own.unlink()
        stray.unlink()


def test_a_link_is_read_as_people_write_it_and_the_keyboard_does_the_rest(visit):
    visitor = visit(reduced_motion="reduce")
    page = visitor.page
    visitor.open("/learn?step=push&forces.edits=9-0&forces.tau=1&forces.hops=5", "forces-push-0")
    visitor.wait_for("forces.hops cannot be '5'")
    expected = {"lesson": "forces", "step": "2", "forces.tau": "1.0", "forces.edits": "0-9"}
    assert query(visitor) == expected
    page.get_by_role("combobox", name="Edges that you changed").focus()
    page.keyboard.type("4-5")
    page.get_by_role("option", name="4-5").wait_for()
    page.keyboard.press("Enter")
    page.wait_for_url("**4-5*")

    visitor.open("/learn?lesson=rewiring&rewiring.tau=0.1", "rewiring-candidates-0")
    ring = "plot.data.at(-1).customdata[0]"
    assert visitor.plot("rewiring-candidates-0", ring) == 0
    visitor.slide("Node", ["rewiring-candidates-0"])
    assert visitor.plot("rewiring-candidates-0", ring) == 1
    page.get_by_role("radio", name="6", exact=True).press("Space")
    page.get_by_role("button", name="Open this set-up").press("Enter")
    visitor.wait_for("ReGCL on Generated")
    tau = page.get_by_role("slider", name="τ")
    expect(tau).to_have_attribute("aria-valuetext", "0.1", timeout=PATIENCE_MS)
    assert "the run was trained with" not in visitor.text()
