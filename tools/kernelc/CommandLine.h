/// From the program's arguments to the driver's options.
#pragma once

#include "kernelc/Driver/Driver.h"

#include <variant>

namespace kernelc {

enum class ExitStatus : uint8_t { Success = 0, Failure = 1, WrongUsage = 2 };

/// Gives a status where there is nothing to compile: it has printed the help, the version or a mistake.
std::variant<DriverOptions, ExitStatus> parseCommandLine(int argc, char **argv, DiagnosticEngine &diagnostics);

} // namespace kernelc
