"""What one browser tab may fetch and change outside the page's script, under a token that only it has."""

import secrets
import threading
from collections.abc import Callable, Mapping
from weakref import WeakValueDictionary

from npuscope.support.translation import Language

Answer = Callable[[str, Mapping[str, str]], bytes]
"""From the name of a part of a run, and a question about it, to the answer."""

_BY_TOKEN: WeakValueDictionary[str, "Visitor"] = WeakValueDictionary()


class Visitor:
    """Its token works for as long as its session keeps it."""

    def __init__(self) -> None:
        self.token = secrets.token_urlsafe(24)
        self.language: Language = "en"
        self.runs: dict[str, Answer] = {}
        """Those on its screen, by the names that its timeline has for them."""
        self.heard = 0
        """The number of the latest change that its page has taken."""
        self._changes: dict[str, str | None] = {}
        self._latest = 0
        self._lock = threading.Lock()
        _BY_TOKEN[self.token] = self

    def change(self, number: int, settings: Mapping[str, str | None]) -> None:
        """Requests can overtake each other, so one that is older than the last is dropped."""
        with self._lock:
            if number > self._latest:
                self._latest = number
                self._changes.update(settings)

    def take_changes(self) -> dict[str, str | None]:
        with self._lock:
            changes, self._changes, self.heard = self._changes, {}, self._latest
        return changes


def visitor_with(token: str) -> Visitor | None:
    return _BY_TOKEN.get(token)
