# What the scripts share: choosing an LLVM release, and installing what is missing.
# shellcheck shell=bash disable=SC2034 # The scripts use these variables.

set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
target=$(realpath -m "${CARGO_TARGET_DIR:-$root/target}")
artifacts=$target/release
runtime=$artifacts/libinstrlower_rt.a
tools=$target/tools
export CARGO_TARGET_DIR=$target

releases=(22 21 20 19 18 17 16)
missing=()

say() { printf '\n==> %s\n' "$*" >&2; }

die() {
    printf '%s: %s\n' "$0" "$*" >&2
    exit 1
}

have() { command -v "$1" >/dev/null; }

as_root() {
    if ((EUID == 0)); then
        "$@"
    elif have sudo; then
        sudo "$@"
    else
        die "run this as root, then try again: $*"
    fi
}

refresh_package_lists() {
    [[ ${package_lists_are_fresh-} ]] && return
    say "Refreshing the package lists with apt-get"
    as_root apt-get update -qq >&2 || say "Going on with the package lists as they are"
    export package_lists_are_fresh=yes
}

is_installable() {
    have apt-get || return 1
    refresh_package_lists
    [[ $(LC_ALL=C apt-cache policy "$1") == *"Candidate: "[0-9]* ]]
}

# Distributions with a single LLVM leave the release out of the name.
find_llvm_config() {
    local name
    for name in "llvm-config-$1" llvm-config; do
        if have "$name" && [[ $("$name" --version) == "$1".* ]]; then
            command -v "$name"
            return
        fi
    done
    return 1
}

# Sets `release` to the newest one that is installed or that the distribution has.
choose_default_release() {
    for release in "${releases[@]}"; do
        if find_llvm_config "$release" >/dev/null || is_installable "llvm-$release-dev"; then
            return
        fi
    done
    die "install LLVM 16 to 22 (headers, clang, compiler-rt, lld), with its llvm-config on PATH"
}

# parse_arguments SYNOPSIS ARGUMENT...: takes what SYNOPSIS has of `--llvm N`, `--target ARCH` and
# `TEST...`, and sets `release`, `arch` and `tests`.
parse_arguments() {
    local synopsis=$1 usage="usage: $0 $1, where N is an LLVM release from 16 to 22"
    release='' arch='' tests=()
    shift
    while (($#)); do
        [[ $1 == --*=* ]] && set -- "${1%%=*}" "${1#*=}" "${@:2}"
        if [[ $1 == -h || $1 == --help ]]; then
            echo "$usage" && exit
        elif [[ $1 == --llvm && " ${releases[*]} " == *" ${2-} "* ]]; then
            release=$2 && shift
        elif [[ $1 == --target && $synopsis == *--target* && ${2-} ]]; then
            arch=$2 && shift
        elif [[ $1 != -* && $synopsis == *TEST* ]]; then
            [[ -e $1 ]] || die "there is no test $1"
            tests+=("$(realpath "$1")")
        else
            die "$usage"
        fi
        shift
    done
    [[ $release ]] || choose_default_release
}

# need PACKAGE COMMAND...: notes that PACKAGE is missing, unless COMMAND succeeds.
need() {
    "${@:2}" &>/dev/null || missing+=("$1")
}

# need_llvm PART...: the parts are headers, clang, lld and FileCheck.
need_llvm() {
    local packaged=/usr/lib/llvm-$release prefix config part known=${#missing[@]}
    prefix=$packaged
    if config=$(find_llvm_config "$release"); then
        prefix=$("$config" --prefix)
    elif ! is_installable "llvm-$release-dev"; then
        die "install LLVM $release ($*), with llvm-config-$release on PATH"
    fi
    for part; do
        case $part in
        headers) need "llvm-$release-dev" test -e "$prefix/include/llvm/IR/Module.h" ;;
        clang)
            need "clang-$release" test -x "$prefix/bin/clang"
            need "llvm-$release" test -x "$prefix/bin/llvm-cov"
            need "libclang-rt-$release-dev" \
                "$prefix/bin/clang" -fprofile-instr-generate -shared -x c /dev/null -o /dev/null
            ;;
        lld) need "lld-$release" test -x "$prefix/bin/ld.lld" ;;
        FileCheck)
            need "llvm-$release-tools" \
                test -x "$prefix/bin/FileCheck" -o -x "$prefix/libexec/llvm/FileCheck"
            ;;
        esac
    done
    if ((${#missing[@]} > known)) && [[ $prefix != "$packaged" ]]; then
        die "the LLVM in $prefix lacks what Debian packages as: ${missing[*]:known}"
    fi
}

# need_header PACKAGE HEADER [FLAG...]
need_header() {
    need "$1" g++ "${@:3}" -E -include "$2" -x c++ /dev/null
}

# need_build_tools PART...: the compilers, and these parts of LLVM.
need_build_tools() {
    have cargo || die "install Rust first: https://rustup.rs"
    need_llvm "$@"
    need g++ have g++
}

install_missing() {
    ((${#missing[@]})) || return 0
    have apt-get || die "install what Debian packages as: ${missing[*]}"
    say "Installing with apt-get: ${missing[*]}"
    refresh_package_lists
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
    missing=()
}

# Points cargo at the chosen release, and sets `llvm_config` and `plugin_features`.
use_release() {
    llvm_config=$(find_llvm_config "$release") || die "llvm-config-$release is not on PATH"
    export "LLVM_SYS_$release$((release >= 18))_PREFIX=$("$llvm_config" --prefix)"
    plugin_features=(--no-default-features --features "llvm$release")
}

# cargo_build DIRECTORY [OPTION...]
cargo_build() {
    cargo build --release --locked --manifest-path "$root/$1/Cargo.toml" "${@:2}"
}

# These need no LLVM. CMake names the same packages, and so can reuse their dependencies' build.
build_programs_and_runtime() {
    # Told to embed nothing, cargo need not compile the front end again each time.
    INSTRLOWER_EMBED='' cargo_build . --package instrlower-profdata --package instrlower-cli
    cargo_build crates/runtime
}

build_artifacts() {
    use_release
    say "Building the plugin for LLVM $release, the programs and the runtime"
    cargo_build . "${plugin_features[@]}"
    cp --preserve=timestamps --remove-destination "$artifacts"/libinstrlower{,-"$release"}.so
    build_programs_and_runtime
    say "Built instrlower, libinstrlower.so, instrlower-profdata and libinstrlower_rt.a in $artifacts"
}

# Installs the Python tools under target/, and puts them on PATH.
install_python_tools() {
    local wanted=$root/scripts/lib/requirements.txt
    if ! cmp -s "$wanted" "$tools/requirements.txt" || ! "$tools/bin/lit" --version &>/dev/null; then
        say "Installing Python tools into $tools"
        python3 -m venv --clear "$tools"
        "$tools/bin/pip" install --quiet --requirement "$wanted"
        cp "$wanted" "$tools/requirements.txt"
    fi
    export PATH=$tools/bin:$PATH
}
