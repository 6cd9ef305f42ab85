// What the GPU threads of one tile program do together. Part of MachineOps.td.

#ifndef KERNELC_GROUP_OPS_TD
#define KERNELC_GROUP_OPS_TD

class Machine_GroupOp<string mnemonic, list<Trait> traits = []> : Machine_Op<mnemonic, traits> {
  let assemblyFormat = "operands attr-dict `:` functional-type(operands, results)";
}

def Machine_SharedOp : Machine_GroupOp<"shared", [Pure]> {
  let summary = "A place in this program's shared memory, aligned to 16 bytes";
  let description = [{ A store to `staged` memory need not arrive before the `machine.await_copies` that covers it. }];
  let arguments = (ins I64Attr:$offset, UnitAttr:$staged);
  let results = (outs Machine_PointerType:$result);
}

def Machine_BarrierOp : Machine_GroupOp<"barrier"> {
  let summary = "Waits for the program's threads, and for what they have written";
  let arguments = (ins I64Attr:$threads);
  let assemblyFormat = "$threads attr-dict";
  let hasCanonicalizeMethod = 1;
}

def Machine_TogetherOp : Machine_GroupOp<"together", [SingleBlock, NoTerminator]> {
  let summary = "Runs code that may fault. If it does on any of the program's threads, they all end afterwards";
  let description = [{ With more threads than a warp has, its end is a barrier. }];
  let arguments = (ins I64Attr:$threads);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "$threads attr-dict-with-keyword $region";
}

def Machine_ShuffleOp : Machine_GroupOp<"shuffle", [AllTypesMatch<["value", "result"]>]> {
  let summary = "The value in the lane whose number differs in the bits `lanes`. All lanes of the program take part";
  let arguments = (ins Array_Scalar:$value, I64Attr:$lanes);
  let results = (outs Array_Scalar:$result);
}

def Machine_LaneInWarpOp : Machine_GroupOp<"lane_in_warp", [Pure]> {
  let summary = "The number of this thread in its warp";
  let results = (outs I32:$result);
}

def Machine_ReadLaneOp : Machine_GroupOp<"read_lane", [AllTypesMatch<["value", "result"]>]> {
  let summary = "The value in another lane, whose number is taken modulo 32. The whole warp takes part";
  let arguments = (ins Array_Index:$value, I32:$lane);
  let results = (outs Array_Index:$result);
}

def Machine_LoadMatricesOp : Machine_GroupOp<"load_matrices"> {
  let summary = "`ldmatrix`: four 8 x 8 matrices of half floats, with each lane naming one row in shared memory";
  let arguments = (ins I64:$address, I32:$bytes, I64Attr:$further_bytes, UnitAttr:$transposed);
  let results = (outs Variadic<I32>:$fragments);
}

def Machine_MmaOp : Machine_GroupOp<"mma"> {
  let summary = "`mma.sync`: adds the product of a 16 x 16 and a 16 x 8 matrix of half floats";
  let description = [{ The operands are this lane's four fragments of the first, two of the second, and four sums. }];
  let arguments = (ins TypeAttr:$half, Variadic<AnyTypeOf<[I32, F32]>>:$inputs);
  let results = (outs Variadic<F32>:$sums);
}

def Machine_WarpInProgramOp : Machine_GroupOp<"warp_in_program", [Pure]> {
  let summary = "The number of this warp in a program that has a whole block";
  let results = (outs I32:$result);
}

def Machine_DescribeMatrixOp : Machine_GroupOp<"describe_matrix", [Pure]> {
  let summary = "The descriptor by which `wgmma` reads a swizzled matrix in shared memory";
  let description = [{ The matrix lies in panels of `panel_bytes`, whose rows have `row_bytes`: 32, 64 or 128. }];
  let arguments = (ins I64:$address, I32:$bytes, I64Attr:$further_bytes, I64Attr:$row_bytes, I64Attr:$panel_bytes);
  let results = (outs I64:$result);
}

def Machine_WarpgroupMmaOp : Machine_GroupOp<"warpgroup_mma"> {
  let summary = "`wgmma`: four warps start to add the product of a 64 x 16 and a 16 x `columns` matrix of half floats";
  let description = [{
    `sums` is the address of a local array, of which the op takes `columns` / 2 from `first_sum` on. `rhs` is a
    descriptor. So is `lhs`, or with `first_lhs` it is the address of a local array of which it takes eight half
    floats. An operand is `across` if its rows in memory run across the inner axis rather than along it.
  }];
  let arguments = (ins TypeAttr:$half, I64Attr:$columns, I64:$sums, I64Attr:$first_sum, I64:$lhs,
                       OptionalAttr<I64Attr>:$first_lhs, UnitAttr:$lhs_across, I64:$rhs, UnitAttr:$rhs_across);
}

def Machine_PinRegistersOp : Machine_GroupOp<"pin_registers"> {
  let summary = "Keeps the CUDA compiler from moving accesses to a local array of `count` `element`s past this place";
  let arguments = (ins TypeAttr:$element, I64Attr:$count, I64:$address);
}

def Machine_RenewOp : Machine_GroupOp<"renew", [Pure]> {
  let summary = "The same number, from an addition that `ptxas` keeps in its place";
  let arguments = (ins F32:$value);
  let results = (outs F32:$result);
}

def Machine_PublishOperandsOp : Machine_GroupOp<"publish_operands"> {
  let summary = "Lets `wgmma` see what this thread has written to shared memory, after the next barrier";
  let assemblyFormat = "attr-dict";
}

def Machine_BeginProductsOp : Machine_GroupOp<"begin_products"> {
  let summary = "Opens a batch of `machine.warpgroup_mma`, which sees the registers as they are now";
  let assemblyFormat = "attr-dict";
}

def Machine_CommitProductsOp : Machine_GroupOp<"commit_products"> {
  let summary = "Closes that batch";
  let assemblyFormat = "attr-dict";
}

def Machine_AwaitProductsOp : Machine_GroupOp<"await_products"> {
  let summary = "Waits for all but the `pending` latest batches of this warp's products";
  let arguments = (ins I64Attr:$pending);
  let assemblyFormat = "$pending attr-dict";
}

def Machine_CopyAsyncOp : Machine_GroupOp<"copy_async"> {
  let summary = "Starts to copy 16 bytes from global to shared memory; the offsets count `element`s";
  let arguments = (ins TypeAttr:$element, Machine_PointerType:$to, Array_Index:$to_offset, Machine_PointerType:$from,
                       Array_Index:$from_offset);
}

def Machine_CommitCopiesOp : Machine_GroupOp<"commit_copies"> {
  let summary = "Closes this thread's batch of copies, which may be empty";
  let assemblyFormat = "attr-dict";
}

def Machine_AwaitCopiesOp : Machine_GroupOp<"await_copies"> {
  let summary = "Waits for all but the `pending` latest batches of this thread's copies";
  let arguments = (ins I64Attr:$pending);
  let assemblyFormat = "$pending attr-dict";
}

#endif
