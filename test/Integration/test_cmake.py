"""find_package, FetchContent and kernelc_add_library, in projects of their own."""

import re

import pytest
from outside import COUNT_MAIN, FETCH, PROLOGUE, publish

FIND = PROLOGUE + "find_package(kernelc 0.1 REQUIRED)\n"

TWO_LIBRARIES = """
set(quick TARGETS cpu CPU_ARCH x86-64-v2)
kernelc_add_library(first SOURCES "the answer.kc" count.kc ${quick}
                    DEFINES BASE=${BASE} INCLUDE_DIRECTORIES "more kernels")
kernelc_add_library(second SOURCES "more kernels/scale.kc" ${quick})
add_executable(app main.c other.c)
target_link_libraries(app PRIVATE first second)
"""

ANSWER = """
import "offset.kc";
const BASE = 0;
kernel get(out: mut i32[]) { out[] = BASE + OFFSET; }
"""

SCALE = '''
native fn gain() -> i32 {
    prelude """ #include "gain.h" """
    body """ return GAIN; """
}
kernel apply(value: mut i32[]) { value[] = value[] * gain(); }
'''

MAIN = """
#include "scale.h"
#include "the_answer.h"

int main(void) {
  int32_t answer = 0;
  kc_array array = kc_array_of(&answer, KC_I32, 0, NULL);
  kc_stream *s;
  if (kc_stream_create(&s, "cpu") != KC_OK || the_answer_get(s, array) != KC_OK || scale_apply(s, array) != KC_OK)
    return 1;
  return answer;
}
"""

VARIANTS = """
cmake_minimum_required(VERSION 3.10)
project(app CXX)
find_package(kernelc REQUIRED)
foreach(n 3 5)
  kernelc_add_library(kernels${n} SOURCES value.kc NAME value${n} DEFINES N=${n} TARGETS cpu)
endforeach()
add_library(plugin SHARED plugin.cpp)
target_link_libraries(plugin PRIVATE kernels3 kernels5)
add_executable(app main.cpp)
target_link_libraries(app PRIVATE plugin)
"""

EXPRESSIONS = """
add_library(types INTERFACE)
target_include_directories(types INTERFACE "a b" c)
kernelc_add_library(count SOURCES count.kc TARGETS cpu OPTIONS $<$<CONFIG:Debug>:--no-such-option>
                    INCLUDE_DIRECTORIES $<TARGET_PROPERTY:types,INTERFACE_INCLUDE_DIRECTORIES> $<0:unused>)
add_executable(app main.c)
target_link_libraries(app PRIVATE count)
"""

PLUGIN = """
#include "value3.h"
#include "value5.h"

int both() {
  int32_t a = 0, b = 0;
  kc_stream *s;
  kc_stream_create(&s, "cpu");
  value3_get(s, kc_array_of(&a, KC_I32, 0, nullptr));
  value5_get(s, kc_array_of(&b, KC_I32, 0, nullptr));
  return 10 * a + b;
}
"""


def configure(project, prefix, *options, status=0):
    return project.run("cmake", "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}", *options, status=status)


def rebuilt(project):
    """Builds, and gives the modules and the C files that were compiled, and `app` if it was linked."""
    log = project.run("cmake", "--build", "build").stdout
    found = re.findall(r"kernelc module (\w+)|Building C object \S+/(\S+)\.o|Linking C executable (\w+)", log)
    return {"".join(groups) for groups in found}


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_exactly_the_right_things_rebuild(project, prefix, generator):
    project.write("CMakeLists.txt", FIND + TWO_LIBRARIES)
    project.write("the answer.kc", ANSWER)
    project.write("count.kc", "const BASE = 0;\nkernel first(out: mut i32[]) { out[] = BASE; }")
    project.write("more kernels/offset.kc", "const OFFSET = 2;")
    project.write("more kernels/scale.kc", SCALE)
    project.write("more kernels/gain.h", "#define GAIN 1\n")
    project.write("main.c", MAIN)
    project.write("other.c", '#include "count.h"\n')

    def expect(answer, *steps):
        assert rebuilt(project) == {"app", *steps}
        project.run("build/app", status=answer)
        assert rebuilt(project) == set()

    configure(project, prefix, "-G", generator, "-DBASE=40")
    expect(42, "the_answer", "count", "scale", "main.c", "other.c")

    project.write("more kernels/offset.kc", "const OFFSET = 3;")
    expect(43, "the_answer")

    project.write("more kernels/gain.h", "#define GAIN 2\n")
    expect(86, "scale")

    project.write("more kernels/scale.kc", SCALE + "kernel clear(value: mut i32[]) { value[] = 0; }")
    expect(86, "scale", "main.c")

    configure(project, prefix, "-DBASE=10")
    expect(26, "the_answer", "count")

    project.write("more kernels/offset.kc", "const OFFSET = ;")
    failure = project.run("cmake", "--build", "build", status=1 if generator == "Ninja" else 2)
    assert "offset.kc:1:16: error" in failure.stdout + failure.stderr

    project.write("the answer.kc", ANSWER.replace('import "offset.kc";', "const OFFSET = 5;"))
    (project.folder / "more kernels/offset.kc").unlink()
    expect(30, "the_answer")

    (prefix / "bin/kernelc").touch()
    expect(30, "the_answer", "count", "scale")


