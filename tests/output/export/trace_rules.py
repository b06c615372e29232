"""What MindStudio Insight and Perfetto need of a trace.json, checked on the file alone.

It shares no code with the writer. Events are replayed in Perfetto's order, and paired as Insight pairs them.
"""

import json
import re
from collections import defaultdict
from dataclasses import dataclass, field
from decimal import Decimal

LANES = ["SCALAR", "FLOWCTRL", "MTE1", "CUBE", "FIXP", "MTE2", "VECTOR", "MTE3", "CACHEMISS"]
COLOURS = {
    **{"MTE2": "thread_state_iowait", "VECTOR": "cq_build_failed", "MTE3": "rail_response"},
    **{"MTE1": "thread_state_runnable", "CUBE": "rail_animation", "FIXP": "thread_state_unknown"},
    **{"SCALAR": "startup", "SET_FLAG": "black", "WAIT_FLAG": "yellow"},
}
_FLAG = re.compile(r"PIPE:(@),TRIGGERPIPE:(@),FLAGID:\d+,".replace("@", "SCALAR|VEC|MTE[123]|CUBE|FIXP"))


@dataclass
class Slice:
    pid: str
    tid: str
    name: str
    args: dict
    id: int | None
    begin: int
    end: int | None


@dataclass
class Loaded:
    top: dict
    slices: list = field(default_factory=list)
    flows: list = field(default_factory=list)
    """(set, wait)"""
    crossings: list = field(default_factory=list)
    """The same, between cores."""
    counters: dict = field(default_factory=lambda: defaultdict(list))
    """By pid and name: (ns, bytes)."""


def load(text):
    """The trace, once it has passed every rule."""
    assert len(text.encode()) <= 10**9
    head = text[: text.index("[")]
    assert '"profilingType":"op"' in head and head.endswith('"traceEvents":')
    top = json.loads(text, parse_float=Decimal)
    assert list(top)[-1] == "traceEvents"
    events = top.pop("traceEvents")
    # Insight ends an event at the first closing brace after "ph".
    assert len(re.findall(r'"ph":[^{}]*\}(?=,\n\{|\n\]\}\n$)', text)) == text.count('"ph"') == len(events) > 0
    assert all(event["ph"] in "MXBEstC" and "args" not in list(event)[1:] for event in events)
    _check_labels(events)
    loaded, stacks, open_flows = Loaded(top), defaultdict(list), {}
    for event in sorted((each for each in events if each["ph"] != "M"), key=_perfetto_order):
        now, stack = _ns(event["ts"]), stacks[event["pid"], event["tid"]]
        while stack and stack[-1].end is not None and stack[-1].end <= now:
            stack.pop()
        if event["ph"] in "XB":
            _open(event, now, stack, loaded)
        elif event["ph"] == "E":
            assert stack and (stack[-1].name, stack[-1].id) == (event["name"], event["id"]), "a stray end"
            assert all(outer.end >= now for outer in stack[:-1]), "a flag that outlasts its parent"
            stack.pop().end = now
        elif event["ph"] == "C":
            assert now > 0 and isinstance(event["args"]["bytes"], int)
            loaded.counters[event["pid"], event["name"]].append((now, event["args"]["bytes"]))
        else:
            assert stack, "a flow outside any slice"
            _follow(event, stack[-1], open_flows, loaded)
    assert not open_flows and all(each.end is not None for each in loaded.slices)
    flags = [each for each in loaded.slices if each.id is not None]
    assert len({(each.name, each.id) for each in flags}) == len(flags), "an id that is used twice"
    assert len({source.id for source, _ in loaded.flows}) == len(loaded.flows)
    for samples in loaded.counters.values():
        assert samples[-1][1] == 0 and len(dict(samples)) == len(samples)
    return loaded


def _ns(microseconds):
    assert isinstance(microseconds, int | Decimal) and microseconds >= 0
    assert microseconds * 1000 == int(microseconds * 1000), "a time that the readers would round"
    return int(microseconds * 1000)


def _perfetto_order(event):
    """At one time: ends, then complete slices from the longest, then the rest as written."""
    return event["ts"], {"E": 0, "X": 1}.get(event["ph"], 2), -event.get("dur", 0)


def _check_labels(events):
    labels = {(each["name"], each["pid"], each["tid"]): each["args"] for each in events if each["ph"] == "M"}
    for pid, tid in {(each["pid"], each["tid"]) for each in events if each["ph"] != "M"}:
        core, unit = re.fullmatch(r"core(\d+)\.(\w+)", pid).groups()
        order = 3 * int(core) + 1 + ["cubecore0", "veccore0", "veccore1"].index(unit)
        assert labels["process_sort_index", pid, "NA"] == {"sort_index": order}
        assert labels["thread_sort_index", pid, tid] == {"sort_index": LANES.index(tid) + 1}
        assert labels["thread_name", pid, tid] == {"name": tid}


def _open(event, now, stack, loaded):
    args, name, is_flag = event["args"], event["name"], event["ph"] == "B"
    assert is_flag == (name in ("SET_FLAG", "WAIT_FLAG")) and re.fullmatch("[A-Z0-9_]+(v2)?", name)
    assert event["cname"] == COLOURS[name if is_flag else event["tid"]]
    assert all(isinstance(value, str) for value in args.values())
    assert re.fullmatch("0x[0-9a-f]+", args["pc_addr"]) and re.fullmatch(r".+:\d+", args["code"], re.DOTALL)
    assert not is_flag or (_FLAG.fullmatch(args["detail"]) and isinstance(event["id"], int))
    end = None if is_flag else now + _ns(event["dur"])
    assert all(outer.end is not None and (end or 0) <= outer.end for outer in stack), "a partial overlap"
    stack.append(Slice(event["pid"], event["tid"], name, args, event.get("id"), now, end))
    loaded.slices.append(stack[-1])


def _follow(event, inside, open_flows, loaded):
    assert event["name"] == "flow" and isinstance(event["id"], int)
    if event["cat"] == "CrossCore":
        assert inside.name == {"s": "SET_CROSS_CORE", "t": "WAIT_FLAG_DEVI"}[event["ph"]]
    else:
        assert (inside.name, inside.id) == ({"s": "SET_FLAG", "t": "WAIT_FLAG"}[event["ph"]], event["id"])
    key = event["id"], event["cat"]
    if event["ph"] == "s":
        open_flows[key] = inside
        return
    assert key in open_flows, "a flow that lands before it leaves"
    source = open_flows.pop(key)
    if event["cat"] == "CrossCore":
        return loaded.crossings.append((source, inside))
    assert event["cat"] == f"{source.tid}To{inside.tid}" and source.pid == inside.pid
    assert source.args["detail"] == inside.args["detail"] and source.args["block"] == inside.args["block"]
    loaded.flows.append((source, inside))
