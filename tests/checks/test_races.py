import numpy as np
import pytest

from npuscope.checks.checker import Synchronisation

RACE = [("race", "error", "b", "a")]


def races(marks, run):
    return [each for each in marks(run) if each[0] == "race"]


@pytest.mark.parametrize(
    ("between", "expected"),
    [
        ("pass", RACE),
        ("pair(E.MTE2_MTE3)", []),
        ("pair(E.MTE3_MTE2)", RACE),
        ("pair(E.MTE2_V); pair(E.V_MTE3)", []),
        ("pair(E.V_MTE3); pair(E.MTE2_V)", RACE),
        ("pair(E.MTE2_S)", []),
        ("asc.pipe_barrier(asc.PipeID.PIPE_MTE2)", RACE),
        ("drain()", []),
        ("asc.sync_all()", []),
        ("t.get_value(0)", []),
        ("asc.wait_flag(E.MTE2_MTE3, 0); asc.set_flag(E.MTE2_MTE3, 0)", []),
    ],
)
def test_what_orders_a_load_before_a_store(body, marks, between, expected):
    run = body(f"""
        t = scratch(f32, 64)
        asc.data_copy(t, x, 64)  # a
        {between}
        asc.data_copy(y, t, 64)  # b
    """)
    assert marks(run) == expected


def test_a_flag_covers_only_what_came_before_its_set(body, marks):
    run = body("""
        t = scratch(f32, 64)
        asc.data_copy(t, x, 32)
        asc.set_flag(E.MTE2_MTE3, 0)
        asc.data_copy(t[32:], x, 32)  # a
        asc.wait_flag(E.MTE2_MTE3, 0)
        asc.data_copy(y, t, 64)  # b
    """)
    assert marks(run) == RACE
    assert "byte 128 of" in run.findings.message[0]


@pytest.mark.parametrize(("offset", "expected"), [(8, []), (16, RACE)])
def test_interleaved_bursts_race_only_where_they_meet(body, marks, offset, expected):
    run = body(f"""
        t = scratch(f32, 128)
        asc.data_copy(t, x, asc.DataCopyParams(4, 1, 0, 1))  # a
        asc.data_copy(t[{offset}:], x, asc.DataCopyParams(4, 1, 0, 1))  # b
    """)
    assert marks(run) == expected


@pytest.mark.parametrize(("mask", "expected"), [(0xAAAA, []), (0xAAAB, RACE)])
def test_masked_lanes_race_only_where_they_meet(body, marks, mask, expected):
    text = f"""
        t = scratch(f32, 64)
        asc.duplicate(t, 1.0, [0x5555, 0], 1, 1, 8)  # a
        asc.duplicate(t, 2.0, [{mask}, 0], 1, 1, 8)  # b
    """
    assert marks(body(text, auto_sync=False)) == expected


@pytest.mark.parametrize(
    ("first", "second", "racy"),
    [
        ("asc.duplicate(t, 1.0, 64)", "t.get_value(3)", True),
        ("t.set_value(3, 1.0)", "asc.abs(t, t, 64)", True),
        ("t.set_value(3, 1.0)", "asc.data_copy(y, t, 64)", True),
        ("asc.data_copy(y, t, 64)", "t.set_value(3, 1.0)", True),
        ("t.get_value(3)", "asc.duplicate(t, 1.0, 64)", False),
        ("t.set_value(3, 1.0)", "t.get_value(3)", False),
        ("asc.reduce_sum(t, t, t[32:], 8)", "asc.data_copy(y, t, 64)", False),
    ],
)
def test_auto_sync_orders_the_scalar_pipe(body, marks, first, second, racy):
    text = f"t = loaded(x, f32, 64)\n{first}  # a\n{second}  # b"
    assert marks(body(text, auto_sync=False)) == RACE * racy
    assert marks(body(text, auto_sync=True)) == []


@pytest.mark.parametrize(
    ("between", "second", "expected"),
    [
        ("pass", "asc.data_copy(t[64:], y, 64)", RACE),
        ("pair(E.MTE3_MTE2)", "asc.data_copy(t[64:], y, 64)", []),
        ("pass", "asc.data_copy(y[56:], t, 8)", RACE),
        ("asc.pipe_barrier(asc.PipeID.PIPE_MTE3)", "asc.data_copy(y[56:], t, 8)", []),
        ("asc.set_atomic_add(f32)", "asc.data_copy(y, t, 8); asc.set_atomic_none()", RACE),
    ],
)
def test_one_core_races_with_itself_on_gm(body, marks, between, second, expected):
    run = body(f"t = loaded(x, f32, 128)\nasc.data_copy(y, t, 64)  # a\n{between}\n{second}  # b")
    assert marks(run) == expected


