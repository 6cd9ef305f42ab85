"""Launches in CUDA graphs, on the application's own streams, and from several threads."""

import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import kernelc
import numpy as np
import pytest

THREADS = 4


def in_threads(work):
    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(work, range(THREADS)))


def own_stream(on):
    if on.device == "cpu":
        return nullcontext()
    stream = on.library.cuda.Stream()
    return on.library.cuda.stream(stream) if on.library.__name__ == "torch" else stream


def test_threads_launch_at_once_on_shared_and_own_streams(g, on):
    def work(number):
        with own_stream(on) if number % 2 else nullcontext():
            x, total, dx = on.put(np.full(100_000, number)), on.zeros(()), on.zeros(100_000)
            for _ in range(20):
                g.loss.vjp(x, total, adj_u=dx, adj_total=on.put(1))
            return on.get(total), set(on.get(dx))

    assert in_threads(work) == [(2_000_000 * number**2, {40 * number}) for number in range(THREADS)]


def test_threads_race_to_the_first_launch_of_a_module(library, on, tmp_path):
    for file in (library, library.with_name("libkernelc_rt.so")):
        shutil.copy(file, tmp_path)
    module, start = kernelc.load(tmp_path / library.name), threading.Barrier(THREADS, timeout=60)

    def work(number):
        x = on.put([number], "f4")
        start.wait()
        module.saxpy(2, x, x, x)
        return on.get(x)

    assert in_threads(work) == [[3 * number] for number in range(THREADS)]


def test_each_thread_gets_its_own_error(m):
    def work(number):
        x = np.zeros(number + 10, "f4")
        for _ in range(200):
            with pytest.raises(kernelc.Error, match=f"n is {number + 10} "):
                m.saxpy(1, x, x[:1], x)

    in_threads(work)


def test_launches_keep_their_order_on_a_stream_that_does_not_block(m, cupy):
    with cupy.cuda.Stream(non_blocking=True):
        x = cupy.zeros(1 << 24, "f4")
        for _ in range(10):
            x += 1
            m.saxpy(1, x, x, x)
        assert float(x.min()) == float(x.max()) == 2046


def capture(cupy, stream, launches):
    with stream:
        stream.begin_capture()
        launches()
        return stream.end_capture()


def test_a_graph_holds_launches_with_the_values_that_they_had(m, cupy):
    stream, x, y = cupy.cuda.Stream(), cupy.ones(1000, "f4"), cupy.zeros(1000, "f4")

    def launches():
        kernelc.zero(y)
        m.saxpy(2, x, y, y)
        m.saxpy(1, x[::-1], y, x[::-1])

    graph = capture(cupy, stream, launches)
    assert set(x.tolist()) == {1}
    for _ in range(3):
        graph.launch(stream)
    stream.synchronize()
    assert set(x.tolist()) == {27}


def test_a_graph_reports_a_fault_on_each_run(m, cupy):
    stream, x, out = cupy.cuda.Stream(), cupy.zeros(4, "f4"), cupy.zeros((), "f4")
    graph = capture(cupy, stream, lambda: m.pick(x, 9, out))
    kernelc.sync()
    for _ in range(2):
        graph.launch(stream)
        with pytest.raises(kernelc.Fault, match="index 9"):
            kernelc.sync()


def test_a_graph_holds_a_forward_and_a_backward_pass(g, gpu, torch):
    square, graph = kernelc.torch.function(g.square), torch.cuda.CUDAGraph()
    g.load("cuda:0")
    x = torch.ones(3, dtype=torch.float64, device="cuda:0", requires_grad=True)
    with torch.cuda.graph(graph):
        y = square(x.clone())
        (slope,) = torch.autograd.grad(y, x, torch.ones_like(y))
    with torch.no_grad():
        x.fill_(3)
    graph.replay()
    assert y.tolist() == [9] * 3 and slope.tolist() == [6] * 3
