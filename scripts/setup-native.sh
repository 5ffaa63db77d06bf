# shellcheck shell=bash disable=SC2154
# Builds the native files of a release, which must run on other machines than this. Source it after setup.sh.

toolchain=$target/conda-release
# shellcheck disable=SC2034
readonly LAUNCHER_FLAGS=(-Os -static -nostdlib -ffreestanding -fno-stack-protector -s -Wall -Wextra -Werror)

need_pip() {
    python=python3
    "$python" -m pip --version &>/dev/null && return
    need_packages python3-pip
    python=/usr/bin/python3
}

# Sets `z3` to the folder that holds libz3.so for this processor.
need_z3() {
    local version platform sum
    read -r _ version platform sum < <(grep "^$1 " scripts/z3-wheels.txt) || die "hangproof has no Z3 for $1; use cargo install"
    local folder=$target/z3/$version-$1
    z3=$folder/z3/lib
    [[ -e $folder/complete ]] && return
    need_pip
    say "Downloading Z3 $version for $1"
    mkdir -p "$folder"
    echo "z3-solver==$version --hash=sha256:$sum" >"$folder/requirements.txt"
    "$python" -m pip download --quiet --disable-pip-version-check --no-deps --only-binary :all: --platform "$platform" \
        --requirement "$folder/requirements.txt" --dest "$folder" >&2
    "$python" -m zipfile --extract "$folder"/*.whl "$folder"
    touch "$folder/complete"
}

# Rust, and a C compiler for each processor whose libraries are those of glibc 2.17.
need_toolchain() {
    [[ -x $toolchain/bin/cargo ]] && return
    [[ $(uname -m) == x86_64 ]] || die "a whole release is built on x86-64; here, use scripts/release --here"
    command -v micromamba >/dev/null || die "a whole release needs micromamba for its compilers; install it, or use --here"
    say "Installing Rust and the cross-compilers from conda-forge into $toolchain"
    micromamba create -y -q -p "$toolchain" -c conda-forge {rust,rust-std-aarch64-unknown-linux-gnu}=1.94.0 \
        gcc_impl_linux-{64,aarch64}=15.2 sysroot_linux-{64,aarch64}=2.17 >&2
}

# Builds for a processor and glibc 2.17. Sets `built` to the folder of the results, and `tools` to the prefix of that
# processor's gcc and strip.
build_portable() {
    local triple=$1-unknown-linux-gnu folder=$target/portable
    need_toolchain
    need_z3 "$1"
    built=$folder/$triple/release
    tools=$toolchain/bin/$1-conda-linux-gnu-
    # Rust asks for the shared libgcc by name, and this hands it the static one. The agent then needs only glibc.
    mkdir -p "$folder/static-libgcc"
    echo 'INPUT(-lgcc_eh -lgcc)' >"$folder/static-libgcc/libgcc_s.so"
    local variable=${triple//-/_} flags=(
        "-Lnative=$folder/static-libgcc"
        # Z3 is built for a newer glibc, and finds that at run time.
        "-Clink-arg=-Wl,--allow-shlib-undefined"
        "--remap-path-prefix=${CARGO_HOME:-$HOME/.cargo}=cargo"
    )
    say "Building hangproof for $1"
    env PATH="$toolchain/bin:$PATH" CARGO_ENCODED_RUSTFLAGS="$(IFS=$'\x1f' && echo "${flags[*]}")" \
        "CARGO_TARGET_${variable^^}_LINKER=${tools}gcc" "CC_$variable=${tools}gcc" "AR_$variable=${tools}ar" \
        Z3_NO_PKG_CONFIG=1 Z3_LIBRARY_PATH_OVERRIDE="$z3" \
        cargo build --release --locked --target "$triple" --target-dir "$folder" \
        --package hangproof --package hangproof-agent --features hangproof/agent-beside
}

# The same with this machine's compilers. The results need a glibc as new as this machine's.
build_here() {
    need_z3 "$1"
    build
    built=$target/release
    tools=
}

# Puts the agent, the analyzer and Z3 into one folder, in which they find each other.
gather_native_files() {
    local folder=$1 name linked
    name=$(patchelf --print-soname "$z3/libz3.so")
    install -D -m 644 "$z3/libz3.so" "$folder/$name"
    install --strip --strip-program "${tools}strip" "$built/hangproof" "$folder"
    install --strip --strip-program "${tools}strip" -m 644 "$built/libhangproof.so" "$folder"
    # The analyzer speaks SMT-LIB text through a few functions that every Z3 has, so it need not be compiled again.
    linked=$(patchelf --print-needed "$folder/hangproof" | grep '^libz3')
    patchelf --replace-needed "$linked" "$name" "$folder/hangproof"
    # Unlike a RUNPATH, an RPATH outranks the LD_LIBRARY_PATH that the analyzer inherits from a JVM.
    patchelf --force-rpath --set-rpath "\$ORIGIN" "$folder/hangproof"
    # conda-forge's compilers write their own folder there.
    patchelf --remove-rpath "$folder/libhangproof.so"
}
