/// Passes on what the MLIR stages report, so that it reads like the front end's messages.
#pragma once

#include "kernelc/Interface/ModuleInterface.h"
#include "kernelc/Support/Diagnostics.h"

#include "mlir/IR/Diagnostics.h"

namespace kernelc {

/// Passes visit kernels, variants and targets in their own order, so messages are held back and sorted by position.
class MlirDiagnostics {
public:
  MlirDiagnostics(mlir::MLIRContext &context, DiagnosticEngine &engine, bool withRemarks);

  void flush();

private:
  struct Message {
    Severity severity;
    SourcePosition position;
    std::string text;
    std::vector<Message> notes;
  };

  static Message convert(const mlir::Diagnostic &diagnostic);
  void report(const Message &message);

  DiagnosticEngine &engine;
  std::vector<Message> pending;
  mlir::ScopedDiagnosticHandler handler;
};

} // namespace kernelc
