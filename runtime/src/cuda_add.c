/* The runtime's only GPU kernel, which the driver compiles when it is first needed. */
#include "add.h"
#include "cuda_module.h"

enum { BLOCK_THREADS = 256, BLOCKS_PER_MULTIPROCESSOR = 16 };

/* Each thread strides over the scalars. It splits a scalar's number over the axes, innermost first, and adds
 * atomically. `axes` is that of a kci_sum. */
static const char ptx[] = ".version 7.0\n"
                          ".target sm_80\n"
                          ".address_size 64\n"
                          ".visible .entry kc_add(.param .u64 to, .param .u64 from, .param .u64 count,\n"
                          "    .param .u64 scalar_size, .param .u64 axis_count, .param .align 8 .b8 axes[216]) {\n"
                          "  .reg .pred %p;\n"
                          "  .reg .u32 %block, %blocks, %thread, %threads;\n"
                          "  .reg .b64 %i, %step, %count, %rest, %next, %index, %axis, %left, %n, %to, %from;\n"
                          "  .reg .f32 %single;\n"
                          "  .reg .f64 %double;\n"
                          "  mov.u32 %block, %ctaid.x;\n"
                          "  mov.u32 %blocks, %nctaid.x;\n"
                          "  mov.u32 %thread, %tid.x;\n"
                          "  mov.u32 %threads, %ntid.x;\n"
                          "  cvt.u64.u32 %i, %thread;\n"
                          "  mad.wide.u32 %i, %block, %threads, %i;\n"
                          "  mul.wide.u32 %step, %blocks, %threads;\n"
                          "  ld.param.u64 %count, [count];\n"
                          "SCALAR:\n"
                          "  setp.ge.u64 %p, %i, %count;\n"
                          "  @%p ret;\n"
                          "  ld.param.u64 %to, [to];\n"
                          "  ld.param.u64 %from, [from];\n"
                          "  ld.param.u64 %left, [axis_count];\n"
                          "  mov.u64 %axis, axes;\n"
                          "  mov.u64 %rest, %i;\n"
                          "AXIS:\n"
                          "  ld.param.u64 %n, [%axis];\n"
                          "  div.u64 %next, %rest, %n;\n"
                          "  mul.lo.u64 %index, %next, %n;\n"
                          "  sub.u64 %index, %rest, %index;\n"
                          "  mov.u64 %rest, %next;\n"
                          "  ld.param.u64 %n, [%axis+8];\n"
                          "  mad.lo.u64 %to, %index, %n, %to;\n"
                          "  ld.param.u64 %n, [%axis+16];\n"
                          "  mad.lo.u64 %from, %index, %n, %from;\n"
                          "  add.u64 %axis, %axis, 24;\n"
                          "  sub.u64 %left, %left, 1;\n"
                          "  setp.ne.u64 %p, %left, 0;\n"
                          "  @%p bra AXIS;\n"
                          "  ld.param.u64 %n, [scalar_size];\n"
                          "  setp.eq.u64 %p, %n, 4;\n"
                          "  @%p ld.global.f32 %single, [%from];\n"
                          "  @%p red.global.add.f32 [%to], %single;\n"
                          "  @!%p ld.global.f64 %double, [%from];\n"
                          "  @!%p red.global.add.f64 [%to], %double;\n"
                          "  add.u64 %i, %i, %step;\n"
                          "  bra SCALAR;\n"
                          "}\n";

_Static_assert(sizeof((kci_sum *)NULL)->axes == 216 && sizeof(struct kci_sum_axis) == 24, "the PTX has these sizes");

static void *state;
static const kc_kernel_info kernel = {.cuda_general = {.symbol = "kc_add"}};
static const kc_module_info module = {
    .name = "the runtime's kernel", .state = &state, .fatbin = ptx, .kernel_count = 1, .kernels = &kernel};

kc_status kci_add_on_cuda(const kci_cuda_stream *cuda, const kci_sum *sum) {
  const kci_cuda_module *loaded;
  KCI_TRY(kci_cuda_load(cuda, &module, &loaded));

  kci_sum copy = *sum;
  uint64_t count = 1, scalar_size = kc_dtype_size(sum->dtype), axis_count = (uint64_t)sum->axis_count;
  for (int i = 0; i < sum->axis_count; ++i)
    count *= (uint64_t)sum->axes[i].extent;
  void *parameters[] = {(void *)&copy.to, (void *)&copy.from, &count, &scalar_size, &axis_count, copy.axes};
  uint64_t blocks = (count - 1) / BLOCK_THREADS + 1;
  unsigned limit = (unsigned)cuda->multiprocessor_count * BLOCKS_PER_MULTIPROCESSOR;

  void *previous = kci_cuda_enter(cuda);
  kci_cu_result result =
      kci_driver.cuLaunchKernel(loaded->kernels[0].general, blocks < limit ? (unsigned)blocks : limit, 1, 1,
                                BLOCK_THREADS, 1, 1, 0, cuda->handle, parameters, NULL);
  kci_cuda_leave(cuda, previous);
  return kci_cuda_status(result, "launch", module.name);
}
