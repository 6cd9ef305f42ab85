// Each check is named in its message. Those that no line below expects must be gone.
// RUN: kernelc-opt %s --prove-checks | FileCheck %s --implicit-check-not=array.check --implicit-check-not=array.prefer

!row = !array.view<f32, 1>

// CHECK-LABEL: @grid_and_branches
array.kernel @grid_and_branches {
^bb0(%n: i32):
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  array.grid [%zero : i32] to [%n : i32] {
  ^bb0(%i: i32):
    %inside = arith.cmpi ult, %i, %n : i32
    array.check index %inside, "grid index"
    %left = arith.subi %i, %one : i32
    %left_inside = arith.cmpi ult, %left, %n : i32
    %has_left = arith.cmpi sgt, %i, %zero : i32
    scf.if %has_left {
      array.check index %left_inside, "guarded"
    }
    // CHECK: array.check {{.*}} "after the branch"
    array.check index %left_inside, "after the branch"
    array.check index %left_inside, "repeated"
  }
}

// CHECK-LABEL: @clamped_and_wrapped
array.kernel @clamped_and_wrapped {
^bb0(%n: i32, %k: i32):
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  array.grid [%zero : i32] to [%n : i32] {
  ^bb0(%i: i32):
    %last = arith.subi %n, %one : i32
    %not_negative = arith.maxsi %k, %zero : i32
    %clamped = arith.minsi %not_negative, %last : i32
    %clamped_inside = arith.cmpi ult, %clamped, %n : i32
    array.check index %clamped_inside, "clamped"
    %unsigned = array.rem unsigned %k, %n : i32
    %unsigned_inside = arith.cmpi ult, %unsigned, %n : i32
    array.check index %unsigned_inside, "unsigned remainder"
    %signed = array.rem %k, %n : i32
    %signed_inside = arith.cmpi ult, %signed, %n : i32
    // CHECK: array.check {{.*}} "signed remainder"
    array.check index %signed_inside, "signed remainder"
  }
}

// `i + 2 < n` also holds where the sum has wrapped to a negative number.
// CHECK-LABEL: @index_may_wrap
array.kernel @index_may_wrap {
^bb0(%n: i32):
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  array.grid [%zero : i32] to [%n : i32] {
  ^bb0(%i: i32):
    %next = arith.addi %i, %one : i32
    %next_is_less = arith.cmpi slt, %next, %n : i32
    scf.if %next_is_less {
      %inside = arith.cmpi ult, %next, %n : i32
      array.check index %inside, "cannot wrap"
    }
    %further = arith.addi %i, %two : i32
    %further_is_less = arith.cmpi slt, %further, %n : i32
    scf.if %further_is_less {
      %inside = arith.cmpi ult, %further, %n : i32
      // CHECK: array.check {{.*}} "may wrap"
      array.check index %inside, "may wrap"
    }
  }
}

// CHECK-LABEL: @flattened_index
array.kernel @flattened_index {
^bb0(%narrow_h: i32, %narrow_w: i32):
  %zero = arith.constant 0 : i64
  %h = arith.extsi %narrow_h : i32 to i64
  %w = arith.extsi %narrow_w : i32 to i64
  %size = arith.muli %h, %w : i64
  array.grid [%zero, %zero : i64, i64] to [%h, %w : i64, i64] {
  ^bb0(%y: i64, %x: i64):
    %row = arith.muli %y, %w : i64
    %position = arith.addi %row, %x : i64
    %inside = arith.cmpi ult, %position, %size : i64
    array.check index %inside, "row-major"
    %column = arith.muli %x, %w : i64
    %swapped = arith.addi %column, %y : i64
    %swapped_inside = arith.cmpi ult, %swapped, %size : i64
    // CHECK: array.check {{.*}} "swapped"
    array.check index %swapped_inside, "swapped"
  }
}

// The condition is `m - n >= 0`, in a width that cannot overflow.
// CHECK-LABEL: @at_launch.fast
// CHECK: %[[SUITS:.*]] = arith.cmpi sge, {{.*}} : i128
// CHECK: array.prefer %[[SUITS]]
// CHECK: array.grid
array.kernel @at_launch.fast attributes {fast} {
^bb0(%given: !row, %n: i32, %m: i32, %fewer: i32, %wanted: i1):
  %zero = arith.constant 0 : i32
  %a = array.shaped %given[%m : i32] : !row
  array.grid [%zero : i32] to [%n : i32] {
  ^bb0(%i: i32):
    %inside = arith.cmpi ult, %i, %m : i32
    // CHECK: array.assume
    array.check index %inside, "always reached"
    // A launch that never gets here would lose the fast variant for nothing.
    scf.if %wanted {
      %among_fewer = arith.cmpi ult, %i, %fewer : i32
      // CHECK: array.check {{.*}} "in a branch"
      array.check index %among_fewer, "in a branch"
    }
    %v = array.load %a[%i : i32] : !row
    %k = array.to_integer %v : f32 -> i32
    %k_inside = arith.cmpi ult, %k, %m : i32
    // CHECK: array.check {{.*}} "depends on data"
    array.check index %k_inside, "depends on data"
  }
}

// CHECK-LABEL: @at_launch {
array.kernel @at_launch {
^bb0(%n: i32, %m: i32):
  %zero = arith.constant 0 : i32
  array.grid [%zero : i32] to [%n : i32] {
  ^bb0(%i: i32):
    %inside = arith.cmpi ult, %i, %m : i32
    // CHECK: array.check {{.*}} "general variant"
    array.check index %inside, "general variant"
  }
}

// CHECK-LABEL: @unchecked
array.kernel @unchecked attributes {unchecked} {
^bb0(%at_launch: i1, %inside: i1, %not_zero: i1, %asserted: i1):
  // CHECK: array.check {{.*}} "prologue"
  array.check division %at_launch, "prologue"
  array.grid [] to [] {
    array.check index %inside, "index"
    array.check division %not_zero, "divisor"
    // CHECK: array.check {{.*}} "assertion"
    array.check assertion %asserted, "assertion"
  }
}
