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
    WarpPrinter.cpp
  DEPENDS KernelcAnalysis KernelcSupport
)

foreach(prelude adds common cpu cuda division hopper map map_cpu map_cuda simd texture tile types warp)
  kernelc_embed(KernelcEmitSource Prelude/${prelude}.prelude)
endforeach()
