"""What became of a checkout's operators and examples, as text and as JSON."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

from npuscope.cli.printing.tables import columns, wrapped
from npuscope.recipes.folder.cases.resizing import ENOUGH_ELEMENTS
from npuscope.search.conformance.trials import Outcome, Trial

_MESSAGE_LINES = 3
_HEADINGS = {
    "tried": "Tried",
    "run": "Run",
    "small": "of them small",
    "errors": "Error findings",
    "fail": "Fail",
    "agree": "Agree",
    "differ": "Differ",
}


class Row(NamedTuple):
    trial: Trial
    chip: str
    outcome: Outcome
    seconds: float


def as_data(rows: Sequence[Row]) -> dict[str, Any]:
    return {
        "totals": _totals(rows),
        "causes": dict(_causes(rows)),
        "trials": [
            {
                "name": row.trial.name,
                "variant": row.trial.variant,
                "chip": row.chip,
                **asdict(row.outcome),
                "cause": row.outcome.cause,
                "seconds": round(row.seconds, 1),
            }
            for row in rows
        ],
    }


def sections(rows: Sequence[Row]) -> list[list[str]]:
    table = [("Chip", "Result", "Reference", "Elements", "Name")]
    table += [
        (chip, each.status, each.check, f"{each.elements:,}" if each.elements else "–", trial.title)
        for trial, chip, each, _ in rows
    ]
    totals = [("Chip", *_HEADINGS.values(), "Share that runs")]
    totals += [
        (chip, *(str(counts[key]) for key in _HEADINGS), f"{counts['run'] / counts['tried']:.0%}")
        for chip, counts in _totals(rows).items()
    ]
    causes = [(str(count), cause) for cause, count in _causes(rows)]
    return [
        columns(table, "<<<><"),
        [_failure(row) for row in rows if not row.outcome.passed],
        columns([("Count", "First cause"), *causes], "><") if causes else [],
        columns(totals, "<" + ">" * (len(totals[0]) - 1)),
    ]


def _failure(row: Row) -> str:
    message = " ".join(row.outcome.message.splitlines()[:_MESSAGE_LINES])
    return wrapped(f"{row.trial.title} on the {row.chip}: {message}", break_on_hyphens=False)


def _causes(rows: Sequence[Row]) -> list[tuple[str, int]]:
    return Counter(row.outcome.cause for row in rows if not row.outcome.passed).most_common()


def _totals(rows: Sequence[Row]) -> dict[str, dict[str, int]]:
    """Only what runs can agree. An example's size is its own choice, so none is small."""
    totals: dict[str, dict[str, int]] = {}
    for trial, chip, outcome, _ in sorted(rows, key=lambda row: row.chip):
        runs = outcome.status == "runs"
        marks = {
            "tried": True,
            "run": runs,
            "small": runs and trial.script is None and outcome.elements < ENOUGH_ELEMENTS,
            "errors": outcome.status == "errors",
            "fail": outcome.status == "fails",
            "agree": runs and outcome.check == "agrees",
            "differ": runs and outcome.check == "differs",
        }
        totals[chip] = {key: totals.get(chip, {}).get(key, 0) + mark for key, mark in marks.items()}
    return totals
