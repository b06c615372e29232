import numpy as np
import pytest

import npuscope


def test_a_queue_kernel_has_a_tile_for_each_round(launch):
    tiles = launch("scale", tiles=5, cores=3).tiles
    assert tiles[["core", "tile"]].to_numpy().tolist() == [[c, t] for c in range(3) for t in range(5)]
    assert (tiles[["bytes_in", "bytes_out", "vector_repeats"]] == [256, 256, 1]).all(axis=None)


def test_a_prefetched_load_belongs_with_its_own_compute_and_store(launch):
    tiles = launch("prefetching", tiles=6).tiles
    elements = [8, 16, 24, 32, 40, 48]
    assert tiles["active_lanes"].tolist() == elements
    assert tiles["bytes_in"].tolist() == tiles["bytes_out"].tolist() == [4 * n for n in elements]


def test_a_fill_before_the_first_read_belongs_to_the_tile_that_comes_next(launch):
    # No load opens a tile before the last fill, which therefore stays with the tile before.
    assert launch("clearing", tiles=5).tiles["active_lanes"].tolist() == [9, 17, 25, 34, 40]


def test_a_kernel_that_only_loads(launch):
    assert launch("load_only").tiles["bytes_in"].tolist() == [256] * 5


def test_a_kernel_that_only_stores_keeps_each_fill_with_its_stores(launch):
    tiles = launch("store_only").tiles
    assert tiles["bytes_out"].tolist() == [512] * 5
    assert tiles["active_lanes"].tolist() == [8, 16, 24, 32, 40]


def test_copies_that_fill_one_buffer_are_one_tile(launch):
    tiles = launch("row_by_row").tiles
    assert tiles["bytes_in"].tolist() == [32 + 256, 256, 256, 256, 256]
    assert tiles["bytes_out"].tolist() == [256] * 5


def test_an_idle_core_has_no_tile(launch):
    run = launch("first_core_only", cores=3)
    assert run.cores["tiles"].tolist() == [5, 0, 0]
    assert set(run.instructions.query("core > 0")["tile"]) == {-1}
    assert launch("nothing", cores=2).tiles.empty


def test_the_wait_for_a_free_buffer_belongs_to_the_tile_that_needs_it(launch):
    rows = launch("scale").instructions
    waits = rows[(rows["op"] == "WaitFlag") & (rows["pipe"] == "mte2")]
    loads = rows[(rows["bytes_in"] > 0)]
    following = loads["tile"].reindex(rows.index).bfill().dropna()
    waits = waits[waits.index.isin(following.index)]
    assert len(waits) >= 3
    assert waits["tile"].tolist() == following[waits.index].tolist()


@pytest.mark.parametrize("seed", range(8))
def test_add_has_the_tiles_of_its_host_tiling(seed):
    random = np.random.default_rng(seed)
    length, tile = int(random.integers(1, 20_000)), 8 * int(random.integers(1, 200))
    run = npuscope.profile("add", shape=(length,), tile=tile, cores=3, buffers=1 + seed % 2)
    per_core = run.cores["bytes_out"] // 4
    assert per_core.sum() == length
    expected = [min(tile, share - at) for share in per_core for at in range(0, share, tile)]
    assert (run.tiles["bytes_out"] // 4).tolist() == expected
    assert (run.tiles["bytes_in"] // 8).tolist() == run.tiles["active_lanes"].tolist() == expected


def test_hans_has_a_tile_for_every_4096_elements(small_run):
    run = small_run("hans")
    assert run.cores["tiles"].tolist() == [8, 8, 9]
    top_bytes = run.inputs["x"][:32768].view(np.uint16).reshape(8, 4096) >> 8
    compares = run.instructions.query("core == 0 and op == 'CompareScalar'").groupby("tile").size()
    assert compares.tolist() == (top_bytes.max(axis=1) + 1).tolist()


def test_ones_like_has_upstreams_tiles_although_two_lines_store_them(small_run):
    run = small_run("ones_like")
    tiling = run.tiling
    expected = [tiling["formerTileNum"]] * tiling["formerNum"] + [tiling["tailTileNum"]] * tiling["tailNum"]
    assert run.cores["tiles"].tolist() == expected


def test_tiles_of_the_950_operators(small_run):
    run = small_run("adjacent_difference")
    assert len(run.tiles) == -(-(9001 - 1) // (run.tiling["tilingNum"] - 1))
    assert (run.instructions.query("op == 'VectorFunction'").groupby(["core", "tile"]).size() == 1).all()
    run = small_run("reduce_var_empty")
    assert len(run.tiles) == run.tiling["reduceOpTiling"]["factorATotalCnt"]


def test_rows_of_a_tile(launch):
    run = launch("prefetching", tiles=4, cores=2)
    expected = run.instructions.query("core == 1 and tile == 2").index
    assert run.tile_map.rows(run.trace, 1, 2).tolist() == expected.tolist()
