"""A visitor without a browser. It speaks Streamlit's websocket protocol, so that thirty fit on the
machine beside the server."""

import random
import time
import uuid
from typing import Any

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets.sync.client import connect
from websockets.typing import Origin

from gclviz.ui.visitors import COOKIE

_PATIENCE_SECONDS = 120


class Student:
    def __init__(self, url: str) -> None:
        self.socket = connect(
            url.replace("http", "ws", 1) + "/_stcore/stream",
            origin=Origin(url),
            additional_headers={"Cookie": f"{COOKIE}={uuid.uuid4().hex}"},
            max_size=None,
            proxy=None,
        )
        self.page = self.query = ""
        self.elements: list[Any] = []  # of the last full rerun
        self.errors: list[str] = []
        self._polls: dict[
            str, float
        ] = {}  # the fragments that a browser would rerun, and how often
        self._widgets: dict[str, WidgetState] = {}

    def open(self, page: str, query: str = "") -> float:
        self.page, self.query, self._widgets = page, query, {}
        return self._rerun()

    def move_a_control(self, rng: random.Random) -> float | None:
        """Seconds until the server has answered. None where the page has no slider."""
        sliders = [each.slider for each in self.elements if each.HasField("slider")]
        if not sliders:
            return None
        slider = rng.choice(sliders)
        state = WidgetState(id=slider.id)
        if slider.options:
            state.string_array_value.data.append(rng.choice(slider.options))
        else:
            stop = rng.randint(0, round((slider.max - slider.min) / slider.step))
            state.double_array_value.data.append(slider.min + stop * slider.step)
        self._widgets[slider.id] = state
        return self._rerun()

    def wait(self, seconds: float) -> None:
        """Idle as a browser does, which goes on asking for live fragments."""
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            time.sleep(min([left, *self._polls.values()]))
            for fragment in list(self._polls) if time.monotonic() < deadline else ():
                if fragment in self._polls:
                    self._rerun(fragment)

    def _rerun(self, fragment: str = "") -> float:
        request, started = BackMsg(), time.perf_counter()
        state = request.rerun_script
        state.page_name, state.query_string = self.page, self.query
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
        if answer.HasField("new_session") and not answer.new_session.fragment_ids_this_run:
            self.elements, self._polls = [], {}
        elif answer.HasField("page_info_changed"):
            self.query = answer.page_info_changed.query_string
        elif answer.HasField("auto_rerun"):
            self._polls[answer.auto_rerun.fragment_id] = answer.auto_rerun.interval
        elif answer.delta.HasField("new_element"):
            element = answer.delta.new_element
            self.elements.append(element)
            if element.HasField("exception") or element.alert.format == element.alert.ERROR:
                self.errors.append(element.alert.body or element.exception.message)
