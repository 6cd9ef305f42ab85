// RUN: kernelc-opt %s --copy-asynchronously | FileCheck %s

!doubles = !machine.ptr<f64>

// CHECK-LABEL: @staged
// CHECK: machine.copy_async
// CHECK-NOT: machine.wide_store
machine.func @staged attributes {kernel = "k", slot_count = 2 : i32, fast} {
^bb0(%p: !doubles, %i: i32):
  %ring = machine.shared {offset = 0 : i64, staged} : () -> !doubles
  %a, %b = machine.wide_load %p[%i] {invariant} : !doubles, i32, f64, f64
  machine.wide_store(%a, %b) %ring[%i] : !doubles, i32, f64, f64
}

// Nothing awaits the first store, the second rearranges its values, and the source of the third may change.
// CHECK-LABEL: @left_alone
// CHECK-COUNT-3: machine.wide_store
machine.func @left_alone attributes {kernel = "k", slot_count = 3 : i32, fast} {
^bb0(%p: !doubles, %q: !doubles, %i: i32):
  %ring = machine.shared {offset = 0 : i64, staged} : () -> !doubles
  %plain = machine.shared {offset = 1024 : i64} : () -> !doubles
  %a, %b = machine.wide_load %p[%i] {invariant} : !doubles, i32, f64, f64
  machine.wide_store(%a, %b) %plain[%i] : !doubles, i32, f64, f64
  machine.wide_store(%b, %a) %ring[%i] : !doubles, i32, f64, f64
  %c, %d = machine.wide_load %q[%i] : !doubles, i32, f64, f64
  machine.wide_store(%c, %d) %ring[%i] : !doubles, i32, f64, f64
}
