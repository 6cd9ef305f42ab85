#include "cpu_stream.h"

#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/platform/x86.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Faults are rare, so all streams share one lock for theirs. */
static pthread_mutex_t fault_mutex = PTHREAD_MUTEX_INITIALIZER;

const char *kci_cpu_arch_name(kc_cpu_arch arch) {
  static const char *const names[KC_CPU_ARCH_COUNT] = {"x86-64-v2", "x86-64-v3", "x86-64-v4"};
  return names[arch];
}

static kc_status detect_arch(kc_cpu_arch *arch) {
  /* AVX512VL comes with AVX512BW on every CPU, and asking for it overflows a shift in glibc's header. */
#define HAS CPU_FEATURE_ACTIVE
  if (!(HAS(SSSE3) && HAS(SSE4_1) && HAS(SSE4_2) && HAS(POPCNT) && HAS(CMPXCHG16B)))
    return kci_fail(KC_ERROR_NO_DEVICE, "this CPU is older than x86-64-v2");
  if (!(HAS(AVX2) && HAS(FMA) && HAS(F16C) && HAS(BMI1) && HAS(BMI2) && HAS(LZCNT) && HAS(MOVBE)))
    *arch = KC_CPU_V2;
  else if (!(HAS(AVX512F) && HAS(AVX512BW) && HAS(AVX512CD) && HAS(AVX512DQ)))
    *arch = KC_CPU_V3;
  else
    *arch = KC_CPU_V4;
#undef HAS
  return KC_OK;
}

static kc_status choose_arch(kc_cpu_arch *arch) {
  KCI_TRY(detect_arch(arch));
  const char *wanted = getenv("KERNELC_CPU_ARCH");
  if (!wanted || !*wanted || strcmp(wanted, "native") == 0)
    return KC_OK;
  for (kc_cpu_arch level = KC_CPU_V2; level < KC_CPU_ARCH_COUNT; ++level) {
    if (strcmp(wanted, kci_cpu_arch_name(level)) != 0)
      continue;
    if (level > *arch)
      return kci_fail(KC_ERROR_NO_DEVICE, "KERNELC_CPU_ARCH is %s, but this CPU has only %s", wanted,
                      kci_cpu_arch_name(*arch));
    *arch = level;
    return KC_OK;
  }
  return kci_fail(KC_ERROR_INVALID_ARGUMENT, "KERNELC_CPU_ARCH is '%s'; use x86-64-v2, x86-64-v3, x86-64-v4 or native",
                  wanted);
}

static kc_status choose_thread_count(int *count) {
  const char *wanted = getenv("KERNELC_THREADS");
  if (!wanted || !*wanted) {
    /* The call fails only where there are more cores than the set holds. */
    cpu_set_t cores;
    *count = sched_getaffinity(getpid(), sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : KCI_MAX_THREADS;
    return KC_OK;
  }
  char *end;
  long number = strtol(wanted, &end, 10);
  if (*end != '\0' || number < 1 || number > KCI_MAX_THREADS)
    return kci_fail(KC_ERROR_INVALID_ARGUMENT, "KERNELC_THREADS is '%s'; use a number from 1 to %d", wanted,
                    KCI_MAX_THREADS);
  *count = (int)number;
  return KC_OK;
}

kc_status kci_cpu_open(kci_cpu_stream *cpu) {
  /* On Skylake servers, which have AVX-512 without VBMI, stores that go past the caches are the slower kind. */
  *cpu = (kci_cpu_stream){.streams_well = !CPU_FEATURE_PRESENT(AVX512F) || CPU_FEATURE_PRESENT(AVX512_VBMI)};
  KCI_TRY(choose_arch(&cpu->arch));
  return choose_thread_count(&cpu->thread_count);
}

kc_status kci_cpu_check_address(kci_subject subject, const void *address) {
  /* A requeue of no waiters does nothing but read the word, and answers EFAULT where a load would crash. So this knows
   * GPU memory without loading the CUDA driver. */
  uintptr_t word = (uintptr_t)address & ~(uintptr_t)3;
  uint32_t other_word = 0;
  if (syscall(SYS_futex, word, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0L, &other_word, 0) < 0 && errno == EFAULT)
    return kci_refuse(KC_ERROR_DEVICE, subject, "is not in host memory (address %p), but the stream is on cpu",
                      address);
  return KC_OK;
}

void kci_cpu_keep_fault(kci_cpu_stream *cpu, const kc_fault_record *fault) {
  pthread_mutex_lock(&fault_mutex);
  if (!cpu->fault.claimed) {
    cpu->fault.site = fault->site;
    cpu->fault.tag = fault->tag;
    memcpy(cpu->fault.values, fault->values, sizeof fault->values);
    __atomic_store_n(&cpu->fault.claimed, 1, __ATOMIC_RELAXED);
  }
  pthread_mutex_unlock(&fault_mutex);
}

kc_fault_record kci_cpu_take_fault(kci_cpu_stream *cpu) {
  if (!__atomic_load_n(&cpu->fault.claimed, __ATOMIC_RELAXED))
    return (kc_fault_record){0};
  pthread_mutex_lock(&fault_mutex);
  kc_fault_record fault = cpu->fault;
  __atomic_store_n(&cpu->fault.claimed, 0, __ATOMIC_RELAXED);
  pthread_mutex_unlock(&fault_mutex);
  return fault;
}
