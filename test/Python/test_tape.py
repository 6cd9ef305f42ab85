"""`kernelc.Tape`."""

import random
import threading
import weakref

import kernelc
import numpy as np
import pytest


def gradient(tape, on, total, array):
    result = on.zeros(tuple(array.shape))
    tape.backward([(total, on.put(1)), (array, result)])
    return on.get(result)


def random_steps(g, seed, length):
    """Each step is a function and its arguments, which are slices of one array."""
    choose = random.Random(seed)

    def piece(size):
        stride = choose.choice([1, 1, 2, 3])
        start = choose.randrange(length - stride * (size - 1))
        return slice(start, start + stride * (size - 1) + 1, stride)

    steps = []
    while len(steps) < 14:
        function, count = choose.choice(
            [(g.advance, 2), (g.gather, 2), (g.multiply, 3), (g.square, 1), (kernelc.copy, 2), (kernelc.zero, 1)]
        )
        size = choose.randint(1, 6)
        *inputs, output = [piece(size) for _ in range(count)]
        read = {index for part in inputs for index in range(length)[part]}
        if function is kernelc.copy or read.isdisjoint(range(length)[output]):
            steps.append((function, [*inputs, output]))
    return steps


@pytest.mark.parametrize("seed", range(25))
def test_random_steps_on_slices_agree_with_finite_differences(g, on, seed):
    start, weights = np.random.default_rng(seed).uniform(-1, 1, (2, 20))
    steps = random_steps(g, seed, len(start))

    def run(state):
        for function, parts in steps:
            function(*(state[part] for part in parts))
        return state

    expected = [(run(start + step) - run(start - step)) @ weights / 2e-6 for step in 1e-6 * np.eye(len(start))]
    with kernelc.Tape() as tape:
        state = run(on.put(start))
    last = on.get(state)
    for _ in range(2):
        result = on.put(weights)
        tape.backward([(state, result)])
        assert on.get(result) == pytest.approx(expected, rel=1e-5, abs=1e-7)
        assert on.get(state) == last


def test_transposes_and_reshapes_share_a_gradient(g, on):
    x, total = on.put([[1, 2], [3, 4]]), on.zeros(())
    with kernelc.Tape() as tape:
        g.loss(x.T[0], total)
        g.loss(x.reshape(4), total)
    assert gradient(tape, on, total, x) == [[4, 4], [12, 8]]
    assert gradient(tape, on, total, x.T) == [[4, 12], [4, 8]]


def test_reversed_and_broadcast_views(g):
    x, y, total, dx = np.array([1.0, 2, 3]), np.zeros((2, 3)), np.zeros(()), np.zeros(3)
    with kernelc.Tape() as tape:
        kernelc.copy(y, np.broadcast_to(x[::-1], (2, 3)))
        g.loss(y.reshape(6)[:5], total)
    tape.backward([(total, np.ones(())), (x, dx)])
    assert dx.tolist() == [2, 8, 12]


def test_seeds_of_a_shared_element_add_up(g, on):
    x, y = on.put([1, 2]), on.zeros(2)
    with kernelc.Tape() as tape:
        g.scale(3.0, x, y)
    dx = on.put([100, 100])
    tape.backward([(y, on.put([1, 1])), (y[1:], on.put([10])), (x, dx)])
    assert on.get(dx) == [103, 133]


def test_half_floats_have_single_gradients(g, on):
    x, y, halves, copied = on.put([1, 3]), on.zeros(2), on.zeros(4, "f2"), on.zeros(2, "f2")
    with kernelc.Tape() as tape:
        g.narrow(x, halves[1::2])
        kernelc.copy(copied, halves[1::2])
        g.widen_square(copied, y)
    dx, dhalves = on.zeros(2), on.put([5, 0, 5, 1], "f4")
    tape.backward([(y, on.put([1, 100_001])), (x, dx), (halves, dhalves)])
    assert on.get(dx) == [2, 600_007] and on.get(dhalves) == [5, 0, 5, 0]
    with pytest.raises(kernelc.Error, match="gradient of half floats is f32"):
        tape.backward([(halves, on.zeros(4, "f2"))])


