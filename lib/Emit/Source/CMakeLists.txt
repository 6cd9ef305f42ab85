kernelc_library(KernelcEmitSource MLIR
  SOURCES
    CppPrinter.cpp
    CudaPrinter.cpp
    Expressions.cpp
    FunctionPrinter.cpp
    GroupPrinter.cpp
    MemoryPrinter.cpp
    Names.cpp
    Spelling.cpp
    TexturePrinter.cpp
  DEPENDS KernelcAnalysis KernelcSupport
)

foreach(prelude common cpu cuda hopper map map_cpu map_cuda simd texture tile types)
  kernelc_embed(KernelcEmitSource Prelude/${prelude}.prelude)
endforeach()
