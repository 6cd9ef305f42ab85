# What CPack makes: a .deb for each component, and one tarball of both.

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_CONTACT "The kernelc project")
set(CPACK_PACKAGE_FILE_NAME kernelc-${PROJECT_VERSION}-linux-x86_64)
if(NOT KERNELC_BUILD_COMPILER)
  set(CPACK_PACKAGE_FILE_NAME kernelc-runtime-${PROJECT_VERSION}-linux-x86_64)
endif()
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_SOURCE_IGNORE_FILES "/\\.git(/|$)" "/build(-[^/.]*)?/" "/__pycache__/" "/\\.[a-z]+_cache/")

set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)

set(CPACK_DEBIAN_RUNTIME_PACKAGE_NAME kernelc-runtime)
set(CPACK_DEBIAN_RUNTIME_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_RUNTIME_DESCRIPTION "The C runtime and its headers: all that a program needs to link compiled modules.")

set(CPACK_DEBIAN_COMPILER_PACKAGE_NAME kernelc)
set(CPACK_DEBIAN_COMPILER_DESCRIPTION "The compiler, its manual and its examples.")
# Beyond the libraries that it links: Clang's own headers, the C and C++ headers for native code, and cc for --shared.
set(CPACK_DEBIAN_COMPILER_PACKAGE_DEPENDS
    "kernelc-runtime (= ${PROJECT_VERSION}), libclang-common-${LLVM_VERSION_MAJOR}-dev, g++")
if(KERNELC_HAS_CUDA)
  # The toolkit is opened at run time, and is often installed without a package.
  set(CPACK_DEBIAN_COMPILER_PACKAGE_SUGGESTS cuda-toolkit)
endif()

include(CPack)
