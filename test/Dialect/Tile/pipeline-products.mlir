// RUN: kernelc-opt %s --pipeline-products | FileCheck %s

!stack = !array.view<f16, 3>
!halves = !array.view<f16, 2>
!sums = !array.view<f32, 2>

// Two stages are filled ahead. Each trip waits for its own, and fills a third before it multiplies.
// CHECK-LABEL: @ring
// CHECK: %[[RING:.*]] = array.local [3, 16, 16]
// CHECK: scf.for %{{.*}} to %c2_i32
// CHECK: array.store %{{.*}}, %[[RING]]
// CHECK: machine.commit_copies
// CHECK: scf.for
// CHECK: machine.await_copies 1
// CHECK-NEXT: machine.barrier
// CHECK: %[[STAGE:.*]] = array.pick %[[RING]]
// CHECK: array.store %{{.*}}, %[[RING]]
// CHECK: machine.commit_copies
// CHECK: tile.product %[[STAGE]], %[[STAGE]]
array.kernel @ring attributes {tile.program, tile.stages = 3 : i32} {
^bb0(%given_a: !stack, %n: i32):
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %size = arith.constant 256 : i32
  %a = array.shaped %given_a[%size, %size, %size : i32, i32, i32] : !stack
  array.grid [%zero : i32] to [%one : i32] {
  ^bb0(%point: i32):
    %sums = array.local [16, 16] : !sums
    scf.for %trip = %zero to %n step %one : i32 {
      %t = array.local [16, 16] {uninitialized} : !halves
      tile.each [16, 16] {
      ^bb0(%y: i32, %x: i32):
        %v = array.load %a[%trip, %y, %x : i32, i32, i32] {invariant} : !stack
        array.store %v, %t[%y, %x : i32, i32] : !halves
        tile.yield
      }
      tile.product %t, %t, %sums : (!halves, !halves, !sums) -> ()
    }
  }
}

// Memory that may change cannot be read early.
// CHECK-LABEL: @writable
// CHECK-NOT: machine.commit_copies
// CHECK: tile.product
array.kernel @writable attributes {tile.program} {
^bb0(%given_a: !stack, %n: i32):
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %size = arith.constant 256 : i32
  %a = array.shaped %given_a[%size, %size, %size : i32, i32, i32] : !stack
  array.grid [%zero : i32] to [%one : i32] {
  ^bb0(%point: i32):
    %sums = array.local [16, 16] : !sums
    scf.for %trip = %zero to %n step %one : i32 {
      %t = array.local [16, 16] {uninitialized} : !halves
      tile.each [16, 16] {
      ^bb0(%y: i32, %x: i32):
        %v = array.load %a[%trip, %y, %x : i32, i32, i32] : !stack
        array.store %v, %t[%y, %x : i32, i32] : !halves
        tile.yield
      }
      tile.product %t, %t, %sums : (!halves, !halves, !sums) -> ()
    }
  }
}

// Warpgroups start a trip's product before its copies, and wait only for that of the trip before.
// CHECK-LABEL: @in_flight
// CHECK: array.local [6, 64, 64]
// CHECK: machine.bulk_map {{.*}}columns = 64 : i64, inner_axes = 1 : i64, rank = 3 : i64, rows = 64
// CHECK: machine.bulk_open
// CHECK: machine.barrier
// CHECK: scf.for %{{.*}} to %c5_i32
// CHECK: machine.bulk_copy
// CHECK: scf.for
// CHECK: machine.bulk_await
// CHECK-NOT: machine.barrier
// CHECK: tile.product {{.*}}tile.in_flight
// CHECK-NOT: machine.
// CHECK: machine.await_products 1
// CHECK-NEXT: machine.barrier
// CHECK: machine.bulk_copy
// CHECK: machine.barrier
// CHECK: machine.bulk_close
array.kernel @in_flight attributes {machine.hopper, tile.program, tile.warps = 4 : i32} {
^bb0(%given_a: !stack, %n: i32):
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %size = arith.constant 256 : i32
  %a = array.shaped %given_a[%size, %size, %size : i32, i32, i32] : !stack
  array.grid [%zero : i32] to [%one : i32] {
  ^bb0(%point: i32):
    %sums = array.local [64, 64] : !sums
    scf.for %trip = %zero to %n step %one : i32 {
      %t = array.local [64, 64] {uninitialized} : !halves
      tile.each [64, 64] {
      ^bb0(%y: i32, %x: i32):
        %v = array.load %a[%trip, %y, %x : i32, i32, i32] {invariant} : !stack
        array.store %v, %t[%y, %x : i32, i32] : !halves
        tile.yield
      }
      tile.product %t, %t, %sums : (!halves, !halves, !sums) -> ()
    }
  }
}

// CHECK-LABEL: @sums_wanted
// CHECK: scf.for %{{.*}} to %c3_i32
// CHECK-NOT: {{in_flight|await_products}}
array.kernel @sums_wanted attributes {machine.hopper, tile.program, tile.warps = 4 : i32} {
^bb0(%given_a: !stack, %n: i32):
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %size = arith.constant 256 : i32
  %a = array.shaped %given_a[%size, %size, %size : i32, i32, i32] : !stack
  array.grid [%zero : i32] to [%one : i32] {
  ^bb0(%point: i32):
    %sums = array.local [64, 64] : !sums
    scf.for %trip = %zero to %n step %one : i32 {
      %t = array.local [64, 64] {uninitialized} : !halves
      tile.each [64, 64] {
      ^bb0(%y: i32, %x: i32):
        %v = array.load %a[%trip, %y, %x : i32, i32, i32] {invariant} : !stack
        array.store %v, %t[%y, %x : i32, i32] : !halves
        tile.yield
      }
      tile.product %t, %t, %sums : (!halves, !halves, !sums) -> ()
      %first = array.load %sums[%zero, %zero : i32, i32] : !sums
    }
  }
}

// A later trip's loads are in bounds only once its check has passed.
// CHECK-LABEL: @checked
// CHECK-NOT: machine.commit_copies
array.kernel @checked attributes {tile.program, tile.stages = 3 : i32} {
^bb0(%given_a: !stack, %n: i32):
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %size = arith.constant 256 : i32
  %a = array.shaped %given_a[%size, %size, %size : i32, i32, i32] : !stack
  array.grid [%zero : i32] to [%one : i32] {
  ^bb0(%point: i32):
    %sums = array.local [16, 16] : !sums
    scf.for %trip = %zero to %n step %one : i32 {
      %inside = arith.cmpi ult, %trip, %size : i32
      array.check index %inside, "index {} is out of bounds (extent {})" (%trip, %size : i32, i32)
      %t = array.local [16, 16] {uninitialized} : !halves
      tile.each [16, 16] {
      ^bb0(%y: i32, %x: i32):
        %v = array.load %a[%trip, %y, %x : i32, i32, i32] {invariant} : !stack
        array.store %v, %t[%y, %x : i32, i32] : !halves
        tile.yield
      }
      tile.product %t, %t, %sums : (!halves, !halves, !sums) -> ()
    }
  }
}
