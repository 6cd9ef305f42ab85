"""CuPy and PyTorch arrays. Each test skips where its library or a GPU is missing."""

import kernelc
import numpy as np
import pytest


@pytest.mark.parametrize("device", ["cpu", "cuda:0"])
def test_strided_bf16_tensor(m, torch, device, request):
    if device != "cpu":
        request.getfixturevalue("gpu")
    x, out = torch.arange(6, dtype=torch.bfloat16, device=device), torch.zeros(3, device=device)
    m.widen(x[1::2], out)
    assert out.tolist() == [1, 3, 5]


def test_launch_is_captured_on_the_current_torch_stream(m, torch, gpu):
    x, graph = torch.ones(3, device="cuda:0"), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        m.saxpy(1, x, x, x)
    graph.replay()
    graph.replay()
    assert x.tolist() == [4, 4, 4]


def test_fault_on_a_cupy_stream_that_was_dropped(m, cupy):
    with cupy.cuda.Stream(non_blocking=True):
        m.pick(cupy.zeros(4, "f4"), 9, cupy.zeros((), "f4"))
    with pytest.raises(kernelc.Fault, match="index 9"):
        kernelc.sync()


def test_mixed_devices_are_refused(m, cupy):
    x = cupy.ones(3, "f4")
    with pytest.raises(kernelc.Error, match="'y' is on cpu, but 'x' is on cuda:0"):
        m.saxpy(1, x, np.ones(3, "f4"), x)


def test_each_device_has_its_own_globals(m, gpu):
    m.write_global("hits", 0)
    m.write_global("hits", 7, "cuda:0")
    m.hit(4, device="cuda:0")
    assert m.read_global("hits", "cuda:0").tolist() == [8] * 4 and m.read_global("hits").tolist() == [0] * 4
