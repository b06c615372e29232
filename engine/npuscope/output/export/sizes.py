"""About how large a download will be, from figures typical of the built-in operators."""

from npuscope.analysis.tiles import tile_map
from npuscope.output.export.cut import Cut
from npuscope.output.export.tables import RECORDED
from npuscope.output.export.trace import trace_bytes

_ROW_BYTES = {"csv": (140, 200), "parquet": (18, 70)}
"""Of an instruction, and of a row of any other table."""
_EMPTY_BYTES = {"csv": 200, "parquet": 5000}
_ZIPPED_CSV = 0.17


def expected_bytes(cut: Cut, format: str, table: str | None = None) -> int:
    """Of the one file, or of a zip file of several."""
    if format == "trace":
        return trace_bytes(cut)
    if format == "msprof":
        return 1200 + 65 * len(cut.live_cores)
    trace, instructions = cut.run.trace, int(cut.issues.sum())
    rows = {
        "instructions": instructions,
        "tiles": len(tile_map(cut.run).core) * instructions // max(len(trace), 1),
        "cores": len(cut.live_cores),
        "lines": len(trace.sites),
        "atomics": int(cut.issues[trace.forms["atomic"] > 0].sum()),
    }
    size = sum(
        _EMPTY_BYTES[format] + rows.get(name, 5) * _ROW_BYTES[format][name != "instructions"]
        for name in ([table] if table else RECORDED)
    )
    return int(size * _ZIPPED_CSV) if format == "csv" and not table else size
