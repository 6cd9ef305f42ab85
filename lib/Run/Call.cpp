#include "Call.h"

#include "Errors.h"

#include "llvm/ADT/STLExtras.h"

namespace kernelc::run {
namespace {

using Kind = ParameterInterface::Kind;

kc_dtype dtypeOf(ScalarKind kind) { return kc_dtype(KC_BOOL + int(kind)); }

kc_array describe(const HostArray &array) {
  Shape shape = array.shape();
  int rank = int(shape.size());
  if (array.type().structIndex)
    return kc_array_of_structs(array.data(), sizeOf(array.type(), array.module()), rank, shape.data());
  return kc_array_of(array.data(), dtypeOf(array.type().scalar), rank, shape.data());
}

} // namespace

llvm::Error check(kc_status status) {
  return status == KC_OK ? llvm::Error::success() : llvm::createStringError(llvm::Twine(kc_last_error()));
}

Call::~Call() {
  for (Argument &argument : arguments)
    kc_free(program.stream, argument.array);
}

llvm::Error Call::add(const ParameterInterface &parameter, const HostArray &value) {
  Argument &argument = arguments.emplace_back();
  argument.kind = parameter.kind;
  if (parameter.kind == Kind::Value) {
    argument.bytes.resize(value.bytes());
    pointers.push_back(argument.bytes.data());
  } else {
    RETURN_IF_ERROR(
        within("'" + parameter.name + "'", check(kc_alloc_like(program.stream, &argument.array, describe(value)))));
    argument.buffer = {argument.array.data, size_t(value.bytes())};
    pointers.push_back(parameter.kind == Kind::Array ? static_cast<const void *>(&argument.array) : &argument.buffer);
  }
  return upload(arguments.size() - 1, value);
}

llvm::Error Call::addAll(const KernelInterface &kernel, const std::vector<HostArray> &values) {
  for (auto [parameter, value] : llvm::zip(kernel.parameters, values))
    RETURN_IF_ERROR(add(parameter, value));
  return llvm::Error::success();
}

llvm::Error Call::upload(size_t number, const HostArray &value) {
  Argument &argument = arguments[number];
  if (argument.kind == Kind::Value)
    std::copy_n(value.data(), value.bytes(), argument.bytes.begin());
  else
    RETURN_IF_ERROR(check(kc_copy(program.stream, argument.array, describe(value))));
  return check(kc_sync(program.stream));
}

llvm::Error Call::download(size_t number, HostArray &value) const {
  RETURN_IF_ERROR(check(kc_copy(program.stream, describe(value), arguments[number].array)));
  return check(kc_sync(program.stream));
}

llvm::Error Call::zeroGlobals() const {
  for (uint32_t index = 0; index < program.info->global_count; ++index) {
    kc_buffer global;
    RETURN_IF_ERROR(check(kc_module_global(program.stream, program.info, index, &global)));
    auto bytes = int64_t(global.bytes);
    RETURN_IF_ERROR(check(kc_zero(program.stream, kc_array_of(global.data, KC_U8, 1, &bytes))));
  }
  return check(kc_sync(program.stream));
}

llvm::Error Call::launch(const kc_kernel_info &kernel) const {
  RETURN_IF_ERROR(check(kc_launch(program.stream, &kernel, pointers.data())));
  return check(kc_sync(program.stream));
}

llvm::Expected<size_t> Call::residualBytes(const kc_kernel_info &kernel) const {
  size_t bytes = 0;
  RETURN_IF_ERROR(check(kc_residual_bytes(program.stream, &kernel, pointers.data(), &bytes)));
  return bytes;
}

} // namespace kernelc::run