@pytest.mark.parametrize(("meeting", "racy"), [("asc.sync_all()", False), ("drain()", True)])
def test_only_sync_all_orders_cores(body, marks, meeting, racy):
    text = f"""
        t = loaded(x, f32, 64)
        asc.data_copy(y[8 * core :], t, 8)  # a
        {meeting}
        if core == 7:
            asc.data_copy(t, y, 64)  # b
    """
    assert marks(body(text, cores=8)) == RACE * racy


@pytest.mark.parametrize(("value", "severity"), [("0.0", "warning"), ("1.0 * (core == 5)", "error")])
def test_cores_that_store_equal_bytes_get_a_warning(body, marks, value, severity):
    text = f"asc.data_copy(y, filled(f32, 64, {value}), 64)  # a"
    assert marks(body(text, cores=8)) == [("race", severity, "a", "a")]
    assert marks(body(text, cores=8, strict=True)) == [("race", "error", "a", "a")]


def test_atomics_do_not_race_with_each_other(body, marks):
    text = "t = loaded(x, f32, 64)\nasc.set_atomic_add(f32)\n" + "asc.data_copy(y, t, 64)\n" * 2
    assert marks(body(text + "asc.set_atomic_none()", cores=4)) == []


@pytest.mark.parametrize(("gap", "expected"), [(12, []), (8, [("race", "error", "a", "a")])])
def test_columns_of_one_matrix_are_apart_to_the_byte(body, marks, gap, expected):
    text = f"""
        column = filled(f32, 128, 1.0 * core)
        asc.data_copy_pad(y[core:], column, asc.DataCopyExtParams(16, 4, 0, {gap}))  # a
    """
    assert races(marks, body(text, cores=4)) == expected


def test_blocks_of_different_waves_are_not_ordered(body, marks):
    run = body("if core % 99 == 0:\n    asc.data_copy(y, filled(f32, 64, 1.0 * core), 64)  # a", cores=100)
    assert marks(run) == [("race", "error", "a", "a")]


@pytest.mark.parametrize(
    ("barrier", "racy"), [("asc.pipe_barrier(asc.PipeID.PIPE_MTE3)", False), ("pass", True)]
)
def test_a_poll_orders_what_was_complete_before_its_store(body, marks, barrier, racy):
    """Core 2 hands to core 1, which passes word to core 0."""
    text = f"""
        t = filled(f32, 64, 1.0)
        seen = scratch(f32, 8)
        if core == 2:
            asc.data_copy(y[32:], t, 32)  # a
            {barrier}
        else:
            waiting = True
            while waiting:
                asc.data_copy(seen, y[8 * core + 8 :], 8)
                waiting = seen.get_value(0) == 0.0
            asc.data_copy(y[8 * core + 8 :], t, 8)
        asc.data_copy(y[8 * core :], t, 8 if core > 0 else 0)
        if core == 0:
            asc.data_copy(seen, y[32:], 8)  # b
    """
    run = body(text, cores=3)
    assert len(run.trace.handoffs)
    assert marks(run) == RACE * racy


@pytest.mark.parametrize(("again", "expected"), [("== 0.0", []), ("== 2.0", RACE), ("< 0.0", RACE)])
def test_a_read_that_never_had_to_spin_is_a_poll_only_if_it_would_wait(body, marks, again, expected):
    """All these loops leave the same trace."""
    text = f"""
        t = filled(f32, 64, 1.0)
        seen = scratch(f32, 8)
        if core == 0:
            asc.data_copy(y, t, 8)  # a
        else:
            asc.data_copy(y[8:], t, 8)
            waiting = True
            while waiting:
                asc.data_copy(seen, y, 8)  # b
                waiting = seen.get_value(0) {again}
    """
    run = body(text, cores=2)
    assert len(run.trace.handoffs) == (not expected)
    assert marks(run) == expected and run.outputs["y"][:16].all()


