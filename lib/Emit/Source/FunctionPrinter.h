/// Prints one `machine.func`, statement by statement. It serves both targets, whose preludes share their names.
#pragma once

#include "Expressions.h"
#include "Names.h"
#include "kernelc/Dialect/Machine/IR/LaneOps.h"
#include "kernelc/Interface/GeneratedCode.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

#include <fmt/format.h>

namespace kernelc {

/// What the functions of one source file share.
struct FileScope {
  bool cuda = false;
  /// Whether each line is marked with the line of the source that it comes from.
  bool debugInfo = false;
  Names names;
  /// By symbol.
  llvm::StringMap<std::string> storageNames;
};

bool usesMaps(mlir::ModuleOp module);

class FunctionPrinter {
public:
  struct Parameter {
    mlir::BlockArgument argument;
    std::string type;
    std::string name;
  };

  FunctionPrinter(machine::FuncOp function, const FileScope &file);

  /// The arguments that the function uses.
  llvm::ArrayRef<Parameter> getParameters() const { return parameters; }
  /// The parameters after those.
  llvm::ArrayRef<CudaEntry::TensorMap> getTensorMaps() const { return tensorMaps; }

  /// `head`, the parameter list and the body.
  std::string print(llvm::StringRef head);

private:
  // Values.
  void addParameter(mlir::BlockArgument argument);
  std::string textOf(mlir::Value value) const { return expressions.at(value).text; }
  std::string nameFor(mlir::Value value, llvm::StringRef otherwise = "t");
  void define(mlir::Value value, const std::string &initializer, llvm::StringRef otherwise = "t");
  /// For the prelude's functions that return several values in a `kc::pack`.
  void definePack(mlir::ValueRange values, llvm::StringRef wish, const std::string &initializer);
  llvm::SmallVector<std::string> declareVariables(mlir::ValueRange values, mlir::ValueRange initialValues = {});
  void assign(llvm::ArrayRef<std::string> variables, mlir::ValueRange values);
  bool printAsExpression(mlir::Operation *op);

  // Statements.
  void printBlock(mlir::Block &block);
  void printOp(mlir::Operation *op);
  void printIf(mlir::scf::IfOp branch);
  void printFor(mlir::scf::ForOp loop);
  void printWhile(mlir::scf::WhileOp loop);
  void printEachLane(machine::EachLaneOp each);
  void printCall(machine::CallOp call);
  void printCheck(array::CheckOp check);
  void printPrint(array::PrintOp print);

  // Tile programs, in GroupPrinter.cpp.
  void addTensorMaps();
  bool printBulkCopyOp(mlir::Operation *op, llvm::function_ref<std::string()> operands);
  bool printGroupOp(mlir::Operation *op);
  void printTogether(machine::TogetherOp together);

  // In WarpPrinter.cpp.
  bool printWarpOp(mlir::Operation *op);
  void printRing(machine::RingOp ring);

  // In TexturePrinter.cpp.
  bool printTextureOp(mlir::Operation *op);

  // Memory, in MemoryPrinter.cpp.
  bool printMemoryOp(mlir::Operation *op);
  std::string pointerOf(machine::AccessOpInterface access) const;
  std::string addressOf(machine::AccessOpInterface access) const;
  std::string placeOfLanes(machine::AccessOpInterface access) const;
  std::string spellLoad(machine::LoadOp load) const;
  void printStore(machine::StoreOp store);
  std::optional<Expression> spellWidenedPart(mlir::Operation *op) const;
  void printWideLoad(machine::WideLoadOp load);
  void printLanesLoad(machine::LanesLoadOp load);
  void printLanesStore(machine::LanesStoreOp store);
  std::string listOf(mlir::ValueRange values) const;
  std::string valueNameFor(machine::AccessOpInterface load) const;

  template <typename... Arguments>
  void line(fmt::format_string<Arguments...> format, Arguments &&...arguments) {
    markLine();
    out.append(2 * depth, ' ');
    out += fmt::format(format, std::forward<Arguments>(arguments)...);
    out += '\n';
  }
  void markLine();
  void indented(llvm::function_ref<void()> printInside);

  machine::FuncOp function;
  const FileScope &file;
  Names names;
  llvm::SmallVector<Parameter> parameters;
  llvm::SmallVector<CudaEntry::TensorMap, 0> tensorMaps;
  llvm::SmallVector<std::string, 0> tensorMapNames;
  llvm::DenseMap<mlir::Value, Expression> expressions;
  /// The variable that holds all the results of an op.
  llvm::DenseMap<mlir::Operation *, std::string> packs;
  std::string out;
  size_t depth = 0;
  /// Of the innermost op being printed that has a place in the source.
  mlir::Location origin;
};

} // namespace kernelc
