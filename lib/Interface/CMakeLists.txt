kernelc_library(KernelcInterface SOURCES Slots.cpp Types.cpp ViewTypes.cpp)
