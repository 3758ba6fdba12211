"""What happens if I change something at these nodes?"""

from contextlib import suppress

from gclviz.ui.change import choosing, results
from gclviz.ui.text import Halt, errors_shown
from gclviz.ui.widgets import view as views
from gclviz.ui.widgets.heading import heading
from gclviz.ui.widgets.offers import trained_run
from gclviz.ui.widgets.sidebar import open_session, selection_box
from gclviz.ui.widgets.trials import others_under_way

session = open_session()
view = views.current_view(trained_run(session))
heading(session, "What if I change it?", view)
selection_box(session)
with suppress(Halt), errors_shown():
    tried = choosing.launch(session, view)
    if tried is not None and tried.done == tried.size:
        results.show(session, tried)
    else:
        choosing.pick_nodes(session, view)
others_under_way()
