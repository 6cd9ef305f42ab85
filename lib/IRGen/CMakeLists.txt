kernelc_library(KernelcIRGen MLIR
  SOURCES EmitArrays.cpp EmitDerivatives.cpp EmitExprs.cpp EmitFunction.cpp EmitLoops.cpp EmitMaps.cpp EmitModule.cpp
          EmitPlaces.cpp EmitStmts.cpp EmitTextures.cpp EmitTiles.cpp Frontend.cpp
          ScalarBuilder.cpp Slots.cpp TileBuilder.cpp
  DEPENDS KernelcDialect KernelcSema KernelcToolchain)
