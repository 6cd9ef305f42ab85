kernelc_library(KernelcSyntax
  SOURCES GenericBrackets.cpp Lexer.cpp Loader.cpp ParseAttributes.cpp ParseExpr.cpp ParseItem.cpp ParseStmt.cpp Parser.cpp
  DEPENDS KernelcSupport)
