"""Textures and surfaces: every format, filter and address mode, wild coordinates, derivatives and the tape."""

import kernelc
import numpy as np
import pytest
from build_modules import COMPILER, BuildError, build
from device import ON_GPU, to_device, to_host
from numpy.testing import assert_allclose, assert_array_equal
from texture_model import as_floats, sample, types_in

SHAPES = [(1,), (7,), (1, 1), (5, 9), (1, 2, 1), (3, 5, 6)]
COUNT = 101
HUGE = [3e9, -3e9, 1e19, -1e19, 1e30, -1e30]
ROUNDED_WEIGHTS = 2 / 256  # For each axis, of texels from -1 to 1.


@pytest.fixture
def random():
    return np.random.default_rng(0)


def texture(values, channels=1):
    return kernelc.Texture(to_device(values), channels)


def texels_of(texture):
    values = np.zeros(texture.shape, texture.dtype)
    texture.copy_to(values)
    return values


def random_texels(random, shape, dtype="f4", channels=1):
    shape = (*shape, channels) if channels > 1 else shape
    if np.dtype(dtype).kind == "f":
        return random.uniform(-1, 1, shape).astype(dtype)
    limits = np.iinfo(dtype)
    values = random.integers(limits.min, limits.max, shape, dtype, endpoint=True)
    values.flat[:2] = limits.min, limits.max
    return values


def random_points(random, shape, count=COUNT):
    """Half are far past the edges. All are clear of the texels' centres and sides, where the functions have kinks."""
    size = np.array(shape[::-1])
    cells = np.floor(random.uniform(-3, 4, (count, len(size))) * size)
    cells[::2] %= size
    return cells + random.choice([0, 0.5], cells.shape) + random.uniform(0.05, 0.45, cells.shape)


# Samples


def sample_all(m, random, shape, points):
    """Samples the 12 textures of one rank at these points, in texels. Yields each type, its texels and its results."""
    name = f"sample_{len(shape)}d"
    types = types_in(m.source, name)
    texels = [random_texels(random, shape, each.dtype, each.channels) for each in types]
    at = np.array([points / (shape[::-1] if "normalized" in each.options else 1) for each in types], "f4")
    out = np.zeros((12, len(points), 4), "f4")
    textures = [texture(values, each.channels) for values, each in zip(texels, types, strict=True)]
    m[name](*textures, at[..., 0] if len(shape) == 1 else at, out)
    for each, values, coordinates, results in zip(types, texels, at, out, strict=True):
        yield each, values, coordinates, results[:, : each.channels]


def assert_sampled(type, texels, at, results):
    tolerance = at.shape[1] * ROUNDED_WEIGHTS if ON_GPU and type.rounds_weights_on_gpu else 2e-5
    assert_allclose(results, sample(texels, at, *type.options), 0, tolerance, err_msg=str(type))


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_samples(m, random, shape):
    for case in sample_all(m, random, shape, random_points(random, shape)):
        assert_sampled(*case)


@pytest.mark.parametrize("shape", [(4,), (2, 8), (4, 1, 2)], ids=str)
def test_samples_at_centres_and_sides(once, random, shape):
    for case in sample_all(once, random, shape, random.integers(-40, 40, (COUNT, len(shape))) / 2):
        assert_sampled(*case)


@pytest.mark.parametrize("shape", [(8,), (2, 4), (4, 2, 8)], ids=str)
def test_samples_far_away(once, random, shape):
    points = random.integers(-(2**22), 2**22, (COUNT, len(shape))) / 4
    for type, *case in sample_all(once, random, shape, points):
        if not (ON_GPU and type.rounds_weights_on_gpu):
            assert_sampled(type, *case)


def test_normalized_coordinates_repeat_past_the_farthest_texel(once, random):
    points = (random.integers(-4000, 4000, (COUNT, 1)) + 0.25) * 32768
    for type, *case in sample_all(once, random, (32768,), points):
        if "normalized" in type.options and type.options & {"wrap", "mirror"}:
            assert_sampled(type, *case)


@pytest.mark.parametrize("shape", SHAPES[1::2], ids=str)
def test_huge_coordinates_clamp_or_give_the_border(m, random, shape):
    points = random_points(random, shape)
    points[np.arange(COUNT), random.integers(0, len(shape), COUNT)] = random.choice([*HUGE, np.inf, -np.inf], COUNT)
    for type, texels, at, results in sample_all(m, random, shape, points):
        if not type.options & {"wrap", "mirror"}:
            assert_sampled(type, texels, at.clip(-1e6, 1e6), results)


