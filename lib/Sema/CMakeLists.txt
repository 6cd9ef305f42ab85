kernelc_library(KernelcSema
  SOURCES Builtins.cpp CallGraph.cpp CheckAccess.cpp CheckCalls.cpp CheckConstants.cpp CheckDerivatives.cpp
          CheckExprs.cpp CheckFunctions.cpp CheckImports.cpp CheckItems.cpp CheckMaps.cpp CheckNative.cpp
          CheckStmts.cpp CheckTextures.cpp CheckTiles.cpp CheckTypes.cpp
          Conversions.cpp Deduction.cpp Describe.cpp Evaluator.cpp ExprBuilder.cpp Literals.cpp Operators.cpp
          PrintFormat.cpp ScalarFolding.cpp TileBuiltins.cpp TileExprs.cpp Tree.cpp Type.cpp UnknownNames.cpp
  DEPENDS KernelcInterface KernelcSyntax)
kernelc_embed(KernelcSema Builtins.kc)
# Nearly every source here starts with this header.
target_precompile_headers(KernelcSema PRIVATE Checker.h)
