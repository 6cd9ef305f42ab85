/// From the program's arguments to the options of the driver, or of `kernelc run`.
#pragma once

#include "kernelc/Run/Run.h"

#include <variant>

namespace kernelc {

enum class ExitStatus : uint8_t { Success = 0, Failure = 1, WrongUsage = 2 };

/// A status where there is nothing left to do: the help, the version or a mistake has been printed.
using Command = std::variant<DriverOptions, RunOptions, ExitStatus>;

Command parseCommandLine(int argc, char **argv, DiagnosticEngine &diagnostics);

} // namespace kernelc
