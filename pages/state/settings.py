"""Controls whose values survive a change of page and live in the URL.

A setting is text under a short name, absent while it has its default. Each control checks its text as it
is drawn, because what is valid depends on the controls above it. A value that came from a link and does
not fit is dropped with a note, and so is one whose name is not in `names`.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import wraps
from typing import Any, Literal, TypeVar
from urllib.parse import urlencode, urlsplit

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from npuscope.service.visitors import Visitor
from npuscope.support.errors import InputError
from npuscope.support.translation import tr
from pages.state import link_shapes, names
from pages.state.store import Store, current_store

Value = TypeVar("Value")
Default = TypeVar("Default")
Arrival = Literal["address", "page"] | None
"""How a drawing came about: by a link or by Back, from another page, or by a change on this one."""

_LONGEST = 1000
"""Characters of a link's value, but for a workbench draft, which has a limit of its own."""
_MOST_NOTES = 8
_STREAMLITS = ("embed", "embed_options")


def visitor() -> Visitor:
    return current_store().visitor


def upcoming(name: str) -> str | None:
    """The text that a setting will have after `begin`, for what is drawn before the page is known."""
    store = current_store()
    return st.query_params.get(name) if _address_is_news(store, False) else store.texts.get(name)


def begin(page: str) -> Arrival:
    """Take the settings from the URL if it is news: a link was opened, or the user went back."""
    store, url = current_store(), st.query_params.to_dict()
    if store.url is None and not store.fresh:
        _check_address(page)
    is_same_page = page == store.page
    store.page, store.asked = page, set()
    if not _address_is_news(store, is_same_page):
        return None if is_same_page else "page"
    store.texts, store.linked, store.fresh = link_shapes.as_linked(url), set(url), set(url)
    for name, text in url.items():
        if len(text) > _LONGEST and not name.endswith("draft"):
            ignore(name, tr("longer than {most:,} characters", most=_LONGEST))
        elif others := [each for each in st.query_params.get_all(name) if each != text]:
            note(f"{name[:40]}={others[0][:60]}", tr("given more than once, and the last counts"))
    return "address"


def _address_is_news(store: Store, is_same_page: bool) -> bool:
    # The live timeline moves the address on by itself, so Back may return to the one last given from here.
    if (context := get_script_run_ctx()) and context.is_history_navigation:
        return True
    url = st.query_params.to_dict()
    # Streamlit empties the URL on a change of page.
    return url != store.url and not store.fresh and (bool(url) or is_same_page)


def _check_address(page: str) -> None:
    """Streamlit opens the first page in place of one that it does not have."""
    asked = urlsplit(st.context.url or "").path.strip("/").rpartition("/")[2]
    base = (st.get_option("server.baseUrlPath") or "").strip("/").rpartition("/")[2]
    if asked not in (page, base, "") and asked.replace("-", "_").isidentifier():
        note(tr("the page {name}", name=asked[:40]), tr("there is no such page"))


def publish() -> None:
    """Put the settings in the address bar, where a reload and Back find them."""
    store = current_store()
    url = link_shapes.fit_for_a_link(store.texts)
    shown = {name: st.query_params.get_all(name) for name in st.query_params}
    if store.moved or shown != {name: [text] for name, text in url.items()}:
        st.query_params.from_dict(url)
    store.url, store.moved = url, False


def finish() -> list[str]:
    """Publish the settings, and return what was ignored of a link."""
    store = current_store()
    for name in sorted(store.linked - {*store.asked, *_STREAMLITS}):
        if not names.is_known(name):
            ignore(name, tr("there is no such setting"))
    publish()
    ignored, store.ignored = list(dict.fromkeys(store.ignored)), []
    store.fresh, store.excused = set(), False
    more = len(ignored) - _MOST_NOTES
    return ignored[:_MOST_NOTES] + [tr("and {more:,} more", more=more)] * (more > 0)


def fragment(draw: Callable[[], None], run_every: float | None = None) -> None:
    """Draw a part of the page that redraws by itself. Its settings reach the address bar all the same."""

    @st.fragment(run_every=run_every)
    @wraps(draw)
    def part() -> None:
        draw()
        if (context := get_script_run_ctx()) and context.fragment_ids_this_run:
            finish()

    part()


def query() -> str:
    """What follows the question mark in a link to the page as it stands."""
    return urlencode(link_shapes.fit_for_a_link(current_store().texts))


def texts(wanted: Iterable[str]) -> dict[str, str | None]:
    """These settings as a link writes them, with None for a default."""
    given = current_store().texts
    return {name: given.get(name) for name in wanted}


def family(prefix: str) -> list[str]:
    """The settings that are given and whose names start with `prefix` and a dot."""
    return [name for name in current_store().texts if name.startswith(f"{prefix}.")]


@contextmanager
def watched() -> Iterator[set[str]]:
    """Collects the names of the settings that are read inside it."""
    store, read = current_store(), set[str]()
    store.watchers.append(read)
    try:
        yield read
    finally:
        store.watchers.pop()


