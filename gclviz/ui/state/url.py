"""What a visitor has chosen, and how that and the browser's address follow each other."""

from collections import deque
from dataclasses import dataclass, field

type Address = dict[str, str]


@dataclass
class UrlState:
    """Choices last from page to page. The URL holds only those that the open page reads."""

    values: Address = field(default_factory=dict)
    touched: bool = False  # by a control, since the last rerun
    _read: dict[str, None] = field(default_factory=dict)  # in this rerun, in order
    _written: Address = field(default_factory=dict)
    # A busy browser goes on reporting an address for a while after it was replaced.
    _replaced: deque[Address] = field(default_factory=lambda: deque(maxlen=8))

    def begin(self, url: Address, went_back: bool = False) -> None:
        """A link, a reload or the back button wins over what was chosen before."""
        self._read = {}
        is_stale = not went_back and (self.touched or self.was_replaced(url))
        if url and url != self._written and not is_stale:
            self.forget(*self._written)
            self.values |= url

    def was_replaced(self, url: Address) -> bool:
        return url != self._written and url in self._replaced

    def end(self, url: Address) -> Address | None:
        """The new URL, or None if `url` is right as it stands."""
        self.touched = False
        self._written = {name: self.values[name] for name in self._read if name in self.values}
        if self._written == url:
            return None
        self._replaced.append(url)
        return self._written

    def get(self, name: str, default: str = "") -> str:
        self._read[name] = None
        return self.values.get(name, default)

    def forget(self, *names: str) -> None:
        for name in names:
            self.values.pop(name, None)
