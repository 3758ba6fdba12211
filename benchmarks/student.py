"""A visitor without a browser. It speaks Streamlit's websocket protocol, so that thirty fit on the
machine beside the server."""

import random
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets.sync.client import ClientConnection, connect
from websockets.typing import Origin

from gclviz.ui.state.visitors import COOKIE

_PATIENCE_SECONDS = 120


@contextmanager
def attending(url: str) -> Iterator["Student"]:
    with connect(
        url.replace("http", "ws", 1) + "/_stcore/stream",
        origin=Origin(url),
        additional_headers={"Cookie": f"{COOKIE}={uuid.uuid4().hex}"},
        max_size=None,
        proxy=None,
    ) as socket:
        yield Student(socket)


class Student:
    def __init__(self, socket: ClientConnection) -> None:
        self.socket = socket
        self.page = self.query = self._page_hash = ""
        self.elements: list[Any] = []  # of the last full rerun
        self.errors: list[str] = []
        self._polls: dict[
            str, float
        ] = {}  # the fragments that a browser would rerun, and how often
        self._widgets: dict[str, WidgetState] = {}

    def open(self, page: str, query: str = "") -> float:
        self.page, self.query, self._widgets, self._page_hash = page, query, {}, ""
        return self._rerun()

    def move_a_control(self, rng: random.Random) -> float:
        """Set one of a lesson's controls at random. Returns the seconds until the answer ends."""
        kinds = "slider", "button_group", "multiselect"
        widgets = [getattr(e, kind) for e in self.elements for kind in kinds if e.HasField(kind)]
        # A lesson's controls have a dot in their keys. So has its step picker.
        widget = rng.choice([w for w in widgets if "." in w.id and not w.id.endswith(".step")])
        option = rng.choice(widget.options)
        self._widgets[widget.id] = WidgetState(id=widget.id)
        self._widgets[widget.id].string_array_value.data.append(getattr(option, "content", option))
        return self._rerun()

    def wait(self, seconds: float) -> None:
        """Idle as a browser does, which goes on asking for live fragments."""
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            time.sleep(min([left, *self._polls.values()]))
            for fragment in list(self._polls) if time.monotonic() < deadline else ():
                if fragment in self._polls:
                    self._rerun(fragment)

    def until_finished(self) -> float:
        """The seconds for which the page goes on showing progress."""
        started = time.perf_counter()
        while self._polls:
            self.wait(1.1 * min(self._polls.values()))
        return time.perf_counter() - started

    def _rerun(self, fragment: str = "") -> float:
        request, started = BackMsg(), time.perf_counter()
        state = request.rerun_script
        state.page_name, state.query_string = self.page, self.query
        state.is_history_navigation = not self._page_hash  # an address that was just opened
        state.page_script_hash = self._page_hash  # or a fragment's rerun lands on the first page
        state.fragment_id, state.is_auto_rerun = fragment, bool(fragment)
        state.widget_states.widgets.extend(self._widgets.values())
        self.socket.send(request.SerializeToString())
        while True:
            answer = ForwardMsg.FromString(self.socket.recv(_PATIENCE_SECONDS, decode=False))
            self._take(answer)
            is_early = answer.script_finished == ForwardMsg.FINISHED_EARLY_FOR_RERUN
            if answer.HasField("script_finished") and not is_early:
                return time.perf_counter() - started

    def _take(self, answer: ForwardMsg) -> None:
        if answer.HasField("new_session") and not answer.metadata.run.fragment_ids:
            self.elements, self._polls = [], {}
        elif answer.HasField("navigation"):
            self._page_hash = answer.navigation.page_script_hash
        elif answer.HasField("page_info_changed"):
            self.query = answer.page_info_changed.query_string
        elif answer.HasField("auto_rerun"):
            self._polls[answer.auto_rerun.fragment_id] = answer.auto_rerun.interval
        elif answer.HasField("stop_auto_rerun"):
            stopped = answer.stop_auto_rerun.fragment_ids
            self._polls = {
                name: every for name, every in self._polls.items() if name not in stopped
            }
        elif answer.delta.HasField("new_element"):
            element = answer.delta.new_element
            self.elements.append(element)
            if element.HasField("exception") or element.alert.format == element.alert.ERROR:
                self.errors.append(element.alert.body or element.exception.message)
