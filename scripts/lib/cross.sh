# What `--target` needs: Rust's library for the target and, on another host, a way to link and run.
# shellcheck shell=bash disable=SC2034 # The scripts use these variables.
# shellcheck source=scripts/lib/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/setup.sh"

cross=$target/cross
scratch=$cross/scratch
unpacked=$scratch/files
emulated=
# conda-forge's Rust, for where rustup cannot add a target.
fallback_rust=1.94

# For each architecture: Debian's name, the low byte of ELF's e_machine, the kernel's page sizes, and
# a processor to emulate. qemu's default has pointer authentication, which is slow.
declare -A debian_names=([aarch64]=arm64)
declare -A elf_machines=([aarch64]='\xb7')
declare -A page_sizes=([aarch64]="4096 16384 65536")
declare -A qemu_cpus=([aarch64]=neoverse-n1)

# Checks `arch`, and sets `triple`, `runtime` and `emulated`.
use_target() {
    if [[ $arch != "$(uname -m)" ]]; then
        [[ ${debian_names[$arch]-} ]] || die "--target takes ${!debian_names[*]}, not '$arch'"
        emulated=yes
    fi
    triple=$arch-unknown-linux-gnu
    runtime=$target/$triple/release/libinstrlower_rt.a
}

rust_has_target() {
    compgen -G "$(rustc --print target-libdir --target "$triple")/libcore-*.rlib" >/dev/null
}

# This may put another Rust first on PATH, so build for the host before it.
install_rust_target() {
    rust_has_target && return
    local prefix=$cross/rust-$fallback_rust-$arch
    if [[ ! -d $prefix/lib/rustlib/$triple ]]; then
        if have rustup; then
            say "Adding Rust's target $triple with rustup"
            rustup target add "$triple" && rust_has_target && return
        fi
        have micromamba ||
            die "Rust lacks the target $triple: add it with rustup, or put micromamba on PATH"
        say "Installing Rust $fallback_rust for $triple from conda-forge into $prefix"
        micromamba create --quiet --yes --root-prefix "$scratch" --prefix "$prefix" \
            --override-channels --channel conda-forge "rust=$fallback_rust" "rust-std-$triple" ||
            die "neither rustup nor micromamba could install Rust's target $triple"
        rm -rf "$scratch"
    fi
    export PATH=$prefix/bin:$PATH
}

build_runtime_for_target() {
    install_rust_target
    say "Building the runtime for $triple"
    cargo_build crates/runtime --target "$triple"
    say "Built $runtime"
}

# clang needs only libraries and a linker. Debian's cross GCC would remove gcc-multilib.
need_cross_tools() {
    local debian=${debian_names[$arch]} gcc
    gcc=$(g++ -dumpversion)
    need "binutils-$arch-linux-gnu" have "$arch-linux-gnu-ld.bfd"
    need "libc6-dev-$debian-cross" test -e "/usr/$arch-linux-gnu/lib/libc.a"
    need "libstdc++-$gcc-dev-$debian-cross" \
        test -e "/usr/lib/gcc-cross/$arch-linux-gnu/$gcc/libstdc++.a"
}

# unpack DEBIAN_ARCH PACKAGE...: leaves the packages' files in `$unpacked`, and installs nothing.
unpack() {
    local state=$scratch/apt deb
    have apt-get || die "apt-get is needed, to fetch ${*:2} for $1"
    say "Unpacking ${*:2} for $1 under $cross"
    rm -rf "$scratch"
    mkdir -p "$state/lists/partial"
    # With a state of its own, apt can read another architecture's lists.
    local apt=(apt-get -qq -o "APT::Architecture=$1" -o "APT::Architectures=$1"
        -o "Dir::State=$state" -o Dir::State::status=/dev/null -o "Dir::Cache=$state"
        -o "APT::Sandbox::User=$(id -un)")
    "${apt[@]}" update >&2 || say "Going on with the package lists that could be had"
    (cd "$scratch" && "${apt[@]}" download "${@:2}") || die "apt could not fetch ${*:2} for $1"
    for deb in "$scratch"/*.deb; do
        dpkg-deb --extract "$deb" "$unpacked"
    done
}

# Sets `qemu`, and `resource_dir` to a resource directory for clang with the target's profile runtime.
unpack_cross_tools() {
    qemu=$cross/qemu-$arch resource_dir=$cross/clang-$release-$arch
    if [[ ! -x $qemu ]]; then
        # Debian 12's dynamic qemu aborts when a forked child starts a thread. Installing the static
        # one would change binfmt_misc. In later releases, it is a link into qemu-user.
        unpack "$(dpkg --print-architecture)" qemu-user-static qemu-user
        cp "$unpacked/usr/bin/qemu-$arch-static" "$qemu"
    fi
    if [[ ! -e $resource_dir/include ]]; then
        unpack "${debian_names[$arch]}" "libclang-rt-$release-dev"
        rm -rf "$resource_dir"
        mkdir "$resource_dir"
        mv "$unpacked/usr/lib/llvm-$release/lib/clang/$release/lib" "$resource_dir"
        ln -s "$("$("$llvm_config" --bindir)/clang" -print-resource-dir)/include" "$resource_dir"
    fi
    rm -rf "$scratch"
}

# emulate PAGE_SIZE COMMAND...: runs COMMAND where executing a program of the target starts qemu.
emulate() {
    local -x QEMU_LD_PREFIX=/usr/$arch-linux-gnu QEMU_PAGESIZE=$1 QEMU_CPU=${qemu_cpus[$arch]}
    if "$QEMU_LD_PREFIX/lib/libc.so.6" &>/dev/null; then
        "${@:2}"
        return
    fi
    # A user namespace has its own binfmt_misc, which ends with it.
    local private=(unshare --user --map-root-user --mount) misc=/proc/sys/fs/binfmt_misc
    "${private[@]}" mount -t binfmt_misc none "$misc" ||
        die "running $arch programs needs user namespaces and Linux 6.7, or qemu-user-binfmt"
    # The rule matches e_type 2 or 3 (ET_EXEC or ET_DYN) and e_machine, 16 bytes into a file.
    local rule=":$arch:M:16:\x02\x00${elf_machines[$arch]}\x00:\xfe\xff\xff\xff:$qemu:"
    # shellcheck disable=SC2016
    "${private[@]}" bash -ec 'mount -t binfmt_misc none "$1"; echo "$2" >"$1/register"; exec "${@:3}"' \
        bash "$misc" "$rule" "${@:2}"
}

# Later releases of qemu always use the host's page size. Earlier ones make a short file's large page
# from two mappings, and one mremap can move both only since Linux 6.17.
can_emulate_page_size() {
    local libraries=/usr/$arch-linux-gnu
    (($1 == $(getconf PAGESIZE))) && return
    printf '%s\n' 6.17 "$(uname -r)" | sort --version-sort --check=quiet || return
    [[ $("$qemu" -p "$1" -L "$libraries" -E LD_SHOW_AUXV=1 "$libraries/lib/libc.so.6") =~ \
        AT_PAGESZ:\ *$1$'\n' ]]
}
