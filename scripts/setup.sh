# shellcheck shell=bash
# Set-up steps that the other scripts share. Source this file; it moves to the project's root.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit 2
target=$(realpath -m "${CARGO_TARGET_DIR:-target}")
test_jars=$target/test-jars
# The programs whose jars are Debian's. Those in tests/java use the pinned ones.
debian_sources=(samples/*.java tests/cases/*/*.java)
# shellcheck source=scripts/setup-java.sh
source scripts/setup-java.sh

say() { printf '==> %s\n' "$*" >&2; }

die() {
    printf 'error: %s\n' "$*" >&2
    exit 2
}

as_root() {
    if ((EUID == 0)); then
        "$@"
    elif command -v sudo >/dev/null; then
        sudo "$@"
    else
        die "run this as root, then try again: $*"
    fi
}

# Installs those of the named Debian packages that are missing.
need_packages() {
    local package missing=()
    command -v dpkg-query >/dev/null || die "this script needs Debian or Ubuntu; elsewhere, install the likes of: $*"
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    say "Installing ${missing[*]}"
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
    # One broken third-party source fails the update, though the packages can still be had.
    as_root "${apt[@]}" update || say "Some package lists could not be updated"
    as_root "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null
}

# Prints the feature release of the JDK in a folder, or 0 if the folder holds none.
jdk_release() {
    local release=
    if [[ -x $1/bin/javac && -r $1/release ]]; then
        release=$(sed -nE 's/^JAVA_VERSION="(1\.)?([0-9]+).*/\2/p' "$1/release")
    fi
    echo "${release:-0}"
}

# Prints JAVA_HOME if it is at least the given release, else the oldest installed JDK that is.
find_jdk() {
    local home
    if [[ -n ${JAVA_HOME:-} ]] && (($(jdk_release "$JAVA_HOME") >= $1)); then
        echo "$JAVA_HOME"
        return
    fi
    for home in /usr/lib/jvm/* "$target"/jdks/*{,/lib/jvm}; do
        echo "$(jdk_release "$home") $home"
    done | sort -n | awk -v least="$1" '$1 >= least && !found { print $2; found = 1 } END { exit !found }'
}

# Sets `jdk` to a JDK 17 or later, installing one if there is none.
need_jdk() {
    find_jdk 17 >/dev/null || need_packages default-jdk-headless
    # The default of Ubuntu 22.04 is 11.
    find_jdk 17 >/dev/null || need_packages openjdk-17-jdk-headless
    jdk=$(find_jdk 17)
}

need_build_tools() {
    command -v cargo >/dev/null || die "cargo is not on the PATH: install Rust with rustup"
    need_packages gcc libc6-dev pkg-config libz3-dev
    need_jdk
}

build() {
    say "Building hangproof"
    cargo build --release --locked
}

# Prints the words of one kind of header line, such as `// jars:`, in the given sources.
header_words() {
    local key=$1
    shift
    sed -n "s|^// $key: ||p" "$@" | tr ' ' '\n' | sort -u
}

debian_class_path() {
    header_words jars "$@" | sed 's|^|/usr/share/java/|' | paste -sd:
}

need_packages_of() {
    local packages
    mapfile -t packages < <(header_words debs "$@")
    need_packages "${packages[@]}"
}

need_test_tools() {
    need_packages cvc5 jedit xvfb
    need_packages_of "${debian_sources[@]}"
    # jEdit needs a window, which Debian's headless JDKs cannot open.
    if [[ ! -e $jdk/lib/libawt_xawt.so ]]; then
        need_packages "openjdk-$(jdk_release "$jdk")-jre"
    fi
    need_test_jars
    need_java_parts
}

# Fetches these releases of OpenJDK from conda-forge, unless they are installed. The tests find them in target/jdks.
need_jdk_releases() {
    local release home folder
    for release in "$@"; do
        folder=$target/jdks/$release
        home=$(find_jdk "$release") && (($(jdk_release "$home") == release && release >= 17)) && continue
        [[ -x $folder/bin/javac || -x $folder/lib/jvm/bin/javac ]] && continue
        command -v micromamba >/dev/null ||
            die "the tests need JDK $release: install micromamba to have it fetched, or unpack one in $folder"
        say "Fetching JDK $release from conda-forge into $folder"
        # Its dependencies are for fonts and windows.
        micromamba create -y -q -p "$folder" -c conda-forge --no-deps "openjdk=$release" >/dev/null ||
            die "JDK $release could not be fetched"
    done
}

# Prints "group artifact version file sha256 [classifier]" for each pinned jar.
pinned_jars() {
    local coordinates sum group artifact version classifier
    grep -v -e '^#' -e '^$' scripts/test-jars.txt | while read -r coordinates sum; do
        IFS=: read -r group artifact version classifier <<<"$coordinates"
        echo "$group $artifact $version $artifact-$version${classifier:+-$classifier}.jar $sum $classifier"
    done
}

check_test_jars() {
    pinned_jars | awk '{ print $5 "  " $4 }' | (cd "$test_jars" && sha256sum --check --quiet)
}

download_pom() {
    local group artifact version classifier
    echo '<project><modelVersion>4.0.0</modelVersion>'
    echo '<groupId>hangproof</groupId><artifactId>test-jars</artifactId><version>0</version>'
    echo '<build><plugins><plugin><artifactId>maven-dependency-plugin</artifactId><version>3.6.1</version>'
    echo '<configuration><artifactItems>'
    pinned_jars | while read -r group artifact version _ _ classifier; do
        echo "<artifactItem><groupId>$group</groupId><artifactId>$artifact</artifactId><version>$version</version>"
        echo "${classifier:+<classifier>$classifier</classifier>}<overWrite>true</overWrite></artifactItem>"
    done
    echo '</artifactItems></configuration></plugin></plugins></build></project>'
}

# Maven does the download, so that the user's mirror and proxy settings apply.
need_test_jars() {
    mkdir -p "$test_jars"
    check_test_jars &>/dev/null && return
    command -v mvn >/dev/null || need_packages maven
    say "Downloading the jars of scripts/test-jars.txt from Maven Central into $test_jars"
    download_pom >"$test_jars/pom.xml"
    JAVA_HOME=$jdk mvn --batch-mode --quiet --file "$test_jars/pom.xml" -DoutputDirectory="$test_jars" dependency:copy
    check_test_jars || die "a downloaded jar does not match its SHA-256 in scripts/test-jars.txt"
}
