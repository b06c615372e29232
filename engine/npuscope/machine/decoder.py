"""Keeps the decoded calls of one run: once for Python, and in a table of its own for each thread."""

import threading
from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.machine.decode import decode_issued
from npuscope.machine.decode.draft import Draft, MaskState, Remark
from npuscope.machine.frontend import Target, Trap
from npuscope.machine.isa import Op
from npuscope.machine.state import ENTRY, KEY_START, KEY_WORDS, TABLE
from npuscope.machine.trace import FORM, FORM_FIELDS
from npuscope.machine.units.lookup import index_entries
from npuscope.machine.views import OPERANDS, VIEW, View
from npuscope.support.integers import signed_word
from npuscope.support.translation import tr

_ENTRY_WORDS = ENTRY.itemsize // 8


def _as_words(numbers: list[int]) -> NDArray[np.int64]:
    """NumPy is slow to convert members of an enumeration."""
    return np.frombuffer(array("q", numbers), np.int64)


@dataclass
class Remarked:
    """The remarks on a decoded call, and the (core, row) where it first came up."""

    remarks: list[Remark]
    first: tuple[int, int]


class Table:
    """The entries that one thread looks calls up in, so that threads share nothing while they run."""

    def __init__(self) -> None:
        self._header = np.zeros(1, TABLE)
        self._header["recent"] = self._header["shortcuts"]["caller"] = -1
        self._words = np.empty((0, _ENTRY_WORDS), np.int64)
        self._count = 0
        self._grow(64)

    @property
    def address(self) -> int:
        return self._header.ctypes.data

    @property
    def entries(self) -> NDArray[Any]:
        return self._words[: self._count].view(ENTRY)[:, 0]

    def add(self, words: NDArray[np.int64]) -> None:
        if self._count == len(self._words):
            self._grow(2 * self._count)
        self._words[self._count] = words
        self._count += 1
        index_entries(self._header, self._count - 1, self._count)

    def _grow(self, capacity: int) -> None:
        words, self._words = self._words, np.empty((capacity, _ENTRY_WORDS), np.int64)
        self._words[: self._count] = words
        self._slots = np.full(2 * capacity, -1, np.int32)
        header = self._header[0]
        header["entries"], header["slots"] = self._words.ctypes.data, self._slots.ctypes.data
        header["slot_count"] = len(self._slots)
        index_entries(self._header, 0, self._count)


class Decoder:
    def __init__(self, target: Target, most: int) -> None:
        self._target = target
        self._most = most
        self._known: dict[bytes, NDArray[np.int64]] = {}
        self._forms = np.empty((64, len(FORM_FIELDS)), np.int64)
        self._views = np.empty((64, len(OPERANDS) * len(View._fields)), np.int64)
        self._lock = threading.Lock()
        self._local = threading.local()
        self._tables: list[Table] = []
        self.remarked: dict[int, Remarked] = {}
        self.bodies: list[NDArray[Any]] = []
        self.address_lists: list[tuple[int, ...]] = []

    @property
    def forms(self) -> NDArray[Any]:
        """By entry id. Ids follow the order in which threads happened to meet the calls."""
        return self._forms[: len(self._known)].view(FORM)[:, 0]

    @property
    def views(self) -> NDArray[Any]:
        return self._views[: len(self._known)].view(VIEW)

    @property
    def table(self) -> Table:
        """The calling thread's."""
        if not hasattr(self._local, "table"):
            self._local.table = Table()
            self._tables.append(self._local.table)
        return self._local.table

    def entries(self) -> Iterator[NDArray[Any]]:
        return (table.entries for table in self._tables)

    def learn(self, state: Any, steps: NDArray[Any], where: tuple[int, int]) -> None:
        """Add to this thread's table the call that a core missed."""
        key = np.frombuffer(state["missed"], np.int64)[KEY_START:]
        with self._lock:
            words = self._known.get(key.tobytes())
            if words is None:
                words = self._known[key.tobytes()] = self._decode(key.tolist(), state, steps, where)
            elif remarked := self.remarked.get(int(words[KEY_WORDS + len(FORM_FIELDS)])):
                remarked.first = min(remarked.first, where)
        self.table.add(words)

    def _decode(
        self, key: list[int], state: Any, steps: NDArray[Any], where: tuple[int, int]
    ) -> NDArray[np.int64]:
        number = len(self._known)
        if number >= self._most:
            raise Trap(
                "misuse",
                tr(
                    "The kernel has issued over {most:,} different instructions. If it is not in an "
                    "endless loop, raise the limit distinct_instructions.",
                    most=self._most,
                ),
            )
        draft = Draft(key, self._target)
        if draft.op is Op.VECTOR_FUNCTION:
            draft.body, draft.form.body = steps.copy(), len(self.bodies)
            draft.body_forms, draft.body_views = self.forms, self.views
            self.bodies.append(draft.body)
        elif draft.op is Op.TRANS_DATA_TO_5HD:
            draft.addresses, draft.form.body = tuple(state["addresses"].tolist()), len(self.address_lists)
            self.address_lists.append(draft.addresses)
        decode_issued(draft)
        if draft.remarks:
            self.remarked[number] = Remarked(draft.remarks, where)

        form, mask = list(vars(draft.form).values()), draft.mask_after or MaskState(False, 0)
        words = [*key, *form, number, draft.mask_after is not None, mask.counter_mode]
        words += [signed_word(mask.bits), signed_word(mask.bits >> 64)]
        entry = _as_words(words + [0] * (_ENTRY_WORDS - len(words)))
        if number == len(self._forms):
            self._forms = np.concatenate([self._forms, np.empty_like(self._forms)])
            self._views = np.concatenate([self._views, np.empty_like(self._views)])
        self._forms[number] = entry[KEY_WORDS : KEY_WORDS + len(form)]
        self._views[number] = _as_words([*chain(*draft.views.values())])
        return entry
