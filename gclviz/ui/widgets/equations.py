"""Equations with one node's numbers in them, as LaTeX."""

import pandas as pd

from gclviz.analysis.conflict import Conflict
from gclviz.analysis.prototypes import Augmentation
from gclviz.figures.latex import aligned_lines, cda_weight, tex


def conflict_equations(
    conflict: Conflict, node: int, tau: float, around: pd.DataFrame
) -> tuple[str, str]:
    """The gradient weights at the most conflicted neighbour k, and the node's totals."""
    row, chance = conflict.nodes.iloc[node], float(conflict.positive_chance[node])
    others = around[around["node"] != node]
    k = (others if len(others) else around).sort_values("opposed").iloc[-1]
    pulled = -around["pull"].sum()
    weights = aligned_lines(
        rf"Z_i &= \textstyle\sum_j e^{{u_i\cdot v_j/{tau:g}}} + \sum_{{j\ne i}} "
        rf"e^{{u_i\cdot u_j/{tau:g}}} = {tex(conflict.denominators[node])}",
        rf"P(u_i,v_i) &= e^{{u_i\cdot v_i/{tau:g}}}/Z_i = {tex(chance)}",
        r"\text{pull}_{ik} &= (P(u_i,v_i)-1)\,S_{ik} = "
        rf"{tex(chance - 1)}\cdot{tex(k['gcn'])} = {tex(k['pull'])}",
        r"\text{push}_{ik} &= \textstyle\sum_{j\ne i} P(u_i,v_j)\,S_{jk} = " + tex(k["push"]),
    )
    totals = aligned_lines(
        r"\text{inter} &= \textstyle\sum_k \min(\text{push}_{ik}, |\text{pull}_{ik}|) = "
        + tex(row["inter"]),
        rf"\text{{intra}} &= \textstyle\sum_{{j\ne i}} P(u_i,u_j)\,S_{{ji}} = {tex(row['intra'])}",
        r"\text{positive} &= \min(\text{push}_{ii}, |\text{pull}_{ii}|) = " + tex(row["positive"]),
        rf"\text{{total}} &= {tex(row['total'])},\quad \text{{lift}} = {tex(row['lift'])}",
        rf"\text{{share}} &= \text{{total}}/{tex(pulled)} = {tex(row['share'])}",
    )
    return weights, totals


def cda_equations(pair: Augmentation) -> str:
    return aligned_lines(
        r"\alpha &= " + cda_weight(pair),
        r"\tilde h_j &= \alpha h_j + (1-\alpha) w_c,\quad h_i\cdot\tilde h_j = "
        f"{pair.similarities[2]:.2f}",
    )
