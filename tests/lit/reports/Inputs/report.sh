#!/bin/sh
# report.sh WRITER RELEASE PROGRAM PATTERN STATUS: runs the program, and prints `COUNT WORD` for each
# line of its source that ends in `// @WORD`.
set -eu
writer=$1 release=$2 program=$3 pattern=$4 expected=$5
rm -rf "$program.profiles"
status=0
LLVM_PROFILE_FILE=$program.profiles/$pattern.profraw "$program" || status=$?
[ "$status" = "$expected" ]
"$writer" merge --for-llvm "$release" "$program.profiles" -o "$program.profdata"
llvm-cov show "$program" -instr-profile="$program.profdata" |
    sed -n 's,^ *[0-9]*| *\([^|]*\)|.*// @\([a-z]*\)$,\1 \2,p'
