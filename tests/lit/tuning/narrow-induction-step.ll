; A step may be one of the loop's phis, which narrowing replaces when it cuts the loop into strips.

; DEFINE: %{clang} = %clang -O2 -Wno-override-module -fprofile-instr-generate %s
; RUN: %{clang} -fno-discard-value-names -S -emit-llvm -o - | grep pgocount.strip
; RUN: %{clang} -o %t
; RUN: env LLVM_PROFILE_FILE=%t.profraw %t
; RUN: llvm-profdata show --counts --function=main %t.profraw | FileCheck %s

; 250 times 0 + 1 + 2 + 3
; CHECK: Function count: 1500

@__profn_main = private constant [4 x i8] c"main"
@data = global [1000 x i8] zeroinitializer

define i32 @main() {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %step = phi i64 [ 0, %entry ], [ %next_step, %loop ]
  call void @llvm.instrprof.increment.step(ptr @__profn_main, i64 7, i32 1, i32 0, i64 %step)
  %place = getelementptr i8, ptr @data, i64 %i
  %old = load i8, ptr %place
  %new = mul i8 %old, 3
  store i8 %new, ptr %place
  %next = add i64 %i, 1
  %next_step = and i64 %next, 3
  %more = icmp ult i64 %next, 1000
  br i1 %more, label %loop, label %exit

exit:
  ret i32 0
}

declare void @llvm.instrprof.increment.step(ptr, i64, i32, i32, i64)