def test_one_source_gives_two_modules_to_a_shared_cpp_library(project, prefix):
    project.write("CMakeLists.txt", VARIANTS)
    project.write("value.kc", "const N = 0;\nkernel get(out: mut i32[]) { out[] = N; }")
    project.write("plugin.cpp", PLUGIN)
    project.write("main.cpp", "int both();\nint main() { return both(); }")
    configure(project, prefix, "-G", "Ninja Multi-Config")
    project.run("cmake", "--build", "build", "--config", "Release")
    project.run("build/Release/app", status=35)


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_imported_c_header_reaches_the_kernel_and_the_program(project, prefix, generator):
    targets = "add_executable(app main.c)\ntarget_link_libraries(app PRIVATE count)\n"
    project.write("CMakeLists.txt", FIND + "kernelc_add_library(count SOURCES k/count.kc TARGETS cpu)\n" + targets)
    kernel = "kernel up(tally: mut i32[n]) for i in n { tally[i] = STEP; }"
    project.write("k/count.kc", 'import "cell.h";\n' + kernel + "\nkernel clear(c: mut Cell[]) { c[].value = 0; }")
    project.write("main.c", COUNT_MAIN)
    configure(project, prefix, "-G", generator)
    for step in 3, 4:
        project.write("k/cell.h", f"#pragma once\n#define STEP {step}\ntypedef struct {{ int value; }} Cell;\n")
        assert rebuilt(project) == {"count", "main.c", "app"}
        project.run("build/app", status=step)


def test_generator_expressions_give_any_number_of_flags(project, prefix):
    project.write("CMakeLists.txt", FIND + EXPRESSIONS)
    project.write("a b/a.kc", "const A = 4;")
    project.write("c/c.kc", "const C = 5;")
    kernel = "kernel up(tally: mut i32[n]) for i in n { tally[i] = A * C; }"
    project.write("count.kc", 'import "a.kc";\nimport "c.kc";\n' + kernel)
    project.write("main.c", COUNT_MAIN)
    configure(project, prefix, "-G", "Ninja")
    rebuilt(project)
    project.run("build/app", status=20)


@pytest.mark.parametrize(
    "line, message",
    [
        ("kernelc_add_library(k count.kc)", "expected SOURCES"),
        ("kernelc_add_library(k SOURCES a.kc b.kc NAME c)", "NAME needs a single source"),
        ("kernelc_add_library(k SOURCES a/k.kc b/k.kc)", "two sources make the module 'k'"),
        ("find_package(kernelc REQUIRED COMPONENTS linker)", "'linker' is not installed"),
        ("find_package(kernelc 99 REQUIRED)", 'requested version "99"'),
    ],
)
def test_mistakes_are_refused(project, prefix, line, message):
    project.write("CMakeLists.txt", FIND + line)
    assert message in " ".join(configure(project, prefix, status=1).stderr.split())


def test_fetched_runtime_needs_no_llvm(project):
    project.kernelc("count.kc", "--target", "cpu")
    project.write("main.c", COUNT_MAIN)
    targets = "add_executable(app main.c count.o)\ntarget_link_libraries(app PRIVATE kernelc::runtime)\n"
    project.write("CMakeLists.txt", PROLOGUE + FETCH.format(url=publish(project)) + targets)
    project.run("cmake", "-G", "Ninja", "-B", "build", "-DKERNELC_BUILD_COMPILER=OFF")
    assert "LLVM_DIR" not in (project.folder / "build/CMakeCache.txt").read_text()
    project.run("cmake", "--build", "build", "--target", "app")
    project.run("build/app", status=7)


def test_fetched_compiler_leaves_the_project_its_own(project):
    """check_fetch_content.py goes on to build it."""
    targets = "kernelc_add_library(count SOURCES count.kc)\nadd_library(app main.c)\ntarget_link_libraries(app count)\n"
    project.write("main.c", COUNT_MAIN)
    project.write("CMakeLists.txt", PROLOGUE + "enable_testing()\n" + FETCH.format(url=publish(project)) + targets)
    project.run("cmake", "-G", "Ninja", "-B", "build")

    commands = project.run("ninja", "-C", "build", "-t", "commands").stdout.splitlines()
    assert any("kernelc-build/bin/kernelc" in command and "count.kc" in command for command in commands)
    assert not any("kernelc-opt" in command or "ragged_images" in command for command in commands)
    assert "-Wall" not in next(command for command in commands if "app.dir/main.c" in command)
    assert "Total Tests: 0" in project.run("ctest", "--test-dir", "build", "-N").stdout
    project.run("cmake", "--install", "build", "--prefix", "installed")
    assert not (project.folder / "installed").exists()
