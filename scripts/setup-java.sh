# shellcheck shell=bash disable=SC2154
# Set-up steps for the jars and the Gradle plugin. setup.sh sources this file, and sets `target` and `jdk`.

is_recent_gradle() {
    local major
    major=$(JAVA_HOME=$jdk "$1" --version 2>/dev/null | sed -nE 's/^Gradle ([0-9]+)\..*/\1/p')
    ((${major:-0} >= 8))
}

# Links a Gradle 8 or later as target/java/gradle: the one on the PATH, or else conda-forge's.
need_gradle() {
    [[ -x $target/java/gradle ]] && return
    local gradle
    if ! gradle=$(command -v gradle) || ! is_recent_gradle "$gradle"; then
        command -v micromamba >/dev/null ||
            die "Gradle 8 or later is not on the PATH: install it (Debian's is too old), or install micromamba to have it fetched"
        say "Installing Gradle from conda-forge into $target/conda-gradle"
        micromamba create -y -q --no-deps -p "$target/conda-gradle" -c conda-forge gradle=9.3.1
        gradle=$target/conda-gradle/bin/gradle
    fi
    mkdir -p "$target/java"
    ln -sf "$(realpath "$gradle")" "$target/java/gradle"
}

run_gradle() {
    need_gradle
    JAVA_HOME=$jdk "$target/java/gradle" --no-daemon --quiet --warning-mode=fail -Dorg.gradle.jvmargs=-XX:TieredStopAtLevel=1 "$@"
}

# Builds them, with every warning an error, into a Maven repository that only the tests use.
need_java_parts() {
    command -v mvn >/dev/null || need_packages maven
    need_gradle
    local jar=$test_jars/hangproof-test.jar
    [[ -e $jar && -d $target/java/repository && -z $(find java ./*.gradle Cargo.toml -newer "$jar") ]] && return
    say "Building the jars and the Gradle plugin"
    run_gradle "-Dmaven.repo.local=$target/java/repository" jar publishToMavenLocal
    cp "$target/java/hangproof-junit/libs/hangproof-junit.jar" "$target/java/hangproof-test/libs/hangproof-test.jar" "$test_jars"
}