@pytest.mark.parametrize("shape", SHAPES[1::2], ids=str)
def test_wild_coordinates_stay_inside_and_disturb_no_other_sample(m, random, shape):
    points, wild = random_points(random, shape), np.arange(0, COUNT, 3)
    points[wild, wild % len(shape)] = np.resize([np.nan, np.inf, -np.inf, 3e38, *HUGE, np.nan], len(wild))
    for type, texels, at, results in sample_all(m, random, shape, points):
        assert_sampled(type, texels, np.delete(at, wild, 0), np.delete(results, wild, 0))
        assert not (abs(results) > abs(as_floats(texels)).max() + 1e-3).any(), type


def test_textures_pass_through_functions(m, random):
    line, at = random_texels(random, (7,)), random_points(random, (7,))[:, 0].astype("f4")
    for kernel in m.call, m.call_by_tiles:
        out = texture(np.zeros_like(at))
        kernel(texture(line), at, out)
        assert_allclose(texels_of(out), sample(line, at + 7, "mirror")[:, 0], 0, 2e-5)


# Texels


@pytest.mark.parametrize("shape", [(1,), (37,), (3, 37), (1, 1, 1), (3, 2, 37)], ids=str)
def test_texels_keep_their_stored_values(once, random, shape):
    name = f"subtract_{len(shape)}d"
    types = [each for each in types_in(once.source, name) for _ in ("texture", "surface")]
    values = [random_texels(random, shape, each.dtype, each.channels) for each in types]
    objects = [texture(texels, each.channels) for texels, each in zip(values, types, strict=True)]
    once[name](*objects)
    for source, old, surface in zip(values[::2], values[1::2], objects[1::2], strict=True):
        assert_array_equal(texels_of(surface), np.flip(source, len(shape) - 1) - old)


def test_writes_outside_are_dropped(m):
    outside = [-1, 4, 2**30, 2**31, 2**32, 2**32 + 1, -(2**32), -(2**63)]
    at = np.array([(3, 2), *((x, 1) for x in outside), *((1, y) for y in [3, *outside]), (0, 1)])
    image = texture(np.zeros((3, 4), "i4"))
    m.scatter(at, image)
    assert texels_of(image).tolist() == [[0, 0, 0, 0], [len(at), 0, 0, 0], [0, 0, 0, 1]]


@pytest.mark.parametrize(
    "at, access, message",
    [
        ((5, 0), "image[at[i].y, at[i].x];", "'image'"),
        ((0, -1), "image[at[i].y, at[i].x];", "index -1"),
        ((4, 0), "canvas[at", "'canvas'"),
    ],
)
def test_indices_are_checked(m, at, access, message):
    image, canvas = texture(np.zeros((3, 5), "u1")), texture(np.zeros((3, 4), "u1"))
    with m.faulting(access, message):
        m.look_up(np.array([at], "i4"), image, canvas, np.zeros(1, "u1"))
    assert not texels_of(canvas).any()


def test_channels_are_written_alone(once, random):
    """Three grid points write to each colour."""
    colours, pairs = texture(np.full((3, 37, 4), 9, "u1"), 4), random_texels(random, (3, 37), channels=2)
    surface = texture(pairs, 2)
    once.set_channels(colours, surface)
    assert_array_equal(texels_of(colours), [[np.roll([1, 2, 3, 9], x) for x in range(37)]] * 3)
    assert_array_equal(texels_of(surface), pairs[..., [0, 0]])


def test_tiles_load_and_store_texels(once, random):
    image, out = random_texels(random, (11, 37)), texture(np.zeros((37, 11), "f4"))
    once.flip_by_tiles(texture(image), out)
    assert_array_equal(texels_of(out), image.T)


def test_one_object_as_two_surfaces(m):
    a, b, out = texture(np.zeros(COUNT, "f4")), texture(np.zeros(COUNT, "f4")), np.zeros(COUNT, "f4")
    m.through_both(a, b, out)
    assert (out == 1).all()
    m.through_both(a, a, out)
    assert (out == 3).all()


@pytest.mark.skipif(not COMPILER.exists(), reason="there is no compiler")
@pytest.mark.parametrize("update", ["s[0] += 1.0;", "s[0].x -= 1.0;", "atomic_add(s[0], vec2(1.0));"])
def test_updates_that_could_be_lost_are_refused(tmp_path, update):
    with pytest.raises(BuildError, match=r"case\.kc:2:\d+: error: "):
        build(tmp_path, "case", f"kernel k(s: surface<vec2>[_]) for i in 9 {{\n{update}\n}}\n")


# Derivatives


def numeric_gradient(function, values, step=1e-6):
    gradient, values = np.zeros(values.shape), values.astype("f8")
    for index in np.ndindex(values.shape):
        nudge = np.zeros(values.shape)
        nudge[index] = step
        gradient[index] = (function(values + nudge) - function(values - nudge)) / (2 * step)
    return gradient


