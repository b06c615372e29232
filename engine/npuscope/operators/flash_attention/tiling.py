"""The host's choice of tiles for `flash_attention`, and the workspaces that they need."""

from typing import Any

from npuscope.dtypes import DType
from npuscope.machine.cube import SIDE
from npuscope.operators.description import Job, Kinds
from npuscope.operators.llm import LONGEST_AXIS, PROMPT_TOKENS
from npuscope.support.errors import InputError
from npuscope.support.integers import ceil_div
from npuscope.support.translation import tr

WIDEST_HEAD = 256
LONGEST_PITCH = 65_535
"""Elements between rows that one copy to L1 can step over."""
_SQUARE = 128
"""Two matrices of this side fill L0A, or L0B."""


def keys_of(job: Job) -> tuple[int, int]:
    """The length and the heads of k and v."""
    batch, length, heads, _ = job.shape
    kv_length = job.knobs["kv_length"] or (PROMPT_TOKENS + 1 if length == 1 else length)
    kv_heads = job.knobs["kv_heads"] or heads
    if heads % kv_heads:
        raise InputError(
            tr("kv_heads must divide the {heads} heads, and {given} does not.", heads=heads, given=kv_heads)
        )
    if job.knobs["causal"] and kv_length < length:
        raise InputError(
            tr(
                "Under a causal mask, kv_length must be at least the {length:,} queries, not {given:,}.",
                length=length,
                given=kv_length,
            )
        )
    if batch * max(kv_length, length * heads) > LONGEST_AXIS:
        raise InputError(
            tr("A batch may have {most:,} keys or heads of queries. Use a smaller one.", most=LONGEST_AXIS)
        )
    return kv_length, kv_heads


def tile(job: Job) -> dict[str, Any]:
    (batch, length, heads, head_dim), (kv_length, kv_heads) = job.shape, keys_of(job)
    causal, q_pitch, head_pitch = job.knobs["causal"], heads * head_dim, head_dim
    if length == 1:
        # One token sees every key, so the heads that share theirs can be the rows of one tile.
        length, heads, causal = heads // kv_heads, kv_heads, False
        q_pitch, head_pitch = head_dim, length * head_dim
    chunk = _SQUARE if head_dim <= _SQUARE else _SQUARE // 2
    return {
        "batch": batch,
        "length": length,
        "kv_length": kv_length,
        "heads": heads,
        "kv_heads": kv_heads,
        "head_dim": head_dim,
        "q_pitch": q_pitch,
        "head_pitch": head_pitch,
        "tile_q": min(job.knobs["tile_q"], chunk, max(length, 1)),
        "tile_kv": job.knobs["tile_kv"],
        "chunk": chunk,
        "causal": causal,
        "lookahead": job.knobs["lookahead"],
    }


def workspaces(job: Job, tiling: dict[str, Any], blocks: int) -> Kinds:
    """Each block has a slot for every step that is under way."""
    rows = blocks, tiling["lookahead"] + 1, tiling["tile_q"]
    return {
        "scores_workspace": ((*rows, tiling["tile_kv"]), DType.FLOAT32),
        "weights_workspace": ((*rows, tiling["tile_kv"]), job.dtype),
        "values_workspace": ((*rows, ceil_div(tiling["head_dim"], SIDE) * SIDE), DType.FLOAT32),
    }


def steps_and_keys(tiling: dict[str, Any]) -> tuple[int, int]:
    """Roughly how many of each all tasks go through."""
    tasks = ceil_div(tiling["length"], tiling["tile_q"]) * tiling["batch"] * tiling["heads"]
    keys = tiling["kv_length"] - tiling["causal"] * (tiling["length"] - tiling["tile_q"]) // 2
    return tasks * ceil_div(keys, tiling["tile_kv"]), tasks * keys
