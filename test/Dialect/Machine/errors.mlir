// RUN: kernelc-opt %s --split-input-file --verify-diagnostics

func.func @narrow_address(%address: i32, %i: i32) {
  // expected-error @below {{must be pointer or address}}
  %v = machine.load %address[%i] : i32, i32, f32
  return
}

// -----

func.func @float_offset(%p: !machine.ptr<f32>, %x: f32) {
  // expected-error @below {{must be signless-integer}}
  %v = machine.load %p[%x] : !machine.ptr<f32>, f32, f32
  return
}

// -----

func.func @mask_of_numbers(%p: !machine.ptr<f32>, %i: i32, %mask: vector<4xi32>) {
  // expected-error @below {{must be bool-like}}
  %v = machine.load %p[%i] if %mask : vector<4xi32> : !machine.ptr<f32>, i32, vector<4xf32>
  return
}

// -----

func.func @wide_load_of_lanes(%p: !machine.ptr<f32>, %i: i32) {
  // expected-error @below {{scalar}}
  %v:2 = machine.wide_load %p[%i] : !machine.ptr<f32>, i32, vector<4xf32>, vector<4xf32>
  return
}

// -----

func.func @atomic_of_two_types(%p: !machine.ptr<f32>, %i: i32, %x: f32) {
  // expected-error @below {{have same type}}
  %old = "machine.atomic"(%x, %p, %i) {kind = 0 : i32} : (f32, !machine.ptr<f32>, i32) -> i32
  return
}

// -----

func.func @sum_of_another_type(%sum: !machine.sum<f32>, %i: i32) {
  // expected-error @below {{has the type of the sum}}
  "machine.increase"(%sum, %i) : (!machine.sum<f32>, i32) -> ()
  return
}

// -----

func.func @widening_changes_shape(%i: i32) {
  // expected-error @below {{if a result is non-scalar}}
  %lanes = machine.widen %i : i32 to vector<4xi64>
  return
}

// -----

func.func @yield_outside_lanes() {
  // expected-error @below {{expects parent op 'machine.each_lane'}}
  machine.yield
}

// -----

// expected-error @below {{requires attribute 'slot_count'}}
machine.func @no_slots attributes {kernel = "k"} {
^bb0(%n: i32):
}
