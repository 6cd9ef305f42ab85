// RUN: kernelc-opt %s --canonicalize | FileCheck %s

!row = !array.view<f32, 1>
!image = !array.view<f32, 2>
!bytes = !array.view<i8, 2>

array.storage @table : !bytes [2, 2] = [10, 11, 12, 13]
array.storage @variable : !bytes [2, 2]

// CHECK-LABEL: @extents_follow_views
// CHECK-SAME: (%{{.*}}: i64, %{{.*}}: i32, %[[W:.*]]: i32, %[[LENGTH:.*]]: i32)
// CHECK-NEXT: return %[[W]], %[[LENGTH]]
func.func @extents_follow_views(%address: i64, %h: i32, %w: i32, %length: i32) -> (i32, i32) {
  %image = array.from_address %address[%h, %w : i32, i32] : !image
  %row = array.pick %image axis 0 at %h : i32 : !image -> !row
  %part = array.slice %row axis 0 at %h length %length : i32 : !row
  %of_row = array.extent %row axis 0 : !row -> i32
  %of_part = array.extent %part axis 0 : !row -> i32
  return %of_row, %of_part : i32, i32
}

// CHECK-LABEL: @extent_of_an_argument_stays
// CHECK: array.extent
func.func @extent_of_an_argument_stays(%row: !row) -> i32 {
  %n = array.extent %row axis 0 : !row -> i32
  return %n : i32
}

// Only a table is read, and only within its bounds.
// CHECK-LABEL: @tables
// CHECK-DAG: %[[FOLDED:.*]] = arith.constant 12 : i8
// CHECK-DAG: %[[OUTSIDE:.*]] = array.load
// CHECK-DAG: %[[WRITABLE:.*]] = array.load
// CHECK: return %[[FOLDED]], %[[OUTSIDE]], %[[WRITABLE]]
func.func @tables() -> (i8, i8, i8) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %table = array.storage_view @table : !bytes
  %variable = array.storage_view @variable : !bytes
  %inside = array.load %table[%one, %zero : i32, i32] : !bytes
  %outside = array.load %table[%zero, %two : i32, i32] : !bytes
  %writable = array.load %variable[%one, %zero : i32, i32] : !bytes
  return %inside, %outside, %writable : i8, i8, i8
}

// CHECK-LABEL: @only_true_checks_go
// CHECK-NOT: array.{{check|assume}}
// CHECK: array.check assertion %{{.*}}, "false"
// CHECK-NEXT: array.check assertion %{{.*}}, "unknown"
func.func @only_true_checks_go(%unknown: i1) {
  %true = arith.constant true
  %false = arith.constant false
  array.assume %true
  array.check assertion %true, "true"
  array.check assertion %false, "false"
  array.check assertion %unknown, "unknown"
  return
}

// CHECK-LABEL: @divisions
// CHECK-DAG: %[[TRUNCATED:.*]] = arith.constant -3 : i8
// CHECK-DAG: %[[REMAINDER:.*]] = arith.constant -1 : i8
// CHECK-DAG: %[[UNSIGNED:.*]] = arith.constant 124 : i8
// CHECK-DAG: %[[WRAPPED:.*]] = arith.constant -128 : i8
// CHECK: return %[[TRUNCATED]], %[[REMAINDER]], %[[UNSIGNED]], %[[WRAPPED]], %arg0
func.func @divisions(%any: i8) -> (i8, i8, i8, i8, i8) {
  %min = arith.constant -128 : i8
  %minus_seven = arith.constant -7 : i8
  %minus_one = arith.constant -1 : i8
  %zero = arith.constant 0 : i8
  %two = arith.constant 2 : i8
  %truncated = array.div %minus_seven, %two : i8
  %remainder = array.rem %minus_seven, %two : i8
  %unsigned = array.div unsigned %minus_seven, %two : i8
  %wrapped = array.div %min, %minus_one : i8
  %by_zero = array.div %any, %zero : i8
  return %truncated, %remainder, %unsigned, %wrapped, %by_zero : i8, i8, i8, i8, i8
}

// CHECK-LABEL: @conversions_saturate
// CHECK-DAG: %[[MIN:.*]] = arith.constant -128 : i8
// CHECK-DAG: %[[ZERO:.*]] = arith.constant 0 : i8
// CHECK: return %[[MIN]], %[[ZERO]], %[[ZERO]]
func.func @conversions_saturate() -> (i8, i8, i8) {
  %low = arith.constant -300.5 : f32
  %nan = arith.constant 0x7FC00000 : f32
  %signed = array.to_integer %low : f32 -> i8
  %unsigned = array.to_integer unsigned %low : f32 -> i8
  %of_nan = array.to_integer %nan : f32 -> i8
  return %signed, %unsigned, %of_nan : i8, i8, i8
}
