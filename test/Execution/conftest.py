"""One suite for every device and instruction set. README.md tells how to run it."""

import device
import differentiable_generator
import filter_generator
import kernelc
import program_generator
import pytest
import stencil_generator
import tile_generator
from harness import Kernels, Layout

SKIPPED = 77  # The status that CMakeLists.txt shows as a skipped test.
GENERATORS = {
    "test_random_derivatives": differentiable_generator,
    "test_random_filters": filter_generator,
    "test_random_programs": program_generator,
    "test_random_stencils": stencil_generator,
    "test_random_tiles": tile_generator,
}


def pytest_addoption(parser):
    parser.addoption("--seeds", type=int, help="how many random programs to run")


def pytest_sessionstart():
    if reason := device.why_unavailable():
        pytest.exit(reason, SKIPPED)


def pytest_generate_tests(metafunc):
    if "seed" in metafunc.fixturenames:
        generator = GENERATORS[metafunc.module.__name__]
        metafunc.parametrize("seed", range(metafunc.config.getoption("seeds") or generator.QUICK_SEEDS))


def kernels_beside(test_file, layout):
    name = test_file.stem.removeprefix("test_")
    yield Kernels(name, test_file.with_name(f"{name}.kc").read_text(), layout)
    kernelc.sync()


@pytest.fixture(params=Layout, ids=lambda layout: layout.value)
def m(request):
    """For test_NAME.py, the kernels of NAME.kc. The test runs once for each layout."""
    yield from kernels_beside(request.path, request.param)


@pytest.fixture
def once(request):
    """The same, for a test that lays out its own arrays or has none."""
    yield from kernels_beside(request.path, Layout.ALIGNED)
