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
// CHECK-NEXT: machine.await_copies 1
// CHECK-NEXT: machine.barrier
// CHECK: array.store %{{.*}}, %[[RING]]
// CHECK: machine.commit_copies
// CHECK: %[[STAGE:.*]] = array.pick %[[RING]]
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
