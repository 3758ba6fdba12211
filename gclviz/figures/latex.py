"""Numbers and lines of equations, as LaTeX."""

import re

from gclviz.analysis.prototypes import Augmentation


def tex(value: float) -> str:
    digits, _, power = f"{value:.3g}".partition("e")
    return rf"{digits}{{\times}}10^{{{int(power)}}}" if power else digits


def aligned_lines(*lines: str) -> str:
    return r"\begin{aligned}" + r"\\[2pt]".join(lines) + r"\end{aligned}"


def wrapping_lines(*lines: str) -> str:
    """Unlike aligned ones, these can break after a sign, where the screen is narrow."""
    return r"\\[2pt]".join(lines)


def with_breaks(equation: str) -> str:
    """Lets it also break at its wide spaces, and before a phrase."""
    return re.sub(r"(\\q?quad|,\\;)(?![a-z])", r"\1\\allowbreak ", equation).replace(
        r"\text{ ", r"\allowbreak\text{ "
    )


def cda_weight(pair: Augmentation) -> str:
    """What CDA's α equals, with this pair's numbers in it."""
    to_sample, to_prototype, _ = (f"{value:.2f}" for value in pair.similarities)
    return (
        r"\frac{e^{h_i\cdot h_j}}{e^{h_i\cdot h_j}+e^{h_i\cdot w_c}} = "
        rf"\frac{{e^{{{to_sample}}}}}{{e^{{{to_sample}}}+e^{{{to_prototype}}}}} = {pair.alpha:.2f}"
    )
