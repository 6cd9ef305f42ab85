kernelc_library(KernelcEmitHost
  SOURCES CNames.cpp Declarations.cpp Derivatives.cpp Header.cpp Launchers.cpp Reflection.cpp RuntimeHeaders.cpp Tables.cpp Text.cpp
          ImportedTypes.cpp
  DEPENDS KernelcInterface KernelcSupport)

set_property(SOURCE Reflection.cpp PROPERTY COMPILE_DEFINITIONS KERNELC_VERSION="${PROJECT_VERSION}")
kernelc_embed(KernelcEmitHost ${PROJECT_SOURCE_DIR}/runtime/include/kernelc/runtime.h)
kernelc_embed(KernelcEmitHost ${PROJECT_SOURCE_DIR}/runtime/include/kernelc/abi.h)
