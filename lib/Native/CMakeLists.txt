kernelc_library(KernelcNative
  SOURCES CppTypes.cpp NativeCode.cpp SectionFunction.cpp TargetSource.cpp
  DEPENDS KernelcSema KernelcToolchain)

foreach(prelude arrays checking cpu cuda values)
  kernelc_embed(KernelcNative Prelude/${prelude}.prelude)
endforeach()
