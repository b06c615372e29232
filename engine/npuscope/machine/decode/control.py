"""Flags, barriers, mode registers and queue calls."""

from npuscope.machine.architecture import EVENTS, EVERY_PIPE, Pipe, kinds_without
from npuscope.machine.cube import CROSS_IDS, CrossMode, CubeRegister
from npuscope.machine.decode.draft import Draft, member
from npuscope.machine.frontend import Trap
from npuscope.machine.isa import EVENT_IDS, MUTEXES, Arch, Atomic, Op, Position
from npuscope.machine.state import Unit
from npuscope.support.translation import marked, tr

_SERVICES = (Op.INIT_QUEUE, Op.INIT_BUFFER, Op.DECLARE_TENSOR, Op.INIT_POOL, Op.PLACE_BUFFER)


def _pipes_of(code: int) -> tuple[Pipe, Pipe]:
    if code not in EVENTS:
        raise Trap("misuse", tr("A flag must go between two different pipes."))
    return EVENTS[code]


def _event_id(draft: Draft) -> int:
    chosen_by_queue = draft.call.length == 1
    if not (0 <= draft.call.count < EVENT_IDS or chosen_by_queue):
        raise Trap(
            "misuse",
            tr(
                "Event ids run from 0 to {event_ids}; {count} is not one.",
                event_ids=EVENT_IDS - 1,
                count=draft.call.count,
            ),
        )
    return int(draft.call.count)


def _barrier(draft: Draft, pipe: Pipe) -> None:
    form = draft.form
    if pipe is Pipe.SCALAR:
        raise Trap("misuse", tr("PipeBarrier is not valid for PIPE_S. Remove it, or use PIPE_ALL."))
    form.op, form.mode, form.target = Op.PIPE_BARRIER, pipe, pipe
    form.pipe = Pipe.SCALAR if pipe is Pipe.ALL else pipe
    form.absent_from = kinds_without(form.pipe)
    if pipe is Pipe.VECTOR and draft.target.arch is Arch.A5:
        form.unit = Unit.SKIP


def _mutex(draft: Draft) -> None:
    if draft.form.mode not in EVERY_PIPE or not 0 <= draft.call.count < MUTEXES:
        message = tr(
            "{op} takes one pipe, and a mutex from 0 to {last}.", op=draft.op.label, last=MUTEXES - 1
        )
        raise Trap("misuse", message)
    draft.form.flag, draft.form.absent_from = draft.call.count, kinds_without(draft.form.mode)


def _cross_flag(draft: Draft) -> None:
    """The 910B's wait stops all issuing, whatever its mode and pipe."""
    form, call, on_a2 = draft.form, draft.call, draft.target.arch is Arch.A2
    is_set = draft.op is Op.CROSS_SET
    if on_a2 and not is_set:
        form.mode, form.flag = 0, call.count % CROSS_IDS
        return
    mode, pipe = (
        member(CrossMode, form.mode, marked("cross-core mode")),
        member(Pipe, call.repeats, marked("pipe")),
    )
    if on_a2 and mode is CrossMode.ONE_TO_ONE:
        raise draft.lacks(tr("cross-core mode 4"), tr(" It needs an Ascend 950, such as the 950pr."))
    if pipe is Pipe.ALL and is_set:
        raise Trap("misuse", tr("CrossCoreSetFlag takes one pipe, and not PIPE_ALL."))
    form.pipe = Pipe.SCALAR if pipe is Pipe.ALL else pipe
    form.flag = call.count % (CROSS_IDS * (2 if mode is CrossMode.ONE_TO_ONE else 1))


def sync(draft: Draft) -> None:
    op, form = draft.op, draft.form
    if op is Op.PIPE_BARRIER:
        _barrier(draft, member(Pipe, form.mode, marked("pipe")))
    elif op in (Op.SET_FLAG, Op.WAIT_FLAG):
        source, target = _pipes_of(form.mode)
        if source is not target:
            form.source, form.target, form.flag = source, target, _event_id(draft)
            form.pipe = source if op is Op.SET_FLAG else target
            form.absent_from = kinds_without(source) | kinds_without(target)
        elif op is Op.SET_FLAG:
            form.unit = Unit.SKIP
        else:
            _barrier(draft, source)
    elif op in (Op.CROSS_SET, Op.CROSS_WAIT):
        _cross_flag(draft)
    elif op is Op.UNLOCK:
        _mutex(draft)
    else:
        form.target = Pipe.ALL


def state(draft: Draft) -> None:
    op, form = draft.op, draft.form
    form.unit = Unit.STATE
    if op is Op.SET_ATOMIC:
        member(Atomic, form.mode, marked("atomic mode"))
    elif op is Op.SET_CUBE_REGISTER:
        member(CubeRegister, form.mode, marked("register"))
    elif op is Op.SET_ADDRESS:
        form.flag = draft.call.count % 32


def buffer(draft: Draft) -> None:
    op, form = draft.op, draft.form
    form.unit = Unit.SERVICE if op in _SERVICES else Unit.QUEUE
    if op in _SERVICES:
        member(Position, form.mode, marked("position"))
    elif op in (Op.FETCH_EVENT, Op.ALLOC_EVENT, Op.RELEASE_EVENT):
        _pipes_of(form.mode)
        form.flag = _event_id(draft)
    elif op is Op.LOCK:
        _mutex(draft)
    elif form.mode:
        _pipes_of(form.mode)
