#!/usr/bin/env bash
# What a target made by instrlower_coverage_report() runs:
#   coverage-report.sh DIRECTORY OBJECTS WRITER RELEASE LLVM_COV DEMANGLER REPORTER COMMAND...
# OBJECTS is a file that lists the binaries, one on each line.
# REPORTER is the program instrlower, or `mcdc` for the reports that only llvm-cov makes.
# The reports are written however the command ends. Its status is then the script's.
set -euo pipefail

directory=$1 list=$2 writer=$3 release=$4 llvm_cov=$5 demangler=$6 reporter=$7
shift 7
profiles=$directory/profiles
merged=$directory/merged.profdata
mapfile -t objects <"$list"

rm -rf "$directory"
mkdir -p "$profiles"
# Programs with the runtime count into the store. Without %p, others would lose counts if they ran at once.
status=0
INSTRLOWER_STORE=$profiles LLVM_PROFILE_FILE=$profiles/run-%p-%m%c.profraw "$@" || status=$?

if [[ ! $(ls -A "$profiles") ]]; then
    echo "instrlower: '$*' ended with status $status and left no profile. It ran none of the TARGETS." >&2
    exit 1
fi
# A process that is killed while it writes leaves a cut file, which is named and skipped.
"$writer" merge --failure-mode=all --for-llvm "$release" "$profiles" -o "$merged"

# Scripts parse summary.txt, so it is always llvm-cov's table.
common=("-instr-profile=$merged" "-Xdemangler=$demangler" "${objects[@]/#/-object=}")
[[ $reporter == mcdc ]] && common+=(-show-mcdc-summary)
"$llvm_cov" report "${common[@]}" | tee "$directory/summary.txt"
if [[ $reporter == mcdc ]]; then
    "$llvm_cov" export "${common[@]}" -format=lcov >"$directory/lcov.info"
    "$llvm_cov" show "${common[@]}" -show-branches=count -show-mcdc -format=html \
        "-output-dir=$directory/html"
else
    # llvm-cov passes over a file with no mapping, such as one of assembly or of data. We would refuse it.
    mapfile -t objects < <(grep --files-with-matches __llvm_covfun "${objects[@]}")
    "$reporter" report --profile "$profiles" "${objects[@]/#/--object=}" --include / \
        --lcov "$directory/lcov.info" --html "$directory/html" >/dev/null
fi
echo "Coverage: $directory/html/index.html"

if ((status)); then
    echo "instrlower: '$*' ended with status $status. The report covers what ran." >&2
fi
exit "$status"
