from npuscope.machine.allocator import Allocator


def test_a_tensor_declared_in_a_loop_stops_for_the_allocator_only_when_it_is_new(kernel, monkeypatch):
    served, serve = [], Allocator.serve
    monkeypatch.setattr(Allocator, "serve", lambda *given: served.append(given) or serve(*given))
    body = """
    pipe, buffer = asc.TPipe(), asc.TBuf(asc.TPosition.VECCALC)
    for stage in range(2):
        pipe.init_buffer(buffer, 32)
        for i in range(100):
            tile = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 1024 + i % 2 * 256, 64)
            asc.duplicate(tile, 1.0, 64)
        pipe.reset()
    """
    trace = kernel(body).launch().trace
    assert len(served) < 20
    # A reset ends the tensors, so each stage has its own.
    assert sorted(trace.buffers["address"]) == [0, 0, 1024, 1024, 1280, 1280]
    assert set(trace.forms["dst"][trace.forms["dst"] > 0]) == {1024, 1280}
