#!/usr/bin/env bash
# What a target made by instrlower_coverage_report() runs:
#   coverage-report.sh DIRECTORY PATTERN WRITER RELEASE LLVM_COV ITS_ARGUMENT... -- COMMAND...
# The reports are written however the command ends. Its status is then the script's.
set -euo pipefail

directory=$1 pattern=$2 writer=$3 release=$4 llvm_cov=$5
shift 5
profile=$directory/merged.profdata
common=("-instr-profile=$profile")
details=(-show-branches=count)
while [[ $1 != -- ]]; do
    common+=("$1")
    if [[ $1 == -show-mcdc-summary ]]; then
        details+=(-show-mcdc)
    fi
    shift
done
shift

rm -rf "$directory"
mkdir -p "$directory/profiles"
status=0
LLVM_PROFILE_FILE=$directory/profiles/$pattern "$@" || status=$?

if [[ ! $(ls -A "$directory/profiles") ]]; then
    echo "instrlower: '$*' ended with status $status and left no profile." \
        "It ran none of the TARGETS, or one built with SHARE was killed." >&2
    exit 1
fi
# A process that is killed while it writes leaves a cut file, which is named and skipped.
"$writer" merge --failure-mode=all --for-llvm "$release" "$directory/profiles" -o "$profile"
"$llvm_cov" report "${common[@]}" | tee "$directory/summary.txt"
"$llvm_cov" export "${common[@]}" -format=lcov >"$directory/lcov.info"
"$llvm_cov" show "${common[@]}" "${details[@]}" -format=html "-output-dir=$directory/html"
echo "Coverage: $directory/html/index.html"

if ((status)); then
    echo "instrlower: '$*' ended with status $status. The report covers what ran." >&2
fi
exit "$status"