def blend(line, flow, volume, blocks, mask, at):
    moved = sample(flow, at[:, :2], "mirror")
    columns = (
        sample(line, at[:, 0], "wrap", "normalized")[:, 0] * moved[:, 0],
        moved[:, 1] * sample(mask, at[:, 1:])[:, 0],
        sample(volume, at, "border")[:, 0] * flow[1, 2, 1],
        (sample(blocks, at[:, [2, 0]], "nearest") * np.c_[at, np.ones(len(at))]).sum(1),
    )
    return np.stack(columns, 1)


@pytest.fixture
def blend_inputs(random):
    return {
        "line": random_texels(random, (3,), "f2"),
        "flow": random_texels(random, (2, 3), channels=2),
        "volume": random_texels(random, (2, 3, 4)),
        "blocks": random_texels(random, (3, 2), channels=4),
        "mask": random_texels(random, (2, 2), "u1"),
        "at": (random_points(random, (2, 3, 4), 37) % 6 - 1).astype("f4"),
    }


def blend_arguments(inputs):
    channels = {"flow": 2, "blocks": 4}
    arguments = {name: texture(values, channels.get(name, 1)) for name, values in inputs.items() if name != "at"}
    return arguments | {"at": inputs["at"], "out": np.zeros((len(inputs["at"]), 4), "f4")}


@pytest.mark.parametrize("names", [("line", "flow", "volume", "blocks", "at"), ("flow",), ("at",)], ids="+".join)
def test_gradients_of_samples(m, random, blend_inputs, names):
    seed = random_texels(random, (37, 4))
    buffers = {f"adj_{name}": np.ones(blend_inputs[name].shape, "f4") for name in names}
    m.blend.vjp(**blend_arguments(blend_inputs), **buffers, adj_out=seed.copy())
    for name in names:

        def loss(values, name=name):
            return (blend(**blend_inputs | {name: values}) * seed).sum()

        expected = 1 + numeric_gradient(loss, blend_inputs[name])
        assert_allclose(buffers[f"adj_{name}"], expected, 1e-4, 1e-4, err_msg=name)


@pytest.mark.parametrize("names", [("line", "flow", "volume", "blocks", "at"), ("volume",), ("at",)], ids="+".join)
def test_tangents_of_samples(m, random, blend_inputs, names):
    tangents = {name: random_texels(random, blend_inputs[name].shape) for name in names}
    arguments, tangent = blend_arguments(blend_inputs), np.ones((37, 4), "f4")
    m.blend.jvp(**arguments, **{f"tan_{name}": values for name, values in tangents.items()}, tan_out=tangent)

    def moved(step):
        return blend(**blend_inputs | {name: blend_inputs[name] + step * tangents[name].astype("f8") for name in names})

    assert_allclose(arguments["out"], moved(0), 1e-4, 1e-4)
    assert_allclose(tangent, (moved(1e-6) - moved(-1e-6)) / 2e-6, 1e-4, 1e-4)


def test_derivatives_of_the_hardware_filter(m, random):
    image, at = random_texels(random, (3, 5)), random_points(random, (3, 5), 37).astype("f4")
    seed, dimage, dat = random_texels(random, (37,)), np.zeros_like(image), np.zeros_like(at)
    arguments = texture(image), at, np.zeros_like(seed)
    m.filter_in_hardware.vjp(*arguments, adj_image=dimage, adj_at=dat, adj_out=seed.copy())
    assert_allclose(dimage, numeric_gradient(lambda values: sample(values, at, "wrap")[:, 0] @ seed, image), 0, 1e-4)
    assert_allclose(dat, numeric_gradient(lambda values: sample(image, values, "wrap")[:, 0] @ seed, at), 0, 1e-4)
    timage, tat, tout = random_texels(random, image.shape), random_texels(random, at.shape), np.zeros_like(seed)
    m.filter_in_hardware.jvp(*arguments, tan_image=timage, tan_at=tat, tan_out=tout)
    assert_allclose(tout @ seed, (timage * dimage).sum() + (tat * dat).sum(), 0, 1e-4)


def test_gradients_of_many_marches_share_the_texels(m, random):
    """So many points run on several threads, which on the CPU add to copies of the gradient."""
    line, start, repeats = random_texels(random, (5,)), random_points(random, (5,), 12)[:, 0].astype("f4"), 4000

    def total(line, u):
        for step in range(3):
            u = u + 0.1 * sample(line, u + 5, "mirror")[:, 0] * (step < np.arange(12) % 4)
        return u.sum()

    starts = np.tile(start, repeats)
    dline, dstarts = np.zeros_like(line), np.zeros_like(starts)
    m.march.vjp(texture(line), starts, starts.copy(), adj_line=dline, adj_start=dstarts, adj_end=np.ones_like(starts))
    assert_allclose(dline / repeats, numeric_gradient(lambda values: total(values, start.astype("f8")), line), 2e-3)
    assert_allclose(dstarts, np.tile(numeric_gradient(lambda values: total(line, values), start), repeats), 1e-4)


