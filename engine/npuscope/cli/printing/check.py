"""What `npuscope check` found, as text for people and as JSON for programs."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from npuscope.analysis.cores import core_words
from npuscope.analysis.places import line_words
from npuscope.analysis.wording import counted
from npuscope.checks import account
from npuscope.cli.printing.run import portability_notes
from npuscope.cli.printing.tables import columns, paragraphs, records, wrapped
from npuscope.explain.chain import branches
from npuscope.judging.findings import standing
from npuscope.judging.mismatches import summaries
from npuscope.judging.verify import element_name
from npuscope.run import Run
from npuscope.search.shapes import Search

Chosen = tuple[str, int]
"""An output, and a flat index into it."""

_MOST_GROUPS = 8


def as_data(run: Run, element: Chosen | None = None) -> dict[str, Any]:
    element = element or _first_wrong(run)
    return {
        "name": run.name,
        "chip": run.chip.name,
        "passed": run.correctness.passed,
        "problems": list(run.correctness.problems),
        "verified": run.verified if run.finished else None,
        "findings": records(run.findings),
        "portability": records(run.portability),
        "mismatches": records(run.mismatches) if _is_wrong(run) else [],
        "chain": records(run.explain(*element)) if element else [],
    }


def as_text(run: Run, element: Chosen | None = None) -> str:
    sections = [list(_finding(run, each)) for each in run.findings.to_dict("records")]
    if _is_wrong(run):
        sections.append([*summaries(run, run.mismatches), *_groups(run)])
    if element := element or _first_wrong(run):
        sections.append(_chain(run, element))
    sections += [portability_notes(run), [f"{run.name} on the {run.chip.title}: {run.correctness}."]]
    return paragraphs(sections)


def search_as_data(search: Search) -> dict[str, Any]:
    return {
        "knob": search.knob,
        "tried": search.tried,
        "refused": search.refused,
        "smallest_failing": search.tried[-1] if search.failing else None,
        "failure": search.failing and as_data(search.failing),
    }


def search_as_text(search: Search) -> str:
    knob, tried = search.knob, search.tried
    if search.failing:
        passed = (
            f"{counted(len(tried) - 1, 'smaller one')} passed" if len(tried) > 1 else "it is the first tried"
        )
        smallest = f"The smallest length that fails is {knob}={tried[-1]}; {passed}."
        return f"{as_text(search.failing)}\n{smallest} Repeat it with --set {knob}={tried[-1]}."
    refused = f" The launch itself refuses {len(search.refused):,} more." if search.refused else ""
    lengths = f"{counted(len(tried), 'length')} from {tried[0]:,} to {tried[-1]:,}"
    return f"{knob}: {lengths}, and none fails.{refused}"


def _is_wrong(run: Run) -> bool:
    return run.finished and bool(run.wrong_outputs)


def _first_wrong(run: Run) -> Chosen | None:
    if not _is_wrong(run) or run.mismatches.empty:
        return None
    return run.mismatches["output"].iloc[0], int(run.mismatches["first"].iloc[0])


def _finding(run: Run, each: dict[Any, Any]) -> Iterator[str]:
    times = counted(each["count"], "time")
    yield f"{each['file']}:{each['line']}: {standing(each)}: {each['kind']}, {times}"
    yield wrapped(each["message"], initial_indent="  ")
    if standing(each) == "waived":
        yield wrapped(f"Reason: {each['waived']}", initial_indent="  ")
    for file, line in account.places(each):
        for text in run.trace.sources.get(file, "").split("\n")[line - 1 : line]:
            yield f"  {line:5} | {text.strip()}"


def _groups(run: Run) -> list[str]:
    rows = [("", "Core", "Tile", "", "Wrong", "First", "Got", "Expected")]
    for each in run.mismatches.head(_MOST_GROUPS).to_dict("records"):
        core, tile = ("" if pd.isna(each[name]) else str(each[name]) for name in ("core", "tile"))
        part = "never stored" if not each["stored"] else "tail" if each["tail"] else ""
        first = element_name(each["output"], run.outputs[each["output"]].shape, each["first"])
        rows.append(("", core, tile, part, f"{each['wrong']:,}", first, each["got"], each["expected"]))
    lines = columns(rows, "<>><><>>") if len(rows) > 1 else []
    if (more := len(run.mismatches) - _MOST_GROUPS) > 0:
        lines.append(f"  and {counted(more, 'more group')}")
    return lines


def _chain(run: Run, element: Chosen) -> list[str]:
    chain, rows = run.explain(*element), []
    for branch, each in zip(branches(chain["depth"].tolist()), chain.to_dict("records"), strict=True):
        place = ""
        if each["call"]:
            line = line_words(run.trace.sources, each["file"], each["line"])
            place = f"{line}, {core_words(run.trace, each['core'])}"
        rows.append(("", f"{branch}{each['element']}", each["value"], each["call"], place, each["note"]))
    return [f"What produced {chain['element'].iloc[0]}:", *columns(rows, "<<><<<")]
