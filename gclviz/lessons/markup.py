"""A step's words as Markdown: its facts and terms filled in, and its maths and code left whole."""

import html
import json
import re
from collections.abc import Mapping

from gclviz.errors import GclvizError
from gclviz.settings import suggest

_FACT = re.compile(r"\{\{\s*(\w+)\s*\}\}")  # {{name}}
_TERM = re.compile(r"\[\[(\w+)(?:\|([^\]]+))?\]\]")  # [[term]] or [[term|the words to show]]
_CODE_OR_MATHS = re.compile(r"(`[^`]+`|(?<!\\)\$\$.+?\$\$|(?<!\\)\$[^$]+\$)", re.DOTALL)
_SLIP = re.compile(r"\S*(?:\{\{|\}\}|\[\[)\S*")
# Between double quotes, TOML reads the start of \tau, \beta, \frac, \rho and \nu as an escape.
_EATEN = re.compile(r"(?<![\n\t])\t(?=[a-z])|[\b\f\r](?=[a-z])|\n(?=(?:u|e|eq|abla|ot|otin)\b)")


def filled(words: str, facts: Mapping[str, str] | None, terms: Mapping[str, str]) -> str:
    """Only the terms are HTML. Without `facts`, each is left as a gap."""
    parts = _CODE_OR_MATHS.split(words.strip())
    prose = [_prose(part, facts, terms) for part in parts[::2]]
    others = [_maths(each, facts) if each[0] == "$" else _code(each) for each in parts[1::2]]
    return "".join(map("".join, zip(prose, [*others, ""], strict=True)))


def _code(words: str) -> str:
    """A word joiner keeps a tag from opening, where `&lt;` would show as it is written."""
    return words.replace("<", "<\u2060")


def _prose(words: str, facts: Mapping[str, str] | None, terms: Mapping[str, str]) -> str:
    def fact(found: re.Match[str]) -> str:
        if facts is not None and found[1] not in facts:
            raise GclvizError(f"This step measures no {found[1]!r}. {suggest(found[1], facts)}")
        return "…" if facts is None else facts[found[1]]

    def term(found: re.Match[str]) -> str:
        if found[1] not in terms:
            raise GclvizError(f"There is no term {found[1]!r}. {suggest(found[1], terms)}")
        meaning = html.escape(terms[found[1]])
        return f'<abbr tabindex="0" title="{meaning}">{found[2] or found[1]}</abbr>'

    rest = _TERM.sub("", _FACT.sub("", words))
    if slip := _SLIP.search(rest):
        raise _miswritten(slip[0])
    _check_braces(rest, facts, r"\{\w+\}")
    safe = words.replace("<", "&lt;").replace(" = ", "\u00a0=\u00a0")
    return _TERM.sub(term, _FACT.sub(fact, safe))


def _maths(words: str, facts: Mapping[str, str] | None) -> str:
    """Doubled braces are LaTeX too, so only the name of a fact is taken for one."""

    def fact(found: re.Match[str]) -> str:
        if facts is None:
            return r"{\dots}"
        if found[1] not in facts:
            return found[0]
        return "{" + facts[found[1]].replace("%", r"\%").replace("°", r"^\circ") + "}"

    if found := _TERM.search(words):
        raise GclvizError(f"{found[0]} cannot stand inside $…$.")
    _check_braces(_FACT.sub("", words), facts, r"\{\{\w+\}?")
    restored = _EATEN.sub(lambda found: json.dumps(found[0])[1:-1], words)
    return _FACT.sub(fact, restored).replace("<", r"\lt ")


def _check_braces(words: str, facts: Mapping[str, str] | None, pattern: str) -> None:
    for slip in re.findall(pattern, words):
        if slip.strip("{}") in (facts or ()):
            raise _miswritten(slip)


def _miswritten(slip: str) -> GclvizError:
    return GclvizError(f"{slip!r} is not whole. A value is {{{{name}}}}, and a term [[name]].")
