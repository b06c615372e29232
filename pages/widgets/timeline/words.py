"""The live timeline's words. The browser fills in their fields."""

from typing import Any

from npuscope.explain.path import CAUSES
from npuscope.support.translation import tr
from pages.widgets.terms import term


def words() -> dict[str, Any]:
    return {
        "name": tr("Live timeline"),
        "hint": tr("Wheel or W/S zooms. A/D or Shift-drag pans. Drag sums a range. Click picks."),
        "failed": tr("The timeline has lost its server. Reload the page."),
        "noScripts": tr(
            "The timeline cannot load. Start the app with npuscope app, or streamlit run app.py."
        ),
        "buttons": {
            "play": tr("Play"),
            "pause": tr("Pause"),
            "select": tr("Drag to sum a range"),
            "pan": tr("Drag to pan"),
            "zoomIn": tr("Zoom in"),
            "zoomOut": tr("Zoom out"),
            "whole": tr("Show the whole run"),
        },
        "axis": tr("Predicted time (µs)"),
        "core": tr("Core {core}"),
        "cores": tr("Cores {first}–{last}"),
        "cubeCore": tr("Cube {core}"),
        "vectorCore": tr("Vector {core}"),
        "coreRange": tr("{first} to {last}"),
        "tile": tr("Tile {tile}"),
        "line": tr("Line {line}"),
        "inView": tr("{time} in view"),
        "letGo": tr("Let go"),
        "tracks": _tracks(),
        "endsLast": tr("ends last"),
        "launch": tr("Launch"),
        "coldStart": tr("Cold start"),
        "causes": [tr(each) for each in CAUSES.values()],
        "waiting": tr("Waiting"),
        "contended": tr("Atomic wait"),
        "crossed": tr("Cross-core wait"),
        "syncs": tr("Flag or barrier"),
        "idle": tr("idle"),
        "shares": tr("Busy {busy}, waiting {waiting}"),
        "lasts": tr("{length} from {start}"),
        "live": tr("{live} live of {reserved} reserved"),
        "held": tr("{live} live of {size} at {address}"),
        "ubOf": tr("core {core}, which has {capacity}"),
        "namedUbOf": tr("{core}, which has {capacity}"),
        "noMemory": tr("This core reserves no memory."),
        "ofPeak": tr("{share} of peak"),
        "padding": tr("{share} on padding"),
        "noBuffer": tr("no buffer"),
        "noUb": tr("This core reserves no UB."),
        "capacity": tr("Capacity"),
        "peak": tr("HBM peak"),
        "loaded": tr("In {rate}"),
        "stored": tr("Out {rate}"),
        "noLanes": tr("no vector work"),
        **_details(),
        **_panels(),
    }


def _tracks() -> dict[str, tuple[str, str]]:
    """Each one's title and tooltip."""
    return {
        "cores": (
            tr("All {count} cores"),
            tr("A band for each pipe, with a lane for each core from core 0 down."),
        ),
        "oneCore": (tr("The one core"), term("core")),
        "cubes": (tr("All {count} Cube cores"), term("Cube core")),
        "vectors": (tr("All {count} vector cores"), term("vector core")),
        "oneCube": (tr("The one Cube core"), term("Cube core")),
        "oneVector": (tr("The one vector core"), term("vector core")),
        "core": (
            "{name}",
            tr("The picked core, or else the last to end. Zoom in for each instruction."),
        ),
        "path": (tr("Critical path"), term("critical path")),
        "ub": (tr("UB occupancy"), term("live")),
        "map": (tr("UB by buffer"), tr("Pale is reserved, and solid is live.")),
        "cubeUb": (tr("Memory occupancy"), term("Cube memories", "live")),
        "cubeMap": (tr("Memories by buffer"), tr("Pale is reserved, and solid is live.")),
        "peak": (tr("Cube utilisation"), term("Cube utilisation", "fractal")),
        "dma": (tr("DMA bandwidth"), tr("Of all cores. Above the HBM peak, L2 is serving the copies.")),
        "mask": (tr("Mask utilisation"), term("mask utilisation")),
    }


def _details() -> dict[str, str]:
    return {
        "zoomTo": tr("Zoom to it"),
        "step": tr("Open in the stepper"),
        "stack": tr("Call stack"),
        "waited": tr("Waited {time}"),
        "selected": tr("{time} selected"),
        "counts": tr("{count} instructions · {loaded} in · {stored} out"),
        "mask": tr("mask {share}"),
        "meanCore": tr("mean of all cores"),
        "meanKind": tr("mean of each kind of core"),
        "byPipe": tr("By pipe"),
        "byLine": tr("By line"),
    }


def _panels() -> dict[str, str]:
    return {
        "source": tr("Source"),
        "aboutSource": tr(
            "Busy time on each line, coloured by pipe; grey is waiting. Click a line to pick it."
        ),
        "issued": tr("issued {count} times"),
        "ubNow": tr("UB of core {core}"),
        "namedUbNow": tr("UB of {core}"),
        "memoriesNow": tr("Memories of {core}"),
        "histogram": tr("Exponent histogram"),
        "aboutHistogram": term("PDF"),
        "toCome": tr("To come"),
        "counted": tr("Counted"),
        "landed": tr("Landed"),
        "symbol": tr("{counted} of {whole} counted, {landed} landed"),
        "tensors": tr("Tensors so far"),
        "aboutTensors": tr("Each tensor from its first byte to its last, as far as it has been copied."),
        "read": tr("Loaded"),
        "written": tr("Stored"),
        "others": tr("and {count} more"),
    }
