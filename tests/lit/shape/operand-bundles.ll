; Inside a Windows exception handler, a call to the runtime must keep its funclet bundle.
; RUN: %opt -passes=instrprof-lower %s | FileCheck %s

; CHECK: call void @__llvm_profile_instrument_target(i64 %value, ptr @__profd_f, i32 0) [ "funclet"(token %pad) ]
; CHECK: call void @__llvm_profile_instrument_memop(i64 %value, ptr @__profd_f, i32 1) [ "funclet"(token %pad) ]

target triple = "x86_64-pc-windows-msvc"

@__profn_f = private constant [1 x i8] c"f"

define void @f(i64 %value) personality ptr @__CxxFrameHandler3 {
  call void @llvm.instrprof.increment(ptr @__profn_f, i64 0, i32 1, i32 0)
  invoke void @may_throw() to label %done unwind label %handler
handler:
  %pad = cleanuppad within none []
  call void @llvm.instrprof.value.profile(ptr @__profn_f, i64 0, i64 %value, i32 0, i32 0) [ "funclet"(token %pad) ]
  call void @llvm.instrprof.value.profile(ptr @__profn_f, i64 0, i64 %value, i32 1, i32 0) [ "funclet"(token %pad) ]
  cleanupret from %pad unwind to caller
done:
  ret void
}

declare void @may_throw()
declare i32 @__CxxFrameHandler3(...)
declare void @llvm.instrprof.increment(ptr, i64, i32, i32)
declare void @llvm.instrprof.value.profile(ptr, i64, i64, i32, i32)
