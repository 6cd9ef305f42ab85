/* The CPU as a device: its settings, its memory and its faults. */
#pragma once

#include "error.h"

#include <stdbool.h>

enum { KCI_MAX_THREADS = 1024 };

typedef struct kci_cpu_stream {
  kc_cpu_arch arch;
  bool streams_well;
  int thread_count;
  kc_parallel_for *parallel_for;
  void *parallel_for_user;
  kc_fault_record fault; /* The earliest one not yet reported. */
} kci_cpu_stream;

/* Reads KERNELC_CPU_ARCH and KERNELC_THREADS. */
kc_status kci_cpu_open(kci_cpu_stream *cpu);

const char *kci_cpu_arch_name(kc_cpu_arch arch);

kc_status kci_cpu_check_address(kci_subject subject, const void *address);

/* Keeps `fault` for the next kci_cpu_take_fault, unless there is an earlier one. */
void kci_cpu_keep_fault(kci_cpu_stream *cpu, const kc_fault_record *fault);

kc_fault_record kci_cpu_take_fault(kci_cpu_stream *cpu);
