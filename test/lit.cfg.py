"""Runs the .kc, .mlir and .test files under test/ with kernelc, kernelc-opt and LLVM's test tools on the path."""

import os
from pathlib import Path

import lit.formats

source = Path(config.kernelc_source_dir)
build = Path(config.kernelc_binary_dir)

config.name = "kernelc"
config.test_format = lit.formats.ShTest()
config.suffixes = [".kc", ".mlir", ".test"]
config.excludes = ["Inputs", "Docs", "Execution", "Integration", "Python", "Runtime", "Stress", "bench"]
config.test_source_root = str(source / "test")
config.test_exec_root = str(build / "test")
config.environment["PATH"] = os.pathsep.join([str(build / "bin"), config.llvm_tools_dir, os.environ["PATH"]])
config.substitutions.append(("%runtime_include", str(source / "runtime" / "include")))
config.available_features.add("cuda" if config.kernelc_has_cuda else "no-cuda")
