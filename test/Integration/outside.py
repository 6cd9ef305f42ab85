"""What the tests of each way to install kernelc share."""

import shutil

PROLOGUE = "cmake_minimum_required(VERSION 3.21)\nproject(app C)\n"

COUNT_MAIN = """
#include "count.h"

int main(void) {
  int32_t tally[7] = {0};
  int64_t shape[] = {7};
  kc_stream *s;
  if (kc_stream_create(&s, "cpu") != KC_OK || count_up(s, kc_array_of(tally, KC_I32, 1, shape)) != KC_OK)
    return 1;
  return tally[6];
}
"""

FETCH = """
include(FetchContent)
FetchContent_Declare(kernelc GIT_REPOSITORY "{url}" GIT_TAG main)
FetchContent_MakeAvailable(kernelc)
"""


def publish(project):
    """Commits the working tree to a new repository, and gives its URL."""
    copy = project.folder / "kernelc.git"
    shutil.copytree(project.root, copy, symlinks=True, ignore=lambda folder, names: ignored(project, folder, names))
    git = "git", "-C", copy, "-c", "user.name=test", "-c", "user.email=", "-c", "commit.gpgsign=false"
    project.run(*git, "init", "--quiet", "--initial-branch=main")
    project.run(*git, "add", ".")
    project.run(*git, "commit", "--quiet", "--message=Copy the working tree")
    return copy.as_uri()


def ignored(project, folder, names):
    top_level = project.root.samefile(folder)
    return [name for name in names if top_level and name.startswith((".", "build")) and name != ".gitignore"]


def run_ragged_images(project, program):
    output = project.run(program, "--device", "cpu", "--output", "picture.ppm").stdout
    assert "3 launches on cpu match" in output
    assert (project.folder / "picture.ppm").read_bytes().startswith(b"P6\n1920 1080\n")


def build_installed_example(project, prefix):
    """Builds and runs the ragged-images example with nothing but what lies under the prefix."""
    examples = prefix / "share/kernelc/examples"
    options = f"-DCMAKE_PREFIX_PATH={prefix}", "-DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON"
    project.run("cmake", "-G", "Ninja", "-S", examples, "-B", "examples", *options)
    log = project.run("cmake", "--build", "examples", "--target", "ragged_images", "--verbose").stdout
    assert str(prefix / "bin/kernelc") in log
    run_ragged_images(project, "examples/ragged_images/ragged_images")
