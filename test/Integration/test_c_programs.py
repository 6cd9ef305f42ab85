"""The header and the object, as C and C++ programs use them."""

import pytest

GRAVITY = """
struct Body { position: vec3, mass: f64 }
global moved: i32[1];
kernel fall(bodies: mut Body[n], by: vec3) for i in n { bodies[i].position += by; moved[0] += 1; }
"""

FITNESS = """
struct Body { age: u8, scale: mat2 }
kernel score(body: Body, weights: vec3, out: mut f32[n]) for i in n {
    out[i] = exp(f32(i)) * body.scale[1, 0] + weights.z + f32(body.age);
}
"""

MAIN = r"""
#include "fitness.h"
#include "gravity.h"
#include <stdio.h>

int main(void) {
  gravity_Body bodies[2] = {{{1, 2, 3}, 10}, {{4, 5, 6}, 20}};
  fitness_Body body = {40, {{1, 2}, {3, 4}}};
  kc_vec3_f32 by = {{0, -1, 0.5f}};
  float scores[2];
  int64_t two[] = {2};
  kc_buffer moved;
  kc_stream *s;
  if (kc_stream_create(&s, "cpu") || gravity_load(s) ||
      gravity_fall(s, kc_array_of_structs(bodies, sizeof *bodies, 1, two), by) ||
      fitness_score(s, body, by, kc_array_of(scores, KC_F32, 1, two)) || gravity_moved(s, &moved) || kc_sync(s)) {
    puts(kc_last_error());
    return 1;
  }
  printf("%g %g %.2f %.2f %d %d\n", bodies[1].position[1], bodies[1].mass, scores[0], scores[1], *(int *)moved.data,
         (int)moved.bytes);
  kc_stream_destroy(s);
  return 0;
}
"""

HOSTILE_NAMES = (
    "new class restrict double stream s errno NULL linux unix I complex stdin EOF INT32_MAX M_PI int32_t size_t "
    "kc_array kc_launch kc_tables KC_OK odd_Fields new_ __LINE__ _Bool arguments result"
).split()

HOSTILE_COMMENT = """
/// Ends early */ int broken; /* and opens again \\
/// a trigraph ??/
/// a control character \x0c and a change of direction \u202e, then a star and a backslash *\\
/// / and braces {} {0}
"""

COMMON_HEADERS = "errno.h limits.h math.h stdio.h stdlib.h".split()


@pytest.mark.parametrize("language", ["c", "c++"])
def test_program_links_two_modules_with_plain_cc(project, language):
    for name, source in {"gravity.kc": GRAVITY, "fitness.kc": FITNESS}.items():
        project.write(name, source)
        project.kernelc(name, "-o", "out")
    project.write("main.c", MAIN)
    project.cc("-c", "main.c", language=language)
    project.run("cc", "main.o", "out/gravity.o", "out/fitness.o", project.runtime_archive, "-lm", "-lpthread", "-ldl")
    assert project.run("./a.out").stdout == "4 20 43.50 48.65 2 4\n"


def test_header_is_clean_whatever_things_are_called(project):
    members = ", ".join(f"{name}: i32" for name in HOSTILE_NAMES)
    project.write(
        "odd.kc",
        f"{HOSTILE_COMMENT}struct Fields {{ {members} }}"
        f"{HOSTILE_COMMENT}kernel class({members}, fields: Fields) {{}}"
        f"{HOSTILE_COMMENT}global load: Fields[2];",
    )
    project.kernelc("odd.kc", "-o", "out")
    includes = [f"<{header}>" for header in COMMON_HEADERS] + ['"odd.h"', '"odd.h"']
    project.write("use.c", "".join(f"#include {name}\n" for name in includes) + "int broken(void);\n")
    project.cc("-fsyntax-only", "use.c", language="c++")
    project.cc("-fsyntax-only", "use.c", language="c")
    project.cc("-fsyntax-only", "-include", "complex.h", "use.c", language="gnu")


def test_header_refuses_another_layout(project):
    project.write("gravity.kc", GRAVITY)
    project.kernelc("gravity.kc", "--target", "cpu")
    done = project.run("cc", "-fpack-struct", "-fsyntax-only", "-I", project.runtime_include, "gravity.h", status=1)
    assert "gravity_Body_has_expected_layout" in done.stderr


def test_object_exports_only_its_api_and_is_position_independent(project):
    project.kernelc("count.kc")
    symbols = project.run("nm", "--defined-only", "--extern-only", "--format=just-symbols", "count.o").stdout
    assert set(symbols.split()) == {"count_up", "count_load", "count_module_info"}
    project.run("cc", "-shared", "-Wl,-z,text,--fatal-warnings", "count.o")


def test_module_without_kernels(project):
    project.write("empty.kc", "")
    project.kernelc("empty.kc", "--shared", "-o", "out")
    project.write("use.c", '#include "empty.h"\n')
    project.cc("-fsyntax-only", "use.c")
