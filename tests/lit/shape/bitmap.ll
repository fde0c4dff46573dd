; MC/DC bitmaps have a bias of their own. An atomic update is made only if the bit is still clear.
; REQUIRES: llvm20-or-later
; RUN: %opt -passes=instrprof-lower %s | FileCheck %s --check-prefixes=CHECK,PLAIN
; RUN: %opt '-passes=instrprof-lower<atomic>' %s | FileCheck %s --check-prefixes=CHECK,ATOMIC

; CHECK:       @__profbm_f = private global [2 x i8] zeroinitializer, section "__llvm_prf_bits"
; CHECK:       %profbm_bias = load i64, ptr @__llvm_profile_bitmap_bias, {{.*}}!invariant.load
; CHECK:       add i64 ptrtoint (ptr @__profbm_f to i64), %profbm_bias
; CHECK:       %mcdc.bits = load i8, ptr %profbm_addr
; PLAIN-NEXT:  [[BITS:%.+]] = or i8 %mcdc.bits,
; PLAIN-NEXT:  store i8 [[BITS]], ptr %profbm_addr
; ATOMIC:      br i1
; ATOMIC:      atomicrmw or ptr %profbm_addr, i8 {{.*}} monotonic

target triple = "x86_64-unknown-linux-gnu"

@__profn_f = private constant [1 x i8] c"f"

define void @f(ptr %vector) {
  call void @llvm.instrprof.increment(ptr @__profn_f, i64 0, i32 1, i32 0)
  call void @llvm.instrprof.mcdc.parameters(ptr @__profn_f, i64 0, i32 12)
  call void @llvm.instrprof.mcdc.tvbitmap.update(ptr @__profn_f, i64 0, i32 4, ptr %vector)
  ret void
}

declare void @llvm.instrprof.increment(ptr, i64, i32, i32)
declare void @llvm.instrprof.mcdc.parameters(ptr, i64, i32)
declare void @llvm.instrprof.mcdc.tvbitmap.update(ptr, i64, i32, ptr)
