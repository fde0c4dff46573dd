; The names chunk has the counted functions and those that were never emitted. The linker must keep it.
; RUN: %opt -passes=instrprof-lower -enable-name-compression=false %s \
; RUN:   | FileCheck %s --implicit-check-not=__llvm_coverage_names --implicit-check-not=__profn_

; CHECK:     @__llvm_prf_nm = private constant [20 x i8] c"\12\00counted\01c_string\01\FF", section "__llvm_prf_names", align 1
; CHECK-DAG: @llvm.used = {{.*}} [ptr @__llvm_prf_nm]
; CHECK-DAG: @llvm.compiler.used = {{.*}} [ptr @__profd_counted]

target triple = "x86_64-unknown-linux-gnu"

@__profn_counted = private constant [7 x i8] c"counted"
@__profn_c_string = private constant [9 x i8] c"c_string\00"
@__profn_not_utf8 = private constant [1 x i8] c"\FF"
@__llvm_coverage_names = internal constant [2 x ptr] [ptr @__profn_c_string, ptr @__profn_not_utf8]

define void @counted() {
  call void @llvm.instrprof.increment(ptr @__profn_counted, i64 0, i32 1, i32 0)
  ret void
}

declare void @llvm.instrprof.increment(ptr, i64, i32, i32)
