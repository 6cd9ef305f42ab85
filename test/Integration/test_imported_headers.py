"""An application and its kernels share the structs of one C header."""

import json

import pytest

FAST = "--target", "cpu", "--cpu-arch", "x86-64-v2"

SHAPES_H = """
#ifndef SHAPES_H
#define SHAPES_H
#include <stdbool.h>
#include <stdint.h>
#include <time.h>
#include "units.h"
#define by "text" /* A parameter has this name too. */

typedef enum { ROUND, SQUARE = -2 } Kind;
typedef struct { float x; float y __attribute__((aligned(8))); } Spaced;
typedef struct shape_s {
  bool visible;
  Kind kind;
  Spaced at;
  real turn[2][2] __attribute__((aligned(32)));
  struct { int16_t low, high; } range;
  const float *samples;
  struct tm *born;
} Shape;
#pragma pack(push, 1)
struct Tight { float a; int32_t b; };
#pragma pack(pop)
#endif
"""

SCENE = '''
import "parts/moves.kc";
struct Own { tag: i8, spaced: Spaced }

native fn high_of(shapes: Shape[_], i: i32) -> i32 { body """ return shapes[i].range.high; """ }

kernel update(shapes: mut Shape[n], like: Shape, step: Spaced, tight: Tight, own: Own, by: i32) for i in n {
    shapes[i].at = moved(shapes[i].at, step);
    shapes[i].turn = like.turn * real(SCALE);
    shapes[i].range.low = i16(high_of(shapes, i) + tight.b + by);
    shapes[i].kind = SQUARE;
    shapes[i].at.x += view<f32>(like.samples, 2)[i] + tight.a + own.spaced.y;
}
'''

MOVES = """
import "shapes.h";
fn moved(from: Spaced, step: Spaced) -> Spaced { return Spaced(from.x + step.x, from.y + step.y); }
"""

MAIN = r"""
#include "scene.h"
#include <stdio.h>

int main(void) {
  static const float samples[] = {100, 200};
  static Shape shapes[2], like;
  Spaced step = {1, 2};
  struct Tight tight = {0.5f, 30};
  scene_Own own = {0, {0, 0.25f}};
  int64_t two[] = {2};
  kc_stream *s;
  like.samples = samples;
  like.turn[1][0] = 1.5;
  shapes[1].at.y = 5;
  shapes[1].range.high = 7;
  if (kc_stream_create(&s, "cpu") ||
      scene_update(s, kc_array_of_structs(shapes, sizeof *shapes, 1, two), like, step, tight, own, 400) || kc_sync(s)) {
    puts(kc_last_error());
    return 1;
  }
  printf("%g %g %g %d %d\n", shapes[1].at.x, shapes[1].at.y, shapes[1].turn[1][0], shapes[1].range.low, shapes[1].kind);
  kc_stream_destroy(s);
  return 0;
}
"""


def write_scene(project):
    project.write("my src/scene.kc", SCENE)
    project.write("my src/parts/moves.kc", MOVES)
    project.write("my src/parts/shapes.h", SHAPES_H)
    project.write("include/units.h", "#pragma once\ntypedef double real;\n#define SCALE 4\n")


def test_program_passes_its_own_structs(project):
    write_scene(project)
    project.kernelc("my src/scene.kc", "-I", "include", "-o", "out", "--depfile", "scene.d", *FAST)
    project.write("main.c", MAIN)
    for language in ("c", "c++"):
        project.cc("-I", "my src", "-I", "include", "-c", "main.c", language=language)
        project.run("cc", "main.o", "out/scene.o", project.runtime_archive, "-lm", "-lpthread", "-ldl")
        assert project.run("./a.out").stdout == "201.75 7 6 437 -2\n"

    inputs = (project.folder / "scene.d").read_text().partition(": ")[2]
    assert inputs == r"my\ src/scene.kc my\ src/parts/moves.kc my\ src/parts/shapes.h include/units.h" + "\n"
    structs = json.loads((project.folder / "out/scene.json").read_text())["structs"]
    assert {"Shape": "struct shape_s", "Spaced": "Spaced"}.items() <= {s["name"]: s["c_name"] for s in structs}.items()

    project.write("include/units.h", "typedef float real;\n")
    flags = "-fsyntax-only", "-I", project.runtime_include, "-I", "my src", "-I", "include"
    assert "scene_Shape_has_expected_layout" in project.run("cc", *flags, "out/scene.h", status=1).stderr


@pytest.mark.parametrize("header, guard", [("pair.h", ""), ("sum.h", "#pragma once\n")])
def test_header_that_cannot_be_included_again_is_left_to_the_application(project, header, guard):
    """The first has no guard, and the second has the name of the generated one."""
    project.write(header, guard + "struct Pair { int a, b; };\n")
    project.write("sum.kc", f'import "{header}"; kernel add(p: Pair, out: mut i32[]) {{ out[] = p.a + p.b; }}')
    project.kernelc("sum.kc", "-o", "out", *FAST)
    project.cc("-fsyntax-only", "out/sum.h")
    call = "int call(struct Pair p, kc_array out) { return sum_add(0, p, out); }\n"
    for first, second in (("out/sum.h", header), (header, "out/sum.h")):
        project.write("use.c", f'#include "{first}"\n#include "{second}"\n{call}')
        project.cc("-fsyntax-only", "use.c")


def test_struct_of_half_floats_is_passed_as_c_passes_it(project):
    project.write("half.h", "#pragma once\nstruct Half { _Float16 a, b; };\n")
    project.write("show.kc", 'import "half.h"; kernel it(h: Half, k: i32) { print("{} {}", f32(h.b), k); }')
    project.kernelc("show.kc", "-o", "out", *FAST)
    body = 'kc_stream *s; struct Half h = {1, 2.5}; return kc_stream_create(&s, "cpu") || show_it(s, h, 7);'
    project.write("main.c", f'#include "show.h"\nint main(void) {{ {body} }}\n')
    includes = "-I", ".", "-I", "out", "-I", project.runtime_include
    project.run("cc", *includes, "main.c", "out/show.o", project.runtime_archive, "-lm", "-lpthread", "-ldl")
    assert project.run("./a.out").stdout == "2.5 7\n"