def test_gradients_at_wild_coordinates_stay_inside_their_buffers(m, blend_inputs):
    """The harness checks the canaries."""
    at = blend_inputs["at"]
    at[1:] = np.resize([np.nan, np.inf, -np.inf, 3e38, *HUGE], at[1:].shape)
    at[0] = 1.25
    buffers = {f"adj_{name}": np.zeros(values.shape, "f4") for name, values in blend_inputs.items() if name != "mask"}
    m.blend.vjp(**blend_arguments(blend_inputs), **buffers, adj_out=np.ones((37, 4), "f4"))
    expected = numeric_gradient(lambda values: blend(**blend_inputs | {"at": values}).sum(), at[:1])
    assert_allclose(buffers["adj_at"][:1], expected, 1e-4, 1e-4)


def test_derivatives_of_surfaces(m, random):
    old, seed, edge_seed = (random_texels(random, shape) for shape in ((3, 19, 2), (3, 19, 2), (19,)))
    image, edge = texture(old, 2), texture(np.ones(19, "f2"))
    dimage, dedge = seed.copy(), edge_seed.copy()
    m.square.vjp(image, edge, adj_image=dimage, adj_edge=dedge)
    assert_allclose(texels_of(image), old * old[..., ::-1])
    assert_array_equal(texels_of(edge), np.append(old[0, 1:, 0], 1).astype("f2"))
    expected = seed.sum(2, keepdims=True) * old[..., ::-1]
    expected[0, 1:, 0] += edge_seed[:-1]
    assert_allclose(dimage, expected, 0, 1e-6)
    assert_array_equal(dedge, [0] * 18 + [edge_seed[-1]])

    timage, tedge = seed.copy(), edge_seed.copy()
    m.square.jvp(texture(old, 2), edge, tan_image=timage, tan_edge=tedge)
    assert_allclose(timage, seed * old[..., ::-1] + old * seed[..., ::-1], 0, 1e-6)
    assert_allclose(tedge, np.append(seed[0, 1:, 0], edge_seed[-1]), 0, 1e-3)


def test_a_required_gradient_of_a_surface_is_supplied(once):
    image, dedge = texture(np.full((1, 2, 2), 3, "f4"), 2), np.ones(2, "f4")
    once.square.vjp(image, texture(np.zeros(2, "f2")), adj_edge=dedge)
    assert (texels_of(image) == 9).all() and dedge.tolist() == [0, 1]


# The tape


def advect(u, steps):
    for _ in range(steps):
        u = sample(u, np.arange(len(u)) + 0.75 + 0.2 * np.sin(u), "wrap")[:, 0]
    return u


def test_the_tape_steps_between_two_textures(once, random):
    start, seed = random_texels(random, (19,)), random_texels(random, (19,))
    u, v = texture(start), texture(np.zeros_like(start))
    with kernelc.Tape() as tape:
        for _ in range(3):
            once.raw.advect(u, v)
            once.raw.advect(v, u)
    last = texels_of(u), texels_of(v)
    for _ in range(2):
        gradient = to_device(seed)
        tape.backward([(u, gradient)])
        assert_allclose(to_host(gradient), numeric_gradient(lambda values: advect(values, 6) @ seed, start), 0, 1e-4)
    assert_array_equal((texels_of(u), texels_of(v)), last)


def test_the_tape_passes_through_uploads_and_downloads(once, random):
    start, seed = random_texels(random, (19,)), random_texels(random, (19,))
    array, v, gradient = to_device(start), texture(np.zeros_like(start)), to_device(seed)
    with kernelc.Tape() as tape:
        u = kernelc.Texture(array)
        for _ in range(3):
            once.raw.advect(u, v)
            v.copy_to(array[::-1])
            u.copy_from(array)
        kernelc.zero(u)
    tape.backward([(array, gradient)])

    def loss(values):
        for _ in range(3):
            values = advect(values, 1)[::-1]
        return values @ seed

    assert_allclose(to_host(gradient), numeric_gradient(loss, start), 0, 1e-4)
    assert not texels_of(u).any()


def test_the_tape_refuses_a_surface_write_with_no_gradient(once):
    u, v = texture(np.ones(3, "f4")), texture(np.ones(3, "f4"))
    with kernelc.Tape() as tape:
        once.raw.advect_without_gradient(u, v)
    with pytest.raises(kernelc.Error, match="'v' of advect_without_gradient, which has no @grad"):
        tape.backward([(u, to_device(np.zeros(3, "f4"))), (v, to_device(np.ones(3, "f4")))])
