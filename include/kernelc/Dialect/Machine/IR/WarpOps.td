// What the independent threads of a GPU's warp do together, when they happen to be at one place. Part of MachineOps.td.

#ifndef KERNELC_MACHINE_WARP_OPS_TD
#define KERNELC_MACHINE_WARP_OPS_TD

def Machine_CanStageOp : Machine_Op<"can_stage"> {
  let summary = "Whether this thread's whole warp is here, and has room in shared memory";
  let results = (outs I1:$result);
  let assemblyFormat = "attr-dict";
}

def Machine_StageOp : Machine_AccessOp<"stage", "getType().getElementType()"> {
  let summary = "Copies to shared memory what the threads of a warp are all about to read";
  let description = [{
    That is `loads` times 512 bytes, which are aligned to 16 and invariant. The result stands for `base`, at those offsets,
    until the op runs again. The whole warp must run it alike. `buffer` tells a function's buffers apart.
  }];
  let arguments = (ins Machine_Base:$base, Array_Index:$offset, I32Attr:$loads, I32Attr:$buffer);
  let results = (outs Machine_PointerType:$result);
  let assemblyFormat = element # ending # "qualified(type($result))";
}

def Machine_RingOp : Machine_GroupOp<"ring"> {
  let summary = "The threads of this warp that are here, as a mask, and this one's place among them";
  let description = [{
    They are a ring if they are the warp's first, four or more, and agree on all `shared` values. All of them must then
    run the ring's other ops alike. The block has at most 256 threads.
  }];
  let arguments = (ins Variadic<Array_Scalar>:$shared);
  let results = (outs I32:$threads, I32:$place, I1:$is_ring);
}

def Machine_RingShareOp : Machine_GroupOp<"ring_share"> {
  let summary = "Puts each thread's values, of at most 16 bytes, in shared memory";
  let description = [{
    The result points to this thread's. Those of the next threads follow, once round the ring, until a `buffer` of this
    number is filled again.
  }];
  let arguments = (ins I32:$threads, Variadic<Array_Scalar>:$values, I32Attr:$buffer);
  let results = (outs Machine_PointerType:$result);
}

def Machine_RingPassOp : Machine_GroupOp<"ring_pass"> {
  let summary = "Gives up a sum, for that of the next thread in the ring";
  let arguments = (ins I32:$threads, Machine_SumType:$sum);
}

def Machine_RingAnyOp : Machine_GroupOp<"ring_any"> {
  let summary = "Whether a condition holds on any thread of the ring";
  let arguments = (ins I32:$threads, I1:$condition);
  let results = (outs I1:$result);
}

#endif
