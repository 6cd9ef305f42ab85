/// kernelc-nvrtc LIBRARY NAME FLAG... compiles the CUDA on its standard input to PTX on its standard output.
///
/// kernelc runs it for each part of a module. In one process the parts would share a heap, whose layout reaches the PTX
/// (see Heap.cpp), and would wait for each other in NVRTC's front end.

#include <nvrtc.h>

#include <dlfcn.h>
#include <pthread.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <sstream>
#include <string>
#include <vector>

namespace {

/// For deeply nested programs. It is address space only, until it is touched.
constexpr size_t stackBytes = 256U << 20;

/// NVRTC lacks these. They may be empty, as it has their functions built in and native code brings their macros.
constexpr std::array standardHeaders = {
    "assert.h", "float.h", "limits.h", "math.h", "stdbool.h", "stddef.h", "stdint.h", "stdio.h", "stdlib.h", "string.h",
    "cassert",  "cfloat",  "climits",  "cmath",  "cstddef",   "cstdint",  "cstdio",   "cstdlib", "cstring"};

struct Job {
  void *library;
  const char *name;
  std::vector<const char *> flags;
  std::string source;
};

#define NVRTC(function) reinterpret_cast<decltype(&function)>(dlsym(job.library, #function))

/// Taking NVRTC down in good order would only cost time.
[[noreturn]] void finish(FILE *stream, const std::string &text) {
  bool isWritten = std::fputs(text.c_str(), stream) != EOF && std::fflush(stream) == 0;
  if (!isWritten)
    std::perror("cannot write the PTX");
  std::_Exit(isWritten && stream == stdout ? EXIT_SUCCESS : EXIT_FAILURE);
}

std::string fetchText(nvrtcProgram program, nvrtcResult (*getSize)(nvrtcProgram, size_t *),
                      nvrtcResult (*get)(nvrtcProgram, char *)) {
  size_t size = 0;
  getSize(program, &size);
  std::string text(size, '\0');
  get(program, text.data());
  return text;
}

void fitFlagsToVersion(Job &job) {
  std::pair version(0, 0);
  NVRTC(nvrtcVersion)(&version.first, &version.second);
  // NVRTC starts the GPU's driver to reach its cache, which a build has no business doing.
  if (version >= std::pair(12, 9))
    job.flags.push_back("--no-cache");
  if (version < std::pair(12, 4))
    std::erase(job.flags, std::string_view("--minimal"));
}

[[noreturn]] void compile(const Job &job) {
  nvrtcProgram program = nullptr;
  std::vector<const char *> headerTexts(standardHeaders.size(), "");
  nvrtcResult status = NVRTC(nvrtcCreateProgram)(&program, job.source.c_str(), job.name, standardHeaders.size(),
                                                 headerTexts.data(), standardHeaders.data());
  if (status == NVRTC_SUCCESS)
    status = NVRTC(nvrtcCompileProgram)(program, static_cast<int>(job.flags.size()), job.flags.data());
  if (status != NVRTC_SUCCESS)
    finish(stderr, std::string(NVRTC(nvrtcGetErrorString)(status)) + "\n" +
                       fetchText(program, NVRTC(nvrtcGetProgramLogSize), NVRTC(nvrtcGetProgramLog)));
  finish(stdout, fetchText(program, NVRTC(nvrtcGetPTXSize), NVRTC(nvrtcGetPTX)));
}

void *openNvrtc(const std::string &path) {
  // NVRTC asks for this one by name, which need not lead the dynamic linker to the toolkit.
  dlopen((path.substr(0, path.rfind('/') + 1) + "libnvrtc-builtins.so").c_str(), RTLD_LAZY);
  void *library = dlopen(path.c_str(), RTLD_LAZY);
  if (!library)
    finish(stderr, dlerror());
  return library;
}

} // namespace

int main(int argc, char **argv) {
  if (argc < 3)
    finish(stderr, "This program is a part of kernelc, which runs it.\n");
  std::ios::sync_with_stdio(false);
  std::ostringstream source;
  source << std::cin.rdbuf();
  Job job{openNvrtc(argv[1]), argv[2], {argv + 3, argv + argc}, std::move(source).str()};
  fitFlagsToVersion(job);

  // A new thread starts with an empty heap, whatever loading the libraries took.
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stackBytes);
  pthread_t thread;
  if (pthread_create(&thread, &attributes, [](void *job) -> void * { compile(*static_cast<Job *>(job)); }, &job) == 0)
    pthread_join(thread, nullptr);
  finish(stderr, "cannot start a thread");
}
