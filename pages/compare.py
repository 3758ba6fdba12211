"""Which method or setting wins, by more than seed noise?"""

from contextlib import suppress

from gclviz.ui import params
from gclviz.ui.compare_tabs import TABS
from gclviz.ui.comparing import others_under_way
from gclviz.ui.lens import heading
from gclviz.ui.sidebar import open_desk
from gclviz.ui.words import Halt, errors_shown

desk = open_desk(train_at_first=False)
heading(desk, "Which one wins?")

tab, place = params.tabs("compare_tab", list(TABS))
with place, suppress(Halt), errors_shown():
    TABS[tab](desk)
others_under_way()
