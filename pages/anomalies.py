"""Who is suspicious, and did clustering help to find them?"""

from contextlib import suppress

from gclviz.ui import params
from gclviz.ui.anomaly_tabs import TABS
from gclviz.ui.comparing import others_under_way
from gclviz.ui.lens import heading
from gclviz.ui.sidebar import open_desk
from gclviz.ui.words import Halt, errors_shown

desk = open_desk(train_at_first=False)
heading(desk, "Who is suspicious?")

tab, place = params.tabs("anomalies_tab", list(TABS))
with place, suppress(Halt), errors_shown():
    TABS[tab](desk)
others_under_way()
