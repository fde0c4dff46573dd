; RUN: %opt -passes=instrprof-lower %s | FileCheck %s --check-prefixes=CHECK,ALWAYS
; RUN: %if llvm20-or-later %{ %opt -passes=instrprof-lower -conditional-counter-update %s | FileCheck %s --check-prefixes=CHECK,ONCE %}

; CHECK:       @__profc_f = private global [2 x i8] c"\FF\FF"
; CHECK:       %profc_addr = inttoptr
; ALWAYS-NEXT: store i8 0, ptr %profc_addr
; ONCE-NEXT:   %pgocount = load i8, ptr %profc_addr
; ONCE-NEXT:   [[IS_FIRST:%.+]] = icmp ne i8 %pgocount, 0
; ONCE-NEXT:   br i1 [[IS_FIRST]], label %[[FIRST:.+]], label
; ONCE:        [[FIRST]]:
; ONCE-NEXT:   store i8 0, ptr %profc_addr

target triple = "x86_64-unknown-linux-gnu"

@__profn_f = private constant [1 x i8] c"f"

define void @f() {
  call void @llvm.instrprof.cover(ptr @__profn_f, i64 0, i32 2, i32 1)
  ret void
}

declare void @llvm.instrprof.cover(ptr, i64, i32, i32)
