#include "MlirDiagnostics.h"

#include "kernelc/Backend/Backend.h"

namespace kernelc {
namespace {

Severity severityOf(const mlir::Diagnostic &diagnostic) {
  switch (diagnostic.getSeverity()) {
  case mlir::DiagnosticSeverity::Error:
    return Severity::Error;
  case mlir::DiagnosticSeverity::Warning:
    return Severity::Warning;
  case mlir::DiagnosticSeverity::Remark:
    return Severity::Remark;
  case mlir::DiagnosticSeverity::Note:
    return Severity::Note;
  }
  llvm_unreachable("unknown severity");
}

} // namespace

MlirDiagnostics::MlirDiagnostics(mlir::MLIRContext &context, DiagnosticEngine &engine, bool withRemarks)
    : engine(engine), handler(&context, [this, withRemarks](mlir::Diagnostic &diagnostic) {
        if (withRemarks || severityOf(diagnostic) != Severity::Remark)
          pending.push_back(convert(diagnostic));
        return mlir::success();
      }) {}

MlirDiagnostics::Message MlirDiagnostics::convert(const mlir::Diagnostic &diagnostic) {
  Message message{severityOf(diagnostic), sourcePosition(diagnostic.getLocation()), diagnostic.str(), {}};
  for (const mlir::Diagnostic &note : diagnostic.getNotes())
    message.notes.push_back(convert(note));
  return message;
}

void MlirDiagnostics::flush() {
  auto key = [](const Message &message) {
    return std::tie(message.position.file, message.position.line, message.position.column);
  };
  llvm::stable_sort(pending, [&](const Message &a, const Message &b) { return key(a) < key(b); });
  for (const Message &message : std::exchange(pending, {}))
    report(message);
}

void MlirDiagnostics::report(const Message &message) {
  const SourcePosition &position = message.position;
  if (position.file.empty())
    engine.report(message.severity, SourceLoc(), message.text);
  else
    engine.report(message.severity, position.file, position.line, position.column, message.text);
  for (const Message &note : message.notes)
    report(note);
}

} // namespace kernelc
