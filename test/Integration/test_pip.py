"""The Python package, as pip installs it. The build back end is the one beside pytest, so nothing is downloaded."""

import sys

from outside import publish

USE = """
from importlib.metadata import requires, version
import numpy, kernelc
tally = numpy.zeros(3, "i4")
kernelc.load("out/libcount.so").up(tally)
print(kernelc.__file__, version("kernelc"), requires("kernelc"), tally.tolist())
"""


def pip(project, *arguments):
    project.run(sys.executable, "-m", "pip", *arguments, "--no-index", "--no-deps", "--no-build-isolation")


def install_and_use(project, requirement):
    site = project.folder / "site"
    pip(project, "install", "--target", site, requirement)
    source = project.root / "runtime/python"
    wanted = {str(path.relative_to(source)) for path in source.glob("kernelc/**/*.py*") if path.suffix != ".pyc"}
    assert project.contents("site").keys() >= wanted | {"kernelc/py.typed"}

    project.kernelc("count.kc", "--shared", "--target", "cpu", "-o", "out")
    version = project.kernelc("--version").stdout.split()[1]
    output = project.run("env", f"PYTHONPATH={site}", sys.executable, "-c", USE).stdout
    assert output == f"{site}/kernelc/__init__.py {version} ['numpy'] [1, 2, 3]\n"


def test_wheel(project):
    pip(project, "wheel", project.root / "runtime/python")
    (wheel,) = project.folder.glob("kernelc-*-py3-none-any.whl")
    install_and_use(project, wheel)


def test_git_url(project):
    install_and_use(project, f"git+{publish(project)}#subdirectory=runtime/python")
