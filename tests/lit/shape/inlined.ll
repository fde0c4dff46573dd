; A counter that was inlined before the lowering shares its owner's record and its host's bias.
; RUN: %opt -passes=instrprof-lower %s | FileCheck %s --implicit-check-not='{{^}}@__prof'

; CHECK: @__profc_outer = private global [1 x i64] {{.*}} comdat
; CHECK: @__profd_outer =
; CHECK: @__profc_inner = linkonce_odr hidden global [1 x i64] {{.*}} comdat
; CHECK: @__profd_inner =

; CHECK-LABEL: define void @outer(
; CHECK-NEXT:    %profc_bias = load
; CHECK-NEXT:    add i64 ptrtoint (ptr @__profc_outer to i64), %profc_bias{{$}}
; CHECK-NOT:     @__llvm_profile_counter_bias
; CHECK:         add i64 ptrtoint (ptr @__profc_inner to i64), %profc_bias{{$}}
; CHECK-LABEL: define linkonce_odr void @inner(

target triple = "x86_64-unknown-linux-gnu"

$inner = comdat any
@__profn_outer = private constant [5 x i8] c"outer"
@__profn_inner = linkonce_odr hidden constant [5 x i8] c"inner"

define void @outer() {
  call void @llvm.instrprof.increment(ptr @__profn_outer, i64 0, i32 1, i32 0)
  call void @llvm.instrprof.increment(ptr @__profn_inner, i64 0, i32 1, i32 0)
  ret void
}

define linkonce_odr void @inner() comdat {
  call void @llvm.instrprof.increment(ptr @__profn_inner, i64 0, i32 1, i32 0)
  ret void
}

declare void @llvm.instrprof.increment(ptr, i64, i32, i32)
