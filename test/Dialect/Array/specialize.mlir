// RUN: kernelc-opt %s --specialize | FileCheck %s

!cell = !array.view<i8, 0>

array.storage @table : !cell [] = [7]

// In the general variant, `source` may be the same memory as `target`.
// CHECK-LABEL: array.kernel @copy.fast attributes {fast}
// CHECK: array.load %{{.*}}[] {invariant}
// CHECK: array.load %{{.*}}[] :
// CHECK-LABEL: array.kernel @copy {
// CHECK-NOT: invariant
array.kernel @copy {
^bb0(%given_source: !cell, %given_target: !cell):
  %source = array.shaped %given_source[] : !cell
  %target = array.shaped %given_target[] : !cell
  array.grid [] to [] {
    %new = array.load %source[] : !cell
    %old = array.load %target[] : !cell
    array.store %new, %target[] : !cell
  }
}

// CHECK-LABEL: array.kernel @never_written.fast
// CHECK-LABEL: array.kernel @never_written {
// CHECK-COUNT-2: array.load %{{.*}}[] {invariant}
array.kernel @never_written {
^bb0(%address: i64):
  array.grid [] to [] {
    %table = array.storage_view @table : !cell
    %pointed_at = array.from_address %address[] : !cell
    %constant = array.load %table[] : !cell
    %foreign = array.load %pointed_at[] : !cell
  }
}

// A write through any address may reach every other address, and an argument whose address is taken.
// CHECK-LABEL: array.kernel @written_by_address.fast
// CHECK-NOT: invariant
array.kernel @written_by_address {
^bb0(%given: !cell, %address: i64):
  %argument = array.shaped %given[] : !cell
  array.grid [] to [] {
    %own_address = array.address_of %argument : !cell
    %alias = array.from_address %own_address[] : !cell
    %pointed_at = array.from_address %address[] : !cell
    %foreign = array.load %pointed_at[] : !cell
    array.store %foreign, %alias[] : !cell
    %own = array.load %argument[] : !cell
  }
}
