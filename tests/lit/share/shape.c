// RUN: %clang_shared -S -emit-llvm -fno-discard-value-names %s -o - | FileCheck %s

// CHECK: @[[GROUPS:__instrlower_groups_[0-9a-f]+]] = linkonce_odr hidden global [1 x i64] zeroinitializer, section "instrlower_groups", comdat
// CHECK: @__instrlower_table_straight = private constant {{.*}} section "instrlower_tables", comdat($[[GROUPS]])

static int first(const int *values) { return values[0]; }
static int second(const int *values) { return first(values + 1); }
void may_exit(int);

// Six source updates become one.
// CHECK-LABEL: define {{.*}} @straight(
// CHECK:       %pgocount = load
// CHECK-NOT:   %pgocount{{[0-9]*}} = load
int straight(const int *values) { return first(values) + second(values) + second(values + 2); }

// CHECK-LABEL: define {{.*}} @across_a_call(
// CHECK:       %pgocount = load
// CHECK:       call void @may_exit
// CHECK:       %pgocount{{[0-9]+}} = load
// CHECK-NOT:   %pgocount{{[0-9]*}} = load
int across_a_call(const int *values) {
  may_exit(first(values));
  return second(values);
}

// No counter is moved behind a tail call.
// CHECK-LABEL: define {{.*}} @jumps(
// CHECK:       tail call void @may_exit
// CHECK-NEXT:  {{br|ret}}
// CHECK-NOT:   %pgocount{{[0-9]*}} = load
void jumps(const int *values) {
  if (first(values))
    may_exit(second(values));
}
