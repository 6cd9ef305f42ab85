// RUN: kernelc-opt %s --classify-maps | FileCheck %s

!words = !array.view<i64, 1>

// CHECK-LABEL: @separate
array.kernel @separate attributes {fast} {
^bb0(%given_a: !words, %given_b: !words, %given_c: !words, %n: i32, %buckets: i64):
  %a = array.shaped %given_a[%n : i32] : !words
  %b = array.shaped %given_b[%n : i32] : !words
  %c = array.shaped %given_c[%n : i32] : !words
  array.grid [] to [] {
    // CHECK: hashmap.find hashmap<i32, i32> reading(
    %in_a:2 = hashmap.find hashmap<i32, i32>(%a, %buckets, %n) : (!words, i64, i32) -> (i32, i1)
    // CHECK: hashmap.find hashmap<i32, i32> inserting(
    %in_b:2 = hashmap.find hashmap<i32, i32>(%b, %buckets, %n) : (!words, i64, i32) -> (i32, i1)
    // CHECK: hashmap.add hashmap<i32, i32> inserting(
    %added = hashmap.add hashmap<i32, i32>(%b, %buckets, %n, %n) : (!words, i64, i32, i32) -> i32
    // Erasing is the default, which is not printed.
    // CHECK: hashmap.find hashmap<i32, i32>{{ *}}(
    %in_c:2 = hashmap.find hashmap<i32, i32> reading(%c, %buckets, %n) : (!words, i64, i32) -> (i32, i1)
    %erased = hashmap.erase hashmap<i32, i32>(%c, %buckets, %n) : (!words, i64, i32) -> i32
  }
}

// CHECK-LABEL: @overlapping
array.kernel @overlapping {
^bb0(%given_a: !words, %given_b: !words, %n: i32, %buckets: i64):
  %a = array.shaped %given_a[%n : i32] : !words
  %b = array.shaped %given_b[%n : i32] : !words
  array.grid [] to [] {
    // CHECK: hashmap.find hashmap<i32, i32> inserting(
    %in_a:2 = hashmap.find hashmap<i32, i32>(%a, %buckets, %n) : (!words, i64, i32) -> (i32, i1)
    %added = hashmap.add hashmap<i32, i32>(%b, %buckets, %n, %n) : (!words, i64, i32, i32) -> i32
  }
}
