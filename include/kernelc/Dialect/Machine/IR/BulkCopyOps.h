/// The ops of the machine dialect for Hopper's bulk tensor copies.
#pragma once

#include "kernelc/Dialect/Machine/IR/MachineOps.h"

#define GET_OP_CLASSES
#include "kernelc/Dialect/Machine/IR/BulkCopyOps.h.inc"
