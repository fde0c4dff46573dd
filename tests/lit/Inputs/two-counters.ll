target triple = "x86_64-unknown-linux-gnu"

@__profn_f = private constant [1 x i8] c"f"

define void @f() {
  call void @llvm.instrprof.increment(ptr @__profn_f, i64 0, i32 2, i32 0)
  call void @llvm.instrprof.increment(ptr @__profn_f, i64 0, i32 2, i32 1)
  ret void
}

declare void @llvm.instrprof.increment(ptr, i64, i32, i32)
