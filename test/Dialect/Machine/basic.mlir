// Every op prints as it was written, and survives the generic form.
// RUN: kernelc-opt %s | kernelc-opt | FileCheck %s
// RUN: kernelc-opt %s --mlir-print-op-generic | kernelc-opt | FileCheck %s

!floats = !machine.ptr<f32>

array.storage @hits : !array.view<f32, 1> [16]

// CHECK-LABEL: machine.func @pointers attributes {block_shape = array<i32: 32, 8, 1>, fast, kernel = "k", persistent,
// CHECK-SAME: points_per_thread = 4 : i32, slot_count = 1 : i32}
machine.func @pointers attributes {kernel = "k", slot_count = 1 : i32, fast, persistent, points_per_thread = 4 : i32,
                                   block_shape = array<i32: 32, 8, 1>} {
^bb0(%i: i32):
  // CHECK: machine.storage_pointer @hits : !machine.ptr<f32>
  %hits = machine.storage_pointer @hits : !floats
  // CHECK: machine.local 64 : !machine.ptr<f32>
  %stack = machine.local 64 : !floats
  // CHECK: machine.address %{{.*}} {only_tested} : !machine.ptr<f32>
  %address = machine.address %hits {only_tested} : !floats
  // CHECK: machine.widen %{{.*}} : i32 to i64
  %offset = machine.widen %i : i32 to i64
  // CHECK: machine.aligned
  %aligned = machine.aligned
  // CHECK: machine.thread_index 0 : i32
  %thread = machine.thread_index 0 : i32
  // CHECK: machine.thread_count 2 : i64
  %threads = machine.thread_count 2 : i64
}

// CHECK-LABEL: @scalar_accesses
func.func @scalar_accesses(%p: !floats, %address: i64, %i: i32) {
  // CHECK: machine.load %{{.*}}[%{{.*}}] {invariant} : i64, i32, f32
  %v = machine.load %address[%i] {invariant} : i64, i32, f32
  // CHECK: machine.store %{{.*}}, %{{.*}}[%{{.*}}] : !machine.ptr<f32>, i32, f32
  machine.store %v, %p[%i] : !floats, i32, f32
  // CHECK: %[[PAIR:.*]]:2 = machine.wide_load %{{.*}}[%{{.*}}] : !machine.ptr<f32>, i32, f32, f32
  %pair:2 = machine.wide_load %p[%i] : !floats, i32, f32, f32
  // CHECK: machine.wide_store(%[[PAIR]]#1, %[[PAIR]]#0) %{{.*}}[%{{.*}}]
  machine.wide_store(%pair#1, %pair#0) %p[%i] : !floats, i32, f32, f32
  // CHECK: machine.add shared_by row %
  machine.add shared_by row %v, %p[%i] : !floats, i32, f32
  // CHECK: machine.atomic max %
  %old = machine.atomic max %v, %p[%i] : !floats, i32, f32
  // CHECK: machine.compare_and_swap %{{.*}}, %{{.*}}, %{{.*}}[%{{.*}}]
  %seen = machine.compare_and_swap %old, %v, %p[%i] : !floats, i32, f32
  return
}

// CHECK-LABEL: @sums
func.func @sums(%v: f32) {
  // CHECK: %[[SUM:.*]] = machine.sum : !machine.sum<f32>
  %sum = machine.sum : !machine.sum<f32>
  // CHECK: machine.increase %[[SUM]] by %
  machine.increase %sum by %v : !machine.sum<f32>
  // CHECK: machine.total %[[SUM]]
  %total = machine.total %sum : !machine.sum<f32>
  return
}

// CHECK-LABEL: @lanes
func.func @lanes(%p: !floats, %i: i32, %offsets: vector<4xi32>, %mask: vector<4xi1>) {
  // CHECK: machine.load {{.*}} if %{{.*}} : vector<4xi1> {stride = 3 : i64} : !machine.ptr<f32>, i32, vector<4xf32>
  %v = machine.load %p[%i] if %mask : vector<4xi1> {stride = 3} : !floats, i32, vector<4xf32>
  // CHECK: machine.store {{.*}} if %{{.*}} : vector<4xi1> : !machine.ptr<f32>, vector<4xi32>, vector<4xf32>
  machine.store %v, %p[%offsets] if %mask : vector<4xi1> : !floats, vector<4xi32>, vector<4xf32>
  // CHECK: machine.each_lane %{{.*}} : vector<4xi1> -> vector<4xi32>
  // CHECK: machine.yield %{{.*}} : i32
  %each = machine.each_lane %mask : vector<4xi1> -> vector<4xi32> {
  ^bb0(%lane: index):
    machine.yield %i : i32
  }
  return
}

// CHECK-LABEL: @warps
func.func @warps(%p: !floats, %i: i32, %v: f32) {
  // CHECK: machine.wide_add shared_by neighbours(%{{.*}}, %{{.*}}) %{{.*}}[%{{.*}}] {lead = 0 : i64}
  machine.wide_add shared_by neighbours (%v, %v) %p[%i] {lead = 0} : !floats, i32, f32, f32
  // CHECK: machine.prefetch %{{.*}}[%{{.*}}] : !machine.ptr<f32>, i32, f32
  machine.prefetch %p[%i] : !floats, i32, f32
  // CHECK: machine.can_stage
  %together = machine.can_stage
  // CHECK: machine.stage %{{.*}}[%{{.*}}] {buffer = 0 : i32, loads = 3 : i32}
  %copy = machine.stage %p[%i] {loads = 3 : i32, buffer = 0 : i32} : !floats, i32, !floats
  return
}
