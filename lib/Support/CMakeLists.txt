kernelc_library(KernelcSupport SOURCES Diagnostics.cpp SourceFile.cpp)
