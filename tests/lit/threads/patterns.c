// RUN: %clang_tuned %frontend -Wl,--build-id=0xabcd0123 %s %runtime -o %t
// RUN: rm -rf %t.dir && mkdir %t.dir && cd %t.dir

// RUN: env LLVM_PROFILE_FILE=a/%%cfirst.profraw %t
// RUN: env LLVM_PROFILE_FILE=b/made/as/needed/run.profraw%%c %t
// RUN: env LLVM_PROFILE_FILE=c/run_%%4m%%c.profraw %t
// RUN: env LLVM_PROFILE_FILE=d/%%c %t
// RUN: env LLVM_PROFILE_FILE=e/%%b/%%h_%%p%%c.raw %t
// RUN: env TMPDIR=%t.dir/f LLVM_PROFILE_FILE=%%t/run%%c.profraw %t
// RUN: env "LLVM_PROFILE_FILE=g/with späce%%c.profraw" %t
// RUN: env TMPDIR= LLVM_PROFILE_FILE=%%t/run%%c.profraw %t 2>&1 | FileCheck %s --check-prefix=NO-TMPDIR
// NO-TMPDIR: instrlower: warning: %t/run%c.profraw: TMPDIR is not set

// The compiler's pattern applies unless the environment has one.
// RUN: %clang_tuned %frontend=h/built-in%%c.profraw %s %runtime -o %t.named
// RUN: env LLVM_PROFILE_FILE= %t.named
// RUN: env LLVM_PROFILE_FILE=i/ordinary.profraw %t.named
// RUN: %if llvm21-or-later %{ \
// RUN:   %clang_tuned %frontend=%t.dir/j/flag.profraw -fprofile-continuous %s %runtime -o %t.flag && \
// RUN:   %t.flag && ls j/flag-*-0.profraw && %counts j main=1 && rm -r j %}

// RUN: find . -type f | sort | FileCheck %s --match-full-lines --implicit-check-not=profraw
// CHECK: ./a/first-[[HASH:[0-9a-f]{16}]]-0.profraw
// CHECK: ./b/made/as/needed/run-[[HASH]]-0.profraw
// CHECK: ./c/run_[[HASH]]-0.profraw
// CHECK: ./d/[[HASH]]-0.profraw
// CHECK: ./default-[[HASH]]-0.profraw
// CHECK: ./e/abcd0123/{{.+_[0-9]+}}.raw-[[HASH]]-0.profraw
// CHECK: ./f/run-[[HASH]]-0.profraw
// CHECK: ./g/with späce-[[HASH]]-0.profraw
// CHECK: ./h/built-in-{{[0-9a-f]+}}-0.profraw
// CHECK: ./i/ordinary.profraw
// RUN: %counts . main=10

// RUN: llvm-profdata show --binary-ids a/first-*-0.profraw | FileCheck %s --check-prefix=ID
// ID: abcd0123

int main(void) {}