def test_two_cores_that_wait_for_each_other_on_different_lines(body, marks):
    text = """
        t, seen = filled(f32, 8, 1.0), scratch(f32, 8)
        asc.data_copy(y[8 * core :], t, 8)
        waiting = True
        while waiting and core == 0:
            asc.data_copy(seen, y[8:], 8)
            waiting = seen.get_value(0) == 0.0
        while waiting:
            asc.data_copy(seen, y, 8)
            waiting = seen.get_value(0) == 0.0
    """
    assert marks(body(text, cores=2)) == []


CLEAN = "asc.data_cache_clean_and_invalid(asc.CacheLine.{}, y[{}:])"
LINE, OTHER_LINE = (CLEAN.format("SINGLE_CACHE_LINE", at) for at in (3, 16))
ENTIRE = CLEAN.format("ENTIRE_DATA_CACHE", 16)


@pytest.mark.parametrize("writer", [0, 1])
@pytest.mark.parametrize(("clean", "stale"), [("pass", True), (OTHER_LINE, True), (LINE, False)])
def test_a_poll_must_invalidate_its_line(body, marks, writer, clean, stale):
    text = f"""
        if core == {writer}:
            asc.data_copy(y, filled(f32, 8, 1.0), 8)
        else:
            asc.data_copy(y[32:], filled(f32, 8, 1.0), 8)
            while y.get_value(0) == 0.0:  # a
                {clean}
    """
    assert races(marks, body(text, cores=2)) == [("race", "error", "a", "")] * stale


@pytest.mark.parametrize("writer", [0, 1])
@pytest.mark.parametrize(
    ("first", "clean", "stale"),
    [(8, "pass", True), (8, OTHER_LINE, True), (8, LINE, False), (8, ENTIRE, False), (16, "pass", False)],
)
def test_a_line_that_was_read_before_a_store_is_stale(body, marks, writer, first, clean, stale):
    text = f"""
        if core == {writer}:
            asc.data_copy(y, filled(f32, 8, 1.0), 8)  # a
        else:
            y.get_value({first})
        asc.sync_all()
        {clean}
        y.get_value(0)  # b
    """
    run = body(text, cores=2)
    assert races(marks, run) == RACE * stale
    assert not stale or "scalar cache" in run.findings.message[0]


def test_a_cores_own_copy_leaves_its_line_stale(body, marks):
    text = "y.get_value(0)\nemit(y, filled(f32, 8, 1.0), 8)\ny.get_value(0)  # b"
    assert [found[:3] for found in races(marks, body(text))] == [("race", "error", "b")]


def test_a_stale_line_that_is_written_back_undoes_a_store(body, marks):
    text = """
        if core == 0:
            asc.data_copy(y, filled(f32, 8, 1.0), 8)  # a
        else:
            y.get_value(8)
        asc.sync_all()
        if core == 1:
            y.set_value(9, 1.0)  # b
    """
    assert races(marks, body(text, cores=2)) == RACE


@pytest.mark.parametrize(("spacing", "expected"), [(1, [("race", "error", "a", "a")]), (16, [])])
def test_cores_lose_set_values_that_share_a_cache_line(body, marks, spacing, expected):
    run = body(f"y.set_value({spacing} * core, 1.0)  # a", cores=4)
    assert races(marks, run) == expected
    assert not expected or "one 64-byte line, y[0:16]" in run.findings.message[0]


@pytest.mark.parametrize(
    ("clean", "cleaned"),
    [("pass", False), (ENTIRE, True), (CLEAN.format("SINGLE_CACHE_LINE", "16 * core"), True), (LINE, False)],
)
def test_sync_all_does_not_write_the_scalar_cache_back(body, marks, clean, cleaned):
    text = f"""
        y.set_value(16 * core, 1.0)  # a
        {clean}
        asc.sync_all()
        y.get_value(16 - 16 * core)  # b
    """
    run = body(text, cores=2)
    assert marks(run) == RACE * (not cleaned)
    assert cleaned or "DataCacheCleanAndInvalid" in run.findings.message[0]


STORE, LOAD = "reg.store_aligned(t, {}, every)", "reg.load_aligned({}, t)"
BARRIER = "reg.local_mem_bar(reg.MemType.VEC_{}, reg.MemType.VEC_{})"


