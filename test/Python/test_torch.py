"""`kernelc.torch.function`. All but the first test skip without PyTorch, and those for a GPU without one."""

import subprocess
import sys

import kernelc
import numpy as np
import pytest


def test_importing_the_package_does_not_import_pytorch():
    code = "import sys, kernelc; assert 'torch' not in sys.modules and not hasattr(kernelc, 'jax')"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.fixture
def a(library_of):
    return kernelc.load(library_of("autograd"))


@pytest.fixture(params=["cpu", "cuda:0"])
def tensor(torch, g, request):
    """Makes a leaf of f64 that requires grad, unless told otherwise."""
    try:
        g.load(request.param)
    except kernelc.Error as error:
        pytest.skip(str(error))

    def tensor(values, dtype=torch.float64, grad=True):
        return torch.tensor(values, dtype=dtype, device=request.param, requires_grad=grad and dtype.is_floating_point)

    return tensor


@pytest.fixture
def gradcheck(torch):
    # Atomic adds come in any order.
    return lambda function, *inputs: torch.autograd.gradcheck(function, inputs, nondet_tol=1e-12)


def test_returns_the_mut_tensor_changed_in_place(g, tensor):
    x, y = tensor([1, 2]), tensor([0, 0], grad=False)
    assert kernelc.torch.function(g.scale)(3.0, x=x, y=y) is y and y.tolist() == [3, 6]
    seed = tensor([1, 10], grad=False)
    y.backward(seed)
    assert x.grad.tolist() == [3, 30] and seed.tolist() == [1, 10]


@pytest.mark.parametrize(
    "name, count", [("scale", 2), ("multiply", 3), ("advance", 2), ("gather", 2), ("square", 1), ("through", 3)]
)
def test_gradients_by_inputs_and_by_the_old_values_of_results(g, tensor, gradcheck, name, count):
    f = kernelc.torch.function(g[name])
    inputs = [tensor(values) for values in np.random.default_rng(0).normal(size=(count, 5)).tolist()]
    if name == "scale":
        inputs.insert(0, tensor(1.5))
    assert gradcheck(lambda *inputs: f(*(item.clone() for item in inputs)), *inputs)


def test_a_matrix_value_and_several_results(torch, a, tensor, gradcheck):
    project, count = kernelc.torch.function(a.project), tensor(0, torch.int32)

    def f(m, p):
        return project(m, p.T, p.new_zeros(3, 2), p.new_zeros(()), count.clone())

    m, p = tensor([[1, 2], [3, 4]]), tensor([[1, 2, 3], [4, 5, 6]])
    assert gradcheck(f, m, p) and f(m, p)[2].item() == 3
    on_the_host = m.detach().cpu().float().requires_grad_()
    f(on_the_host, p)[0].sum().backward()
    assert on_the_host.grad.tolist() == [[6, 15], [6, 15]]


def test_results_may_be_views(g, tensor, gradcheck):
    gather, through = kernelc.torch.function(g.gather), kernelc.torch.function(g.through)

    def f(x, start):
        rows = start.clone()
        gather(x, rows[:, 0])
        through(x, rows[:, 0], rows[:, 1])
        return rows

    assert gradcheck(f, tensor([1, 2, 3]), tensor([[1, 2], [3, 4], [5, 6]]))
    x, rows = tensor([1, 2]), tensor([[0, 0], [0, 0]], grad=False)
    with pytest.raises(kernelc.Error, match="overlaps"):
        through(x, rows[0], rows[0])
    through(x.detach(), rows[0], rows[1])
    assert rows.tolist() == [[2, 4], [4, 16]]


def test_updates_in_place_chain(g, tensor, gradcheck):
    square = kernelc.torch.function(g.square)
    assert gradcheck(lambda x: square(square(x.clone())).sin_(), tensor([0.5, 1.1]))


def test_one_tensor_twice_and_broadcast(g, tensor, gradcheck):
    multiply = kernelc.torch.function(g.multiply)
    assert gradcheck(lambda x: multiply(x.expand(3), x.expand(3), x.new_zeros(3)), tensor([1.5]))


def test_half_floats(torch, a, tensor):
    factor, x = tensor(2, torch.float32), tensor([1, 3], torch.bfloat16)
    kernelc.torch.function(a.half_square)(factor, x, tensor([0, 0], torch.float16, grad=False)).sum().backward()
    assert x.grad.dtype == torch.bfloat16 and x.grad.tolist() == [4, 12] and factor.grad.item() == 10


def test_a_replay_does_not_change_the_results(torch, a, tensor):
    x = tensor(0)
    y, mark = kernelc.torch.function(a.replayed)(x, tensor(0, grad=False), tensor(0, torch.int32))
    y.backward()
    assert x.grad.item() == 2 and mark.item() == 1


def test_an_input_that_was_overwritten_is_refused(torch, g, tensor):
    advance, u = kernelc.torch.function(g.advance), tensor([1, 2]).clone()
    v = advance(u, torch.zeros_like(u))
    with torch.no_grad():
        advance(v, u)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        v.sum().backward()


def test_a_leaf_may_be_updated_only_without_grad(torch, g, tensor):
    square, x = kernelc.torch.function(g.square), tensor([2, 3])
    for leaf in (x, x[:1]):
        with pytest.raises(kernelc.Error, match="'x' is mut, but it is a leaf"):
            square(leaf)
    with torch.no_grad():
        square(x)
    assert x.tolist() == [4, 9] and x.is_leaf and x.requires_grad


def test_no_gradient_is_dropped(torch, g, a, tensor):
    listed, x = kernelc.torch.function(g.listed), tensor([1, 2])
    with pytest.raises(kernelc.Error, match="'w' requires grad, but the kernel's @grad does not list it"):
        listed(x, x, x.new_zeros(2), x.new_zeros(2))
    y, extra = listed(x, x.detach(), x.new_zeros(2), x.new_zeros(2))
    with pytest.raises(kernelc.Error, match="passes through 'extra'"):
        extra.sum().backward(retain_graph=True)
    (slope,) = torch.autograd.grad((y * y).sum(), x, create_graph=True)
    assert slope.tolist() == [2, 16]
    with pytest.raises(RuntimeError, match="differentiate twice"):
        slope.sum().backward()
    with pytest.raises(kernelc.Error, match="'m' holds a tensor that requires grad"):
        kernelc.torch.function(a.project)([x, x], x[None], x.new_zeros(1, 2), x.new_zeros(()), tensor(0, torch.int32))
    with pytest.raises(kernelc.Error, match="opaque has no @grad"):
        kernelc.torch.function(g.opaque)


def test_other_libraries_are_refused(torch, g):
    with pytest.raises(kernelc.Error, match="'x' must be a tensor, not ndarray"):
        kernelc.torch.function(g.square)(np.ones(2))
