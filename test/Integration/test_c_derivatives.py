"""Derivatives from C: the generated functions, what they refuse, and their reflection."""

import json

SOURCE = """
@grad @jvp
kernel square(x: mut f32[n]) for i in n { x[i] = x[i] * x[i]; }

@grad
kernel weigh(bytes: vec2, x: f32[n], total: mut f32[]) for i in n { total[] += bytes.y * x[i] * x[i]; }
"""

MAIN = r"""
#include "m.h"
#include <stdio.h>
#include <string.h>

#define CHECK(condition) if (!(condition)) return fprintf(stderr, "line %d: %s\n", __LINE__, kc_last_error()), 1
#define REFUSED(call, status, text) CHECK((call) == (status) && strstr(kc_last_error(), text))

int main(void) {
  float px[2] = {3, -2}, pdx[2] = {1, 10}, sum = 0, seed = 1;
  int64_t shape[] = {2};
  kc_array x = kc_array_of(px, KC_F32, 1, shape), dx = kc_array_of(pdx, KC_F32, 1, shape), absent = {0}, memory;
  kc_array total = kc_array_of(&sum, KC_F32, 0, NULL), dtotal = kc_array_of(&seed, KC_F32, 0, NULL);
  kc_vec2_f32 weight = {{0, 2}};
  kc_buffer residuals, none = {NULL, 0};
  kc_stream *s;
  kc_tape *tape;
  CHECK(!kc_stream_create(&s, "cpu") && !m_square_residual_bytes(s, x, &residuals.bytes) && residuals.bytes > 0);
  shape[0] = (int64_t)residuals.bytes + 1;
  CHECK(!kc_alloc(s, &memory, KC_U8, 1, shape));

  REFUSED(m_square_record(s, x, none), KC_ERROR_SHAPE, "has 0 bytes");
  residuals.data = NULL;
  REFUSED(m_square_record(s, x, residuals), KC_ERROR_NULL_POINTER, "'residuals'");
  residuals.data = (char *)memory.data + 1;
  REFUSED(m_square_record(s, x, residuals), KC_ERROR_ALIGNMENT, "'residuals'");
  residuals.data = memory.data;
  REFUSED(m_square_record(s, kc_array_of(memory.data, KC_F32, 1, x.shape), residuals), KC_ERROR_OVERLAP, "'x'");
  CHECK(!m_square_record(s, x, residuals) && px[0] == 9);
  REFUSED(m_square_grad(s, x, residuals, absent), KC_ERROR_NULL_POINTER, "'adj_x' is absent");
  REFUSED(m_square_jvp(s, x, absent), KC_ERROR_NULL_POINTER, "'tan_x' is absent");
  CHECK(!m_square_grad(s, x, residuals, dx) && pdx[0] == 6 && pdx[1] == -40);

  CHECK(!m_weigh_residual_bytes(s, weight, x, total, &residuals.bytes) && residuals.bytes == 0);
  CHECK(!m_weigh_record(s, weight, x, total, none) && sum == 194);
  CHECK(!kc_zero(s, dx) && !m_weigh_grad(s, weight, x, total, none, absent, dx, dtotal) && pdx[0] == 36);

  CHECK(!kc_zero(s, dx) && !kc_tape_create(&tape, s) && !kc_tape_begin(tape));
  CHECK(!kc_zero(s, total) && !m_weigh(s, weight, x, total) && !m_square(s, x) && !m_weigh(s, weight, x, total));
  kc_gradient pairs[] = {{total, dtotal}, {x, dx}};
  CHECK(!kc_tape_end(tape) && !kc_tape_backward(tape, pairs, 2) && !kc_sync(s));
  CHECK(pdx[0] == 36 + 8 * 729 && pdx[1] == 16 + 8 * 64 && seed == 0 && px[0] == 81);
  kc_tape_destroy(tape);
  CHECK(!kc_free(s, memory));
  kc_stream_destroy(s);
  return 0;
}
"""


def build(project):
    project.write("m.kc", SOURCE)
    project.kernelc("m.kc", "-o", "out", "--target", "cpu", "--cpu-arch", "x86-64-v2")


def test_program(project):
    build(project)
    project.write("main.c", MAIN)
    project.cc("main.c", "out/m.o", project.runtime_archive, "-lm", "-lpthread", "-ldl", "-o", "main")
    project.run("./main")


def test_derivatives_are_described_under_their_kernel(project):
    build(project)
    square, weigh = json.loads(project.contents("out")["m.json"])["kernels"]
    assert square["record"]["has_residuals"] and not weigh["record"]["has_residuals"]
    assert square["record"]["residual_bytes_symbol"] == "m_square_residual_bytes"
    assert square["jvp"]["symbol"] == "m_square_jvp" and "jvp" not in weigh
    _, residuals, gradient = square["grad"]["parameters"]
    assert residuals["kind"] == "residuals" and (gradient["derivative_of"], gradient["optional"]) == ("x", False)
    assert all(gradient["optional"] for gradient in weigh["grad"]["parameters"][4:])


def test_a_kernel_may_not_take_the_name_of_a_derivative(project):
    project.write("m.kc", SOURCE + "kernel square_residual_bytes() {}\n")
    assert "m.kc:7:8: error:" in project.kernelc("m.kc", "--syntax-only", status=1).stderr
