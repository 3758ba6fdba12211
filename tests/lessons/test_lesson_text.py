import tomllib

import pytest

from gclviz.errors import GclvizError
from gclviz.lessons import markup, text


@pytest.fixture
def own(home):
    (home / "lessons").mkdir(parents=True)
    return home / "lessons" / "race.toml"


def test_a_teacher_overrides_only_what_they_write(own):
    own.write_text('title = "Le duel"\n[once]\npredict = "Qui gagne ?"\n', encoding="utf-8-sig")
    found, base = text.text_of("race"), text.built_in("race")
    assert (found.title, found.problem) == ("Le duel", "")
    assert found.steps["once"] == base.steps["once"] | {"predict": "Qui gagne ?"}
    assert found.steps["seeds"] == base.steps["seeds"]
    own.write_text('title = "La course"')
    assert text.text_of("race").title == "La course"


def test_the_folder_can_be_named(tmp_path, monkeypatch):
    (tmp_path / "race.toml").write_text('title = "Mine"')
    monkeypatch.setenv("GCLVIZ_LESSONS", str(tmp_path))
    assert text.text_of("race").title == "Mine"


@pytest.mark.parametrize(
    ("content", "why"),
    [
        (b'[once]\ntext = "open', "not valid TOML"),
        (b'[onse]\ntext = "x"', "Did you mean 'once'?"),
        (b'[once]\nrevel = "x"', "Did you mean 'reveal'?"),
        (b"[once]\ntext = 3", "must be text"),
        (b'once = "x"', "must be a table"),
        (b'[once]\ntext = "$\\alpha$"', "single quotes"),
        (b'title = "[[seed]]"', "plain text"),
        (b"title = 1", "title must be text"),
        ('title = "é"'.encode("latin-1"), "UTF-8"),
    ],
)
def test_a_broken_override_says_why_and_leaves_the_built_in_text(own, content, why):
    own.write_bytes(content)
    found = text.text_of("race")
    assert found == text.built_in("race")
    assert why in found.problem and "race.toml" in found.problem
    assert str(own.parent) not in found.problem


def test_facts_and_terms_are_filled_and_other_html_is_not_let_through():
    terms = {"tau": 'A "temperature"'}
    found = markup.filled(r"<b>{{ gap }} $\text{pull}$ [[tau|τ]]", {"gap": "+1.5"}, terms)
    assert found.startswith(r"&lt;b>+1.5 $\text{pull}$ <abbr")
    assert found.endswith('title="A &quot;temperature&quot;">τ</abbr>')
    assert markup.filled("{{gap}}", None, terms) == "…"
    with pytest.raises(GclvizError, match="Did you mean 'gap'"):
        markup.filled("{{gaps}}", {"gap": "1"}, terms)
    with pytest.raises(GclvizError, match="no term 'tao'"):
        markup.filled("[[tao]]", {}, terms)


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        (r"""'$\tau < 1$ < 2'""", r"$\tau \lt  1$ &lt; 2"),
        (r'"$\tau \beta \frac12 \rho \nu$"', r"$\tau \beta \frac12 \rho \nu$"),
        ('"""$$\n\tx = 1\n$$"""', "$$\n\tx = 1\n$$"),
        (r"""'$x^{{2}} = {{gap}}$'""", r"$x^{{2}} = {83\%}$"),
        (r"""'\$5 < \$6, `{{a} <b>`'""", "\\$5 &lt; \\$6, `{{a} <\u2060b>`"),
    ],
)
def test_maths_and_code_stay_whole(written, shown):
    assert markup.filled(tomllib.loads(f"a = {written}")["a"], {"gap": "83%"}, {}) == shown


@pytest.mark.parametrize(
    "slip", ["{{gap}", "{gap}}", "{gap}", "{{the gap}}", "[[tau]", "${{gap}$", "$[[tau]]$"]
)
def test_a_slip_in_the_brackets_is_named(slip):
    with pytest.raises(GclvizError, match=r"is not whole|cannot stand"):
        markup.filled(f"A {slip} b", {"gap": "1"}, {"tau": ""})


def test_a_misnamed_file_is_named(own, monkeypatch):
    for name in ("race.toml", "race.toml~", "notes.md", ".race.toml.swp", "race.toml.txt"):
        own.with_name(name).touch()
    (message,) = text.strays(["race", "fraud"])
    assert "race.toml.txt" in message and "Did you mean 'race.toml'?" in message
    monkeypatch.setenv("GCLVIZ_LESSONS", str(own.with_name("absent")))
    assert "not a folder" in text.strays(["race"])[0]
