"""Is it learning?"""

import streamlit as st

from gclviz.ops.device import describe_device, pick_device
from gclviz.ui import live, settings_form
from gclviz.ui.desk import train
from gclviz.ui.lens import heading
from gclviz.ui.sidebar import open_desk, selection_box
from gclviz.ui.words import errors_shown, plain

desk = open_desk()
heading(desk, "Is it learning?")

with st.container(horizontal=True, vertical_alignment="center"):
    info = settings_form.method_picker(desk)
    chosen = settings_form.next_settings(desk, info)
    needs, possible = settings_form.needs(desk, info, chosen)
    pressed = st.button(
        "Train", type="primary", icon=":material/play_arrow:", disabled=not possible
    )
    st.caption("" if desk.standing and possible else needs, width="stretch")
    live.job_buttons(desk)

if pressed:
    with errors_shown():
        started = train(desk.graph, info.name, chosen)
        if not (desk.run and desk.run.id == started.id and desk.run.status == "finished"):
            st.rerun()
        st.toast("These very settings have been trained. Change the seed for another run.")

if desk.run is None:
    graph = desk.graph
    st.info(
        f"**{plain(graph.title)}** has {graph.num_nodes:,} nodes and {graph.num_edges:,} edges, "
        f"and no run yet. Press **Train** to start {info.title} on the "
        f"{describe_device(pick_device())}.\n\n{info.summary}"
    )
else:
    selection_box(desk)
    live.live_view(desk)
