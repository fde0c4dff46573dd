#!/bin/sh
# build-three-ways.sh PLUGIN RUNTIME PREFIX CLANG-ARGUMENT...: the programs that like_llvm.py compares.
set -eu
plugin=$1 runtime=$2 prefix=$3
shift 3
set -- -O1 -pthread -fprofile-instr-generate "-I$(dirname "$0")" "$@"
clang "$@" -mllvm -runtime-counter-relocation -o "$prefix.builtin"
for option in threads share; do
    INSTRLOWER_OPTIONS=$option clang "$@" "-fpass-plugin=$plugin" "$runtime" -o "$prefix.$option"
done
