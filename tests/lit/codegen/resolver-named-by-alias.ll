; An ifunc may name its resolver by an alias, although clang crashes on that.

; RUN: %opt -passes='instrprof-lower<threads>' %s | FileCheck %s
; CHECK: @chosen = ifunc void (), ptr @choose.early
; CHECK-LABEL: define internal ptr @choose.early()
; CHECK-NEXT: atomicrmw add ptr @__profc_choose, i64 1
; CHECK-NEXT: ret ptr null

target triple = "x86_64-unknown-linux-gnu"

@__profn_choose = private constant [6 x i8] c"choose"
@alias = alias ptr (), ptr @choose
@chosen = ifunc void (), ptr @alias

define ptr @choose() {
  call void @llvm.instrprof.increment(ptr @__profn_choose, i64 0, i32 1, i32 0)
  ret ptr null
}

declare void @llvm.instrprof.increment(ptr, i64, i32, i32)
