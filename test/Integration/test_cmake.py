"""kernelc_add_library, in a small project of its own."""

LISTS = """
cmake_minimum_required(VERSION 3.25)
project(app C)

add_executable(kernelc::kernelc IMPORTED)
set_target_properties(kernelc::kernelc PROPERTIES IMPORTED_LOCATION "{project.compiler}")
add_library(kernelc::runtime INTERFACE IMPORTED)
target_include_directories(kernelc::runtime INTERFACE "{project.runtime_include}")
target_link_libraries(kernelc::runtime INTERFACE "{project.runtime_archive}" m pthread dl)
include("{project.root}/tools/cmake/KernelcAddLibrary.cmake")

kernelc_add_library(kernels SOURCES "the answer.kc" count.kc
                    TARGETS cpu DEFINES BASE=40 INCLUDE_DIRECTORIES "more kernels")
add_executable(app main.c)
target_link_libraries(app PRIVATE kernels)
"""

ANSWER = """
import "offset.kc";
const BASE = 0;
kernel get(out: mut i32[]) { out[] = BASE + OFFSET; }
"""

MAIN = """
#include "the_answer.h"

int main(void) {
  int32_t answer = 0;
  kc_stream *s;
  kc_stream_create(&s, "cpu");
  the_answer_get(s, kc_array_of(&answer, KC_I32, 0, NULL));
  return answer;
}
"""


def test_editing_an_import_rebuilds_that_module_alone(project):
    project.write("CMakeLists.txt", LISTS.format(project=project))
    project.write("the answer.kc", ANSWER)
    project.write("count.kc", "const BASE = 0;\nkernel first(out: mut i32[]) { out[] = BASE; }")
    project.write("more kernels/offset.kc", "const OFFSET = 2;")
    project.write("main.c", MAIN)
    project.run("cmake", "-G", "Ninja", "-B", "build")

    def build():
        return project.run("cmake", "--build", "build").stdout

    build()
    project.run("build/app", status=42)
    assert "no work to do" in build()

    project.write("more kernels/offset.kc", "const OFFSET = 3;")
    log = build()
    assert "module the_answer" in log and "module count" not in log
    project.run("build/app", status=43)
