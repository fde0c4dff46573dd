; The settings that shape records. Each line of checks holds for the built-in too.
; DEFINE: %{flags} =
; DEFINE: %{prefixes} =
; DEFINE: %{check} = opt -S -passes=instrprof %s %{flags} | FileCheck %s --check-prefixes=%{prefixes} \
; DEFINE:   && %opt -passes=instrprof-lower %s %{flags} | FileCheck %s --check-prefixes=%{prefixes}

; REDEFINE: %{prefixes} = DEFAULT
; RUN: %{check}
; DEFAULT: @__profc_f.77 =
; DEFAULT: @__profvp_f.77 = {{.*}} [20 x i64]
; DEFAULT: @__llvm_prf_vnodes = private global [20 x

; REDEFINE: %{flags} = -hash-based-counter-split=false
; REDEFINE: %{prefixes} = UNSPLIT
; RUN: %{check}
; UNSPLIT: @__profc_f =

; REDEFINE: %{flags} = -vp-counters-per-site=2.5
; REDEFINE: %{prefixes} = MORE
; RUN: %{check}
; MORE: @__llvm_prf_vnodes = private global [50 x

; REDEFINE: %{flags} = -vp-counters-per-site=0.3
; REDEFINE: %{prefixes} = FEW
; RUN: %{check}
; FEW: @__llvm_prf_vnodes = private global [12 x

; REDEFINE: %{flags} = -vp-static-alloc=false
; REDEFINE: %{prefixes} = DYNAMIC
; RUN: %{check}
; DYNAMIC-NOT: __profvp_
; DYNAMIC:     @__profd_f.77 =
; DYNAMIC-NOT: __llvm_prf_vnodes

target triple = "x86_64-unknown-linux-gnu"

$f = comdat any
@__llvm_profile_raw_version = constant i64 u0x0100000000000000
@__profn_f = linkonce_odr hidden constant [1 x i8] c"f"

define linkonce_odr void @f(i64 %value) comdat {
  call void @llvm.instrprof.increment(ptr @__profn_f, i64 77, i32 1, i32 0)
  call void @llvm.instrprof.value.profile(ptr @__profn_f, i64 77, i64 %value, i32 0, i32 19)
  ret void
}

declare void @llvm.instrprof.increment(ptr, i64, i32, i32)
declare void @llvm.instrprof.value.profile(ptr, i64, i64, i32, i32)
