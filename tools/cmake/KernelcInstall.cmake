# The install rules, in two components: `runtime`, and `compiler`, which needs the other.
# The folders are fixed, not those of GNUInstallDirs, since bin/kernelc finds its other parts in ../lib and ../libexec.

include(CMakePackageConfigHelpers)

set(config_folder lib/cmake/kernelc)
set(generated ${PROJECT_BINARY_DIR}/install)

set_target_properties(kernelc_rt PROPERTIES EXPORT_NAME runtime)
set_target_properties(kernelc_rt_shared PROPERTIES EXPORT_NAME runtime_shared)
install(TARGETS kernelc_rt kernelc_rt_shared EXPORT KernelcRuntimeTargets DESTINATION lib COMPONENT runtime
        INCLUDES DESTINATION include)
install(EXPORT KernelcRuntimeTargets NAMESPACE kernelc:: DESTINATION ${config_folder} COMPONENT runtime)
install(DIRECTORY runtime/include/ DESTINATION include COMPONENT runtime)
install(FILES LICENSE DESTINATION share/doc/kernelc-runtime RENAME copyright COMPONENT runtime)

write_basic_package_version_file(${generated}/kernelcConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES tools/cmake/kernelcConfig.cmake tools/cmake/KernelcAddLibrary.cmake ${generated}/kernelcConfigVersion.cmake
        DESTINATION ${config_folder} COMPONENT runtime)

function(_kernelc_install_pkg_config name library)
  configure_file(tools/cmake/kernelc.pc.in ${generated}/${name}.pc @ONLY)
  install(FILES ${generated}/${name}.pc DESTINATION lib/pkgconfig COMPONENT runtime)
endfunction()
_kernelc_install_pkg_config(kernelc libkernelc_rt.a)
_kernelc_install_pkg_config(kernelc-shared libkernelc_rt.so)

if(KERNELC_BUILD_COMPILER)
  # LLVM's libraries need not be where the dynamic linker looks.
  set_target_properties(kernelc PROPERTIES INSTALL_RPATH $ORIGIN/../lib INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS kernelc EXPORT KernelcCompilerTargets DESTINATION bin COMPONENT compiler)
  if(KERNELC_HAS_CUDA)
    install(TARGETS kernelc-nvrtc DESTINATION libexec COMPONENT compiler)
  endif()
  install(EXPORT KernelcCompilerTargets NAMESPACE kernelc:: DESTINATION ${config_folder} COMPONENT compiler)
  install(DIRECTORY examples DESTINATION share/kernelc COMPONENT compiler)
  install(DIRECTORY docs DESTINATION share/doc/kernelc COMPONENT compiler)
  install(FILES README.md DESTINATION share/doc/kernelc COMPONENT compiler)
  install(FILES LICENSE DESTINATION share/doc/kernelc RENAME copyright COMPONENT compiler)
endif()
