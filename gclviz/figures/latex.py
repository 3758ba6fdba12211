"""Numbers and lines of equations, as LaTeX."""


def tex(value: float) -> str:
    digits, _, power = f"{value:.3g}".partition("e")
    return rf"{digits}{{\times}}10^{{{int(power)}}}" if power else digits


def aligned_lines(*lines: str) -> str:
    return r"\begin{aligned}" + r"\\[2pt]".join(lines) + r"\end{aligned}"
