kernelc_library(KernelcSupport SOURCES Diagnostics.cpp LineDirective.cpp SourceFile.cpp Suggestion.cpp)