def test_copies_of_structs(g, on):
    host = np.array([(7, 2, (0, 3))], g.dtype("Body"))
    bodies = on.put(host.view("u1").reshape(1, -1), "u1")
    copied, result, total = on.zeros(tuple(bodies.shape), "u1"), on.zeros(tuple(bodies.shape), "u1"), on.zeros(())
    with kernelc.Tape() as tape:
        kernelc.copy(copied, bodies)
        g.energy(copied, total)
        g.energy(bodies, total)
    tape.backward([(total, on.put(1)), (bodies, result)])
    (body,) = np.array(on.get(result), "u1").reshape(-1).view(host.dtype)
    assert (body["id"], body["mass"], body["pull"].tolist()) == (0, 6, [0, 4])


def test_indices_and_globals_are_saved_too(g, on):
    x, y, z, total, order = on.put([1, 2, 3]), on.zeros(3), on.zeros(3), on.zeros(()), on.zeros(3, "i4")
    g.set_gain(2.0, device=on.device)
    with kernelc.Tape() as tape:
        g.rotate_order(x, order)
        g.pick(x, order[:2], y[:2])
        g.amplify(y, z)
        kernelc.zero(order)
        g.set_gain(5.0, device=on.device)
        g.loss(z, total)
        g.amplify(y, z)
        g.write_global("gain", 7.0, on.device)
        g.loss(z, total)
    assert gradient(tape, on, total, x) == [0, 116, 174]
    assert g.read_global("gain", on.device) == 7 and on.get(order) == [0, 0, 0]


def test_kernels_off_the_gradients_path_need_no_derivative(g, on):
    x, w, y, total = on.put([1, 2]), on.zeros(2), on.zeros(2), on.zeros(())
    with kernelc.Tape() as tape:
        g.opaque(on.put([1, 1]), w)
        g.opaque(x, y)
        g.scale(2.0, y, y)
        kernelc.zero(y)
        g.multiply(x, w, y)
        g.loss(y, total)
        g.opaque(x, w)
    assert gradient(tape, on, total, x) == [8, 16]


def test_unlisted_inputs_are_constants(g, on):
    x, y, total = on.put([1, 2]), on.zeros(2), on.zeros(())
    with kernelc.Tape() as tape:
        g.listed(x, x, y, on.zeros(2))
        g.loss(y, total)
    assert gradient(tape, on, total, x) == [2, 16]


