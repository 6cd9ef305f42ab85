"""A project that fetches kernelc and builds it. CC, CXX and CMake's other environment variables apply."""

import shutil
import subprocess

from outside import FETCH, PROLOGUE, publish, run_ragged_images

TARGETS = """
kernelc_add_library(mosaic SOURCES mosaic.kc)
add_executable(ragged_images main.c image.c)
target_link_libraries(ragged_images PRIVATE mosaic)
"""


def test_fetched_compiler_builds_ragged_images(project):
    for folder in "ragged_images", "common":
        shutil.copytree(project.root / "examples" / folder, project.folder, dirs_exist_ok=True)
    project.write("CMakeLists.txt", PROLOGUE + FETCH.format(url=publish(project)) + TARGETS)
    project.run("cmake", "-G", "Ninja", "-B", "build")
    subprocess.run(["cmake", "--build", "build"], cwd=project.folder, check=True)
    run_ragged_images(project, "build/ragged_images")