@pytest.mark.parametrize(
    ("first", "between", "second", "racy"),
    [
        (STORE.format("r"), "pass", LOAD.format("s"), True),
        (STORE.format("r"), "reg.local_mem_bar()", LOAD.format("s"), False),
        (STORE.format("r"), BARRIER.format("STORE", "LOAD"), LOAD.format("s"), False),
        (STORE.format("r"), BARRIER.format("LOAD", "STORE"), LOAD.format("s"), True),
        (STORE.format("r"), "pass", LOAD.format("r"), False),
        (STORE.format("r"), "pass", STORE.format("s"), True),
        (STORE.format("r"), BARRIER.format("STORE", "LOAD"), STORE.format("s"), True),
        (STORE.format("r"), BARRIER.format("STORE", "STORE"), STORE.format("s"), False),
        (STORE.format("r"), "reg.abs(r, s, every)", STORE.format("r"), False),
        (LOAD.format("r"), "pass", STORE.format("s"), True),
        (LOAD.format("r"), BARRIER.format("LOAD", "STORE"), STORE.format("s"), False),
        (LOAD.format("r"), "reg.abs(s, r, every)", STORE.format("s"), False),
    ],
)
def test_accesses_of_one_vector_function_need_a_barrier(body, marks, first, between, second, racy):
    text = f"""
        t = filled(f32, 64, 0.0)
        with reg.vector_function():
            r, s, every = reg.RegTensor(f32), reg.RegTensor(f32), reg.create_mask(f32)
            reg.duplicate(r, 1.0)
            reg.duplicate(s, 2.0)
            {first}  # a
            {between}
            {second}  # b
    """
    assert marks(body(text, chip="950pr")) == RACE * racy


def test_a_register_load_past_its_buffer_does_not_race_with_the_next(body, marks):
    text = """
        t, other = loaded(x, f32, 8), scratch(f32, 64)
        asc.data_copy(other, x, 64)
        with reg.vector_function():
            r = reg.RegTensor(f32)
            reg.load_aligned(r, t)
            reg.store_aligned(t, r, reg.create_mask(f32, reg.MaskPattern.VL8))
        emit(y, t, 8)
    """
    assert marks(body(text, chip="950pr", size=8)) == []


def test_more_races_than_the_first_attempt_has_room_for(body):
    run = body("t = scratch(f32, 8)\nfor _ in range(70_001):\n    asc.data_copy(t, x, 8)")
    assert run.findings["count"].tolist() == [70_000]


def test_a_deadlock_is_not_buried_in_races(body, marks):
    run = body("""
        t = scratch(f32, 64)
        asc.data_copy(t, x, 64)
        asc.set_flag(E.MTE2_MTE3, 0)  # a
        asc.wait_flag(E.MTE2_MTE3, 1)  # b
        asc.data_copy(y, t, 64)
    """)
    assert marks(run) == [("deadlock", "error", "b", ""), ("leftover", "warning", "a", "")]


def test_a_flag_set_twice(body, marks):
    text = "asc.set_flag(E.V_S, 2)  # a\nasc.set_flag(E.V_S, 2)  # b\n" + "asc.wait_flag(E.V_S, 2)\n" * 2
    assert marks(body(text)) == [("misuse", "warning", "b", "a")]


def test_a_literal_event_id_collides_with_a_queues(body, marks):
    run = body("""
        queue = asc.TQue(IN, 1)
        asc.TPipe().init_buffer(queue, 1, 256)
        queue.free_tensor(queue.alloc_tensor(f32))  # a
        asc.set_flag(E.V_MTE2, 0)  # b
        asc.wait_flag(E.V_MTE2, 0)
    """)
    assert ("misuse", "warning", "b", "a") in marks(run)
    assert "AllocEventID" in " ".join(run.findings.message)


def test_which_lines_the_checker_needs(body):
    run = body("""
        t = scratch(f32, 64)
        asc.data_copy(t, x, 64)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)  # needed
        asc.abs(t, t, 64)
        asc.pipe_barrier(asc.PipeID.PIPE_V)  # automatic
        asc.abs(t, t, 64)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)  # either
        asc.sync_all()  # or
        asc.data_copy(y, t, 64)
    """)
    sync = Synchronisation(run.trace)
    assert [len(sync.races_without(line)) for line in sync.lines] == [1, 0, 0, 0]
    (race,) = sync.races_without(*sync.lines[2:])
    assert "RAW from V to MTE3" in race.message
    np.testing.assert_array_equal(run.outputs["y"], np.arange(64))
