"""The Cube's instructions and the flags between cores, in words."""

from typing import Any

from npuscope.analysis.wording import counted, format_bytes
from npuscope.dtypes import DType
from npuscope.machine.architecture import Memory, Pipe
from npuscope.machine.cube import SIDE, CrossMode
from npuscope.machine.isa import BLOCK, OPS, Atomic, Op
from npuscope.machine.state import Unit
from npuscope.machine.views import DST, SRC0, SRC1, SRC2, Trait, View
from npuscope.support.translation import marked, tr
from npuscope.values.stepping.strips import Strip

_RECEIVERS = {
    CrossMode.ALL_OF_A_KIND: marked("all cores of its kind"),
    CrossMode.VECTOR_PAIR: marked("the block's vector cores"),
    CrossMode.BLOCK: marked("the block's other kind of core"),
    CrossMode.ONE_TO_ONE: marked("one core of the other kind"),
}
_UNIT_FLAGS = {
    2: marked("unitFlag 2: waits for its turn at L0C, and keeps it"),
    3: marked("unitFlag 3: waits for its turn at L0C, and hands it over"),
}


def matrix_sentence(form: Any, views: list[View], strips: list[Strip]) -> str:
    source, target, op = strips[0], strips[-1], OPS[form["op"]]
    assert target.grid
    if op is Op.MMAD:
        words = (
            marked("Mmad adds {m} × {k} times {k} × {n} to {place}")
            if views[DST].has(Trait.READS)
            else marked("Mmad writes {m} × {k} times {k} × {n}, plus a bias, to {place}")
            if views[SRC2].nbytes
            else marked("Mmad writes {m} × {k} times {k} × {n} to {place}")
        )
        return tr(words, m=form["m"], k=form["k"], n=form["n"], place=target.place)
    names = {"op": op.label.partition(" (")[0], "source": source.place, "target": target.place}
    if form["atomic"]:
        kind = Atomic(form["atomic"]).name.lower()
        return tr("{op} merges {source} into {target} by atomic {kind}", kind=kind, **names)
    size = f"{target.grid.used_rows:,} × {target.grid.used_columns:,}"
    if form["unit"] == Unit.IMG2COL:
        return tr("{op} unfolds the feature map in {source} into {size} in {target}", size=size, **names)
    return tr("{op} copies {size} from {source} to {target}", size=size, **names)


def matrix_amounts(form: Any, views: list[View]) -> list[str]:
    facts = _of_product(form, views) if form["op"] == Op.MMAD else _of_copy(form, views)
    return facts + ([tr(_UNIT_FLAGS[form["unit_flag"]])] if form["unit_flag"] else [])


def _of_product(form: Any, views: list[View]) -> list[str]:
    m, k, n = form[["m", "k", "n"]].item()
    depth = 8 * BLOCK // views[SRC0].bits
    down, deep, across = -(-m // SIDE), -(-k // depth), -(-n // SIDE)
    facts = [
        tr("{count:,} multiply-adds", count=m * k * n),
        tr("{down} × {deep} × {across} fractals along M, K and N", down=down, deep=deep, across=across),
    ]
    if (used := m * k * n / (down * deep * across * SIDE * SIDE * depth)) < 1:
        facts.append(tr("{share:.0%} of them padding", share=1 - used))
    return facts + (["HF32"] if form["hf32"] else [])


def _of_copy(form: Any, views: list[View]) -> list[str]:
    source, target = (next(x for x in (views[own], views[-1]) if x.nbytes) for own in (SRC0, DST))
    matrices, m, n = form[["matrices", "m", "n"]].item()
    route = " → ".join(tr(Memory(view.memory).title) for view in (source, target))
    facts = [route, format_bytes(matrices * m * n * target.bits // 8)]
    if matrices > 1:
        facts.append(tr("{repeats} of {m} × {n}", repeats=counted(matrices, "repeat"), m=m, n=n))
    if form["relu"]:
        facts.append("ReLU")
    if form["scaled"]:
        facts.append(tr("a scale for each column") if views[SRC1].nbytes else tr("one scale for all"))
    if source.dtype != target.dtype:
        facts.append(
            tr("converted from {source} to {target}", source=DType(source.dtype), target=DType(target.dtype))
        )
    return facts


def cross_flag_sentence(form: Any) -> str:
    flag, pipe = form["flag"], Pipe(form["pipe"])
    if form["op"] == Op.CROSS_SET:
        return tr(
            "CrossCoreSetFlag sends flag {flag} to {cores} once {pipe} has come this far",
            flag=flag,
            cores=tr(_RECEIVERS[form["mode"]]),
            pipe=pipe.title,
        )
    return tr("CrossCoreWaitFlag holds {pipe} until flag {flag} comes", pipe=pipe.title, flag=flag)
