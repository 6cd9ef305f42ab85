# main.py needs only the .fatbin and the .json that this leaves in bare_fatbin.kernelc.
if(KERNELC_HAS_CUDA)
  kernelc_add_library(bare_fatbin SOURCES table.kc TARGETS cuda)
endif()
