"""Under the maps: what the selected node is, or what the selected nodes have in common."""

from typing import Any

import numpy as np
import streamlit as st

from gclviz.analysis.mistakes import rate_gap
from gclviz.figures.profiles import course
from gclviz.formatting import count
from gclviz.results import profiles
from gclviz.results.profiles import Card, Group
from gclviz.results.view import RunView
from gclviz.ui.state import work
from gclviz.ui.state.navigation import go_to
from gclviz.ui.state.session import Session
from gclviz.ui.text import plain, terms
from gclviz.ui.widgets.chart import chart
from gclviz.ui.widgets.equations import conflict_equations

_MOST_ATTRIBUTES, _MOST_CLASSES, _MOST_TRAITS, _LONGEST = 12, 5, 10, 300


def selection_card(
    session: Session, view: RunView, otherwise: int | None = None, offers_change: bool = True
) -> None:
    """Nothing without a selection, unless the page names a node to show `otherwise`."""
    nodes = session.selection
    if not len(nodes) and otherwise is None:
        return
    shown = nodes.tolist() or [otherwise]
    with st.container(border=True, key="card"):
        top = st.container(horizontal=True, vertical_alignment="center")
        if len(nodes) > 1:
            title = f"What sets these {len(nodes):,} nodes apart"
            group_card(view, nodes)
        else:
            card = work.compute("Describing the node", profiles.card_of, view, shown[0])
            title = plain(card.name) + ("" if len(nodes) else ", the top hotspot")
            _node_card(session, view, shown[0], card)
        top.markdown(f"#### {title}", width="stretch", anchors=False)
        is_possible = offers_change and view.run.info.is_runnable and view.run.status != "training"
        if is_possible and top.button("Try a change here", icon=":material/science:"):
            session.select(shown)
            go_to("change")


def _value(value: Any) -> str:
    text = f"{value:.6g}" if isinstance(value, float) else str(value)
    return plain(text if len(text) <= _LONGEST else text[:_LONGEST] + "…")


def _lines(pairs: dict[str, str]) -> str:
    return "  \n".join(f":gray[{name}] {value}" for name, value in pairs.items() if value)


def _facts(card: Card) -> dict[str, str]:
    facts = {name: _value(value) for name, value in card.known.items()}
    if "class" in card.known and "prediction" in card.known:
        is_right = card.known["class"] == card.known["prediction"]
        facts["prediction"] += " :green-badge[right]" if is_right else " :red-badge[wrong]"
    classes = [f"{_value(name)} ({size:,})" for name, size in card.neighbours.items()]
    more = [f"{len(classes) - _MOST_CLASSES} more classes"] if len(classes) > _MOST_CLASSES else []
    has_classes = set(card.neighbours) - {"No label"}
    return facts | {"neighbours": ", ".join(classes[:_MOST_CLASSES] + more) if has_classes else ""}


def _node_card(session: Session, view: RunView, node: int, card: Card) -> None:
    run = view.run
    st.markdown(card.why)
    what, measures, over_time = st.columns([5, 4, 5], gap="medium")
    own = {plain(name): _value(value) for name, value in card.attributes.items()}
    shown = dict(list(own.items())[:_MOST_ATTRIBUTES])
    words = "rarest words" if run.graph.feature_names else "rarest features"
    listed = ", ".join(_value(each.removeprefix("feature ")) for each in card.words)
    what.markdown(_lines(_facts(card)) + "\n\n" + _lines(shown | {words: listed}))
    if len(own) > len(shown):
        with what.expander(f"{len(own) - len(shown)} more columns"):
            st.markdown(_lines({name: value for name, value in own.items() if name not in shown}))
    rows = [
        {
            "measure": name,
            "value": f"{value:,.{6 if value >= 100 else 3}g}",
            "percentile": f"{100 * rank:.1f}",
        }
        for name, value, rank in card.measures.itertuples()
    ]
    measures.table(rows, border="horizontal", hide_index=True)
    if not run.graph.num_edges:
        return
    with over_time:
        if len(run.snapshots) < 2 or run.status == "training":
            st.caption("Its course needs a finished run with several epochs.")
        elif not len(session.selection):
            st.button("Follow it through training", on_click=session.select, args=([node],))
        elif ranks := work.eventually("Following it through training", profiles.courses, run):
            chart("course", course(run, ranks, node), 240)
    fold = st.expander("The equations", key="equations", on_change="rerun")
    if fold.open:
        with fold:
            _equations(view, node)


def _equations(view: RunView, node: int) -> None:
    conflict, names = view.conflict(), view.graph.captions
    around = conflict.around(node)
    others = around[around["node"] != node]
    if len(others):
        neighbour = plain(names[int(others.sort_values("opposed")["node"].iloc[-1])])
        which = f"k is **{neighbour}**, the neighbour at which most of its pull is opposed"
    else:
        which = "it has no neighbour, so k is the anchor too"
    st.markdown(f"The anchor i is **{plain(names[node])}**, and {which}.", help=terms()["anchor"])
    with st.container(horizontal=True, gap="large"):
        for lines in conflict_equations(conflict, node, view.tau, around):
            st.latex(lines, width="content")


def group_card(view: RunView, nodes: np.ndarray) -> None:
    group = work.compute("Describing the nodes", profiles.group_of, view.run, tuple(nodes.tolist()))
    st.markdown(_degree_and_errors(group))
    if not group.traits:
        st.markdown("No column, word or class sets them apart more than it would a random group.")
        return
    rows = [
        {
            "": f":gray[{plain(each.source)}] {_value(each.value)}",
            "these nodes": f"{each.group:.0%}" if each.is_share else f"median {each.group:.6g}",
            "the rest": f"{each.rest:.0%}" if each.is_share else f"median {each.rest:.6g}",
        }
        for each in group.traits[:_MOST_TRAITS]
    ]
    st.table(rows, border="horizontal", hide_index=True, width="content")
    st.caption("Strongest first. A random group shows any trait at all less than 1 time in 20.")


def _degree_and_errors(group: Group) -> str:
    words = "Their median degree is {:g}, and that of the rest {:g}.".format(*group.degrees)
    if not all(group.tested):
        return f"{words} There are no test nodes to compare errors on."
    ours, theirs = np.divide(group.wrong, group.tested)
    is_sure = rate_gap(group.wrong, group.tested) < 0.05
    judged = "**more often**" if ours > theirs else "**less often**"
    return (
        f"{words} The model is wrong on {group.wrong[0]:,} of their "
        f"{count(group.tested[0], 'test node')} ({ours:.0%}) and on {theirs:.0%} of the rest: "
        f"{judged if is_sure else 'any gap could be chance'}."
    )
