/// Making and passing on the runner's errors.
#pragma once

#include "llvm/Support/Error.h"

#include <fmt/format.h>

/// Returns an `llvm::Error` from the enclosing function, unless it is a success.
#define RETURN_IF_ERROR(expression)                                                                                    \
  do {                                                                                                                 \
    if (llvm::Error returnedError = (expression))                                                                      \
      return returnedError;                                                                                            \
  } while (false)

namespace kernelc::run {

template <typename... Arguments>
llvm::Error refuse(fmt::format_string<Arguments...> format, Arguments &&...arguments) {
  return llvm::createStringError(fmt::format(format, std::forward<Arguments>(arguments)...));
}

/// Puts `context` and a colon before the message of a failure.
inline llvm::Error within(const std::string &context, llvm::Error error) {
  if (!error)
    return error;
  return llvm::createStringError(context + ": " + llvm::toString(std::move(error)));
}

} // namespace kernelc::run