@contextmanager
def supposing(changes: Mapping[str, str | None], prefix: str) -> Iterator[None]:
    """Inside it the settings are those of a link with `changes`, which notes name with `prefix`."""
    real = current_store()
    given = {name: text for name, text in {**real.texts, **changes}.items() if text is not None}
    supposed = st.session_state["settings"] = Store(
        given, linked=real.linked | set(changes), fresh=set(given)
    )
    try:
        yield
    finally:
        st.session_state["settings"] = real
        real.ignored += [prefix + each for each in supposed.ignored if each.partition("=")[0] in changes]


def update(**values: object) -> None:
    """Change settings, as from a button's callback. None restores the default."""
    store = current_store()
    store.fresh.update(values)
    for name, value in values.items():
        store.put(name, value)


def reset(names: Iterable[str]) -> None:
    update(**dict.fromkeys(names))


def reset_stale(names: Iterable[str]) -> None:
    """Those that were not given since the page was last drawn."""
    reset(name for name in names if not is_fresh(name))


def is_linked(name: str) -> bool:
    """Whether a setting's value came from a link, and not from this user."""
    return name in current_store().linked


def is_fresh(name: str) -> bool:
    """Whether a setting was given since the page was last drawn."""
    return name in current_store().fresh


def ignore(name: str, reason: str) -> None:
    """Drop a setting that does not fit, with a note if it came from a link."""
    store = current_store()
    text = store.texts.pop(name, None)
    if text is not None and name in store.linked and not store.excused:
        note(f"{name[:40]}={text[:60]}{'…' * (len(text) > 60)}", reason)


def note(ignored: str, reason: str) -> None:
    """Add to what the page lists as ignored in its link."""
    current_store().ignored.append(
        tr("{ignored} ({reason})", ignored=ignored, reason=reason[:200].rstrip(".。"))
    )


def read(name: str, parse: Callable[[str], Value], default: Default) -> Value | Default:
    """A setting's value. `parse` raises ValueError, LookupError or InputError for text that does not fit."""
    store = current_store()
    for asked in (store.asked, *store.watchers):
        asked.add(name)
    text = store.texts.get(name)
    if text is None:
        return default
    try:
        return parse(text)
    except InputError as error:
        ignore(name, str(error))
    except (ValueError, LookupError, OverflowError):
        ignore(name, tr("not a value that fits here"))
    return default


def read_choice(name: str, choices: Iterable[Value], default: Default) -> Value | Default:
    """What `choice` gives, without drawing it."""
    return read(name, {str(value): value for value in choices}.__getitem__, default)


def control(
    widget: Callable[..., Any],
    name: str,
    label: str,
    default: Value,
    parse: Callable[[str], Value],
    resets: Iterable[str] = (),
    keeps_zoom: bool = False,
    **options: Any,
) -> Value:
    """Draw any Streamlit input as the setting `name`. A change also restores the settings in `resets`."""
    key = f"setting-{name}"

    def keep() -> None:
        changed = st.session_state[key]
        reset([*resets, *([] if keeps_zoom else family("zoom"))])
        update(**{name: None if changed == default else changed})
        # What the user's own change makes unfit is no fault of the link.
        current_store().excused = True

    value = st.session_state[key] = read(name, parse, default)
    widget(label, key=key, on_change=keep, **options)
    return value


def choice(
    name: str,
    label: str,
    choices: Iterable[Value],
    default: Value,
    widget: Callable[..., Any] = st.selectbox,
    **options: Any,
) -> Value:
    """One of `choices`, which the URL holds as `str` writes it. A mapping gives each its title."""
    if isinstance(choices, Mapping):
        options["format_func"] = choices.get
    by_text = {str(value): value for value in choices}
    return control(widget, name, label, default, by_text.__getitem__, options=[*by_text.values()], **options)


def switch(name: str, label: str, choices: Iterable[Value], default: Value, **options: Any) -> Value:
    """A `choice` as a row of buttons."""
    options = {"required": True, "label_visibility": "collapsed", **options}
    return choice(name, label, choices, default, st.segmented_control, **options)


def number(
    name: str,
    label: str,
    default: Any,
    low: Any,
    high: Any,
    widget: Callable[..., Any] = st.number_input,
    **options: Any,
) -> Any:
    """An int or a float, as `default` is, from `low` to `high`. `widget` may be `st.slider`."""
    kind = type(default)

    def parse(text: str) -> Any:
        if not low <= kind(text) <= high:
            raise InputError(tr("it must be from {low:g} to {high:g}", low=low, high=high))
        return kind(text)

    return control(widget, name, label, default, parse, min_value=kind(low), max_value=kind(high), **options)


def optional_count(
    name: str, label: str, most: int, parse: Callable[[str], int], **options: Any
) -> int | None:
    """A whole number up to `most`, or None while its box is empty."""
    return control(
        st.number_input, name, label, None, parse, value=None, min_value=0, max_value=most, **options
    )


def toggle(name: str, label: str, default: bool = False, **options: Any) -> bool:
    return control(st.toggle, name, label, default, {"True": True, "False": False}.__getitem__, **options)


def text(
    name: str, label: str, default: str = "", check: Callable[[str], object] = str, **options: Any
) -> str:
    """Free text. What a link gives must pass `check`; what the user types stays, for them to correct."""

    def parse(given: str) -> str:
        if is_linked(name):
            check(given)
        return given

    return control(st.text_input, name, label, default, parse, **options)
