; Each counting function loads the bias once, in its entry block, and nothing else changes.
; RUN: %opt -passes=instrprof-lower %s -o %t.ll
; RUN: FileCheck %s --input-file=%t.ll --implicit-check-not=@llvm.instrprof \
; RUN:   --implicit-check-not=@instrlower --implicit-check-not=__profn_ \
; RUN:   --implicit-check-not='load i64, ptr @__llvm_profile_counter_bias'

; A second run changes nothing.
; RUN: %opt -passes=instrprof-lower < %t.ll > %t.twice.ll
; RUN: opt -S < %t.ll | diff - %t.twice.ll

target triple = "x86_64-unknown-linux-gnu"

@__profn_branches = private constant [8 x i8] c"branches"
@__profn_unoptimised = private constant [11 x i8] c"unoptimised"

; CHECK: @__profc_branches = private global [2 x i64] zeroinitializer, section "__llvm_prf_cnts"
; CHECK: @__profd_branches = private global {{.*}} i64 77, {{.*}} section "__llvm_prf_data"
; CHECK: @__llvm_profile_counter_bias = linkonce_odr hidden global i64 0, comdat

; CHECK-LABEL: define void @branches(
; CHECK-NEXT:  entry:
; CHECK-NEXT:    %profc_bias = load i64, ptr @__llvm_profile_counter_bias, {{.*}}!invariant.load
; CHECK-NEXT:    br i1 %which
; CHECK:       by_one:
; CHECK-NEXT:    [[SUM:%.+]] = add i64 ptrtoint (ptr @__profc_branches to i64), %profc_bias
; CHECK-NEXT:    %profc_addr = inttoptr i64 [[SUM]] to ptr
; CHECK-NEXT:    %pgocount = load i64, ptr %profc_addr
; CHECK-NEXT:    [[NEXT:%.+]] = add i64 %pgocount, 1
; CHECK-NEXT:    store i64 [[NEXT]], ptr %profc_addr
; CHECK-NEXT:    ret void
; CHECK:       by_step:
; CHECK-NEXT:    add i64 ptrtoint (ptr getelementptr {{.*}}@__profc_branches, {{.*}}), %profc_bias
; CHECK-NEXT:    [[ADDRESS:%profc_addr.+]] = inttoptr
; CHECK-NEXT:    [[COUNT:%pgocount.+]] = load i64, ptr [[ADDRESS]]
; CHECK-NEXT:    [[NEXT:%.+]] = add i64 [[COUNT]], %step
; CHECK-NEXT:    store i64 [[NEXT]], ptr [[ADDRESS]]
define void @branches(i1 %which, i64 %step) {
entry:
  br i1 %which, label %by_one, label %by_step
by_one:
  call void @llvm.instrprof.increment(ptr @__profn_branches, i64 77, i32 2, i32 0)
  ret void
by_step:
  call void @llvm.instrprof.increment.step(ptr @__profn_branches, i64 77, i32 2, i32 1, i64 %step)
  ret void
}

; CHECK-LABEL: define void @unoptimised(
; CHECK-NEXT:    %profc_bias = load i64, ptr @__llvm_profile_counter_bias
; CHECK:         %pgocount = load i64, ptr %profc_addr
define void @unoptimised() noinline optnone {
  call void @llvm.instrprof.increment(ptr @__profn_unoptimised, i64 0, i32 1, i32 0)
  ret void
}

; CHECK-LABEL: define i32 @counts_nothing(
; CHECK-NEXT:    ret i32 %x
define i32 @counts_nothing(i32 %x) {
  ret i32 %x
}

declare void @llvm.instrprof.increment(ptr, i64, i32, i32)
declare void @llvm.instrprof.increment.step(ptr, i64, i32, i32, i64)
