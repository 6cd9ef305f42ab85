kernelc_library(KernelcRun
  SOURCES Arguments.cpp ArrayText.cpp Benchmark.cpp Call.cpp DerivativeCheck.cpp Extents.cpp FiniteDifferences.cpp
          HostArray.cpp Literal.cpp Npy.cpp NpyHeader.cpp Run.cpp Scalars.cpp
  DEPENDS KernelcDriver kernelc_rt)