REFUSED = {
    "'v' of opaque, which has no @grad": lambda g, x, y: g.opaque(x, y),
    "'v' of opaque": lambda g, x, y: (g.scale(2.0, x, y), g.opaque(np.ones(1), y[:1])),
    "'extra' of listed, whose @grad does not list it": lambda g, x, y: g.listed(x, x, np.zeros(2), y),
    "'y' overlaps 'x'": lambda g, x, y: (g.scale(2.0, x, y), g.scale(2.0, y, y)),
    "poke writes through a pointer view": lambda g, x, y: g.poke(y.ctypes.data),
    "which is itself a derivative": lambda g, x, y: g.scale.jvp(2.0, x, y),
    "where the floats are": lambda g, x, y: kernelc.copy(y.view("i4"), x.view("i4")),
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_gradient_that_would_be_wrong_is_refused_and_changes_nothing(g, message):
    x, y, total, seed, dx = np.array([1.0, 2]), np.zeros(2), np.zeros(()), np.ones(()), np.full(2, 9.0)
    with kernelc.Tape() as tape:
        REFUSED[message](g, x, y)
        g.loss(y, total)
        kernelc.zero(y)
    with pytest.raises(kernelc.Error, match=message):
        tape.backward([(total, seed), (x, dx)])
    assert seed == 1 and dx.tolist() == [9, 9] and y.tolist() == [0, 0]


def test_wrong_pairs_are_refused(g):
    x, y, d = np.ones(2), np.zeros(2), np.ones(2)
    with kernelc.Tape() as tape:
        g.scale(2.0, x, y)
    for message, pairs in [
        ("must be a pair", (y, d)),
        ("has extent 1 on axis 0", [(y, d[:1])]),
        ("has f32 elements", [(y, np.ones(2, "f4"))]),
        ("have no gradient", [(np.ones(2, "i4"), np.ones(2, "i4"))]),
        (r"'gradients\[1\].gradient' overlaps", [(y, d), (x, d)]),
        ("is read-only", [(y, np.broadcast_to(1.0, 2))]),
    ]:
        with pytest.raises(kernelc.Error, match=message):
            tape.backward(pairs)


def test_a_refused_launch_is_not_recorded(g):
    x, total, dx = np.ones(2), np.zeros(()), np.zeros(2)
    with kernelc.Tape() as tape:
        with pytest.raises(kernelc.Error, match="scale: 'y' has extent 1"):
            g.scale(2.0, x, x[:1])
        g.loss(x, total)
    tape.backward([(total, np.ones(())), (x, dx)])
    assert dx.tolist() == [2, 2]


def test_custom_steps(g, on):
    x, y, total, counts = on.put([1, 2]), on.zeros(2), on.zeros(()), on.put([3, 3], "i4")

    def forward():
        y[...] = x * x * x

    def backward(of_inputs, of_outputs):
        assert of_inputs[1] is None
        of_inputs[0] += counts * x * x * of_outputs[0]
        of_outputs[0][...] = 0

    with kernelc.Tape() as tape:
        tape.custom(forward, backward, inputs=[x, counts], outputs=[y])
        kernelc.zero(x)
        g.loss(y, total)
        tape.custom(forward, backward, inputs=[x, counts], outputs=[y])
    assert gradient(tape, on, total, x) == [6, 192] and on.get(y) == [0, 0]


def test_an_exception_in_a_custom_step_comes_through(g):
    x, y, seed = np.ones(1), np.zeros(1), np.ones(1)
    with kernelc.Tape() as tape:
        tape.custom(lambda: g.opaque(x, y), lambda *_: 1 / 0, inputs=[x], outputs=[y])
        kernelc.zero(x)
    with pytest.raises(ZeroDivisionError):
        tape.backward([(y, seed)])
    assert (x, y, seed) == (0, 2, 1)


@pytest.mark.parametrize("early", [True, False])
def test_checking_finds_a_write_that_was_not_recorded(g, on, monkeypatch, early):
    monkeypatch.setenv("KERNELC_CHECK_TAPE", "1")
    x, y, total = on.put([1, 2]), on.zeros(2), on.zeros(())
    with kernelc.Tape() as tape:
        g.scale(2.0, x, y)
        g.square(y[1:])
        g.loss(y, total)
    assert gradient(tape, on, total, x) == [8, 512]
    y[0] = 5
    if early:
        with tape:
            kernelc.zero(y)
    with pytest.raises(kernelc.Error, match="scale had as 'y' was changed"):
        gradient(tape, on, total, x)


def test_arrays_live_until_the_tape_is_reset(g, on):
    x, total, tape = on.put([1, 2]), on.zeros(()), kernelc.Tape()
    for factor in (1, 3):
        with tape:
            y = on.zeros(2)
            g.scale(factor, x, y)
            g.loss(y, total)
        alive = weakref.ref(y)
        del y
        assert alive() is not None and gradient(tape, on, total, x) == [2 * factor**2, 4 * factor**2]
        tape.reset()
        assert alive() is None


def test_only_this_threads_launches_are_recorded(g):
    x, y, total, dx = np.ones(2), np.zeros(2), np.zeros(()), np.zeros(2)
    with kernelc.Tape() as tape:
        thread = threading.Thread(target=g.opaque, args=(x, y))
        thread.start()
        thread.join()
        g.loss(y, total)
        with pytest.raises(kernelc.Error, match="already recording"), kernelc.Tape():
            pass
    tape.backward([(total, np.ones(())), (x, dx)])
    assert total == 8 and dx.tolist() == [0, 0]


def test_faults_of_recorded_launches_are_reported(g):
    with kernelc.Tape():
        g.pick(np.ones(2), np.array([2], "i4"), np.zeros(1))
    with pytest.raises(kernelc.Fault, match="index 2"):
        kernelc.sync()


def test_a_tape_has_one_device(g, on):
    if on.device == "cpu":
        pytest.skip("needs a GPU")
    with kernelc.Tape():
        kernelc.zero(on.zeros(1))
        with pytest.raises(kernelc.Error, match="is on cpu, but the tape is on cuda:0"):
            kernelc.zero(np.zeros(1))
