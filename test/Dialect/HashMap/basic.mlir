// RUN: kernelc-opt %s | kernelc-opt | FileCheck %s

!words = !array.view<i64, 1>

// CHECK-LABEL: @operations
func.func @operations(%map: !words, %buckets: i64, %key: i32, %value: f32) {
  // CHECK: hashmap.find hashmap<i32, f32> reading(
  %found:2 = hashmap.find hashmap<i32, f32> reading(%map, %buckets, %key) : (!words, i64, i32) -> (f32, i1)
  // CHECK: hashmap.insert multimap<i32, f32> inserting(
  %added:2 = hashmap.insert multimap<i32, f32> inserting(%map, %buckets, %key, %value) : (!words, i64, i32, f32) -> (f32, i32)
  // CHECK: hashmap.erase hashset<i32, i32>
  %erased = hashmap.erase hashset<i32, i32>(%map, %buckets, %key) : (!words, i64, i32) -> i32
  // CHECK: hashmap.reset
  hashmap.reset hashmap<i32, f32>(%map, %buckets, %buckets) : (!words, i64, i64) -> ()
  return
}
