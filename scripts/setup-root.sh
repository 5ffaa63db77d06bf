# shellcheck shell=bash disable=SC2154
# Proves the samples with a release archive in another root file system. Source it after setup.sh.
#
# `root` is that file system, and `java` the path of the launcher inside it.

readonly HANG_STATUS=77
readonly TIME_LIMIT=120
readonly HANGPROOF=/opt/hangproof/bin/hangproof

# Starts the calling script again in namespaces of its own, so that its mounts and processes end with it.
enter_namespaces() {
    (($$ == 1)) && return
    exec unshare --user --map-root-user --mount --pid --fork --mount-proc --kill-child "scripts/${0##*/}" "$@"
}

# Takes a processor, and gives the root its archive, the programs' classes and what every Linux has.
furnish_root() {
    local archives=("$target"/dist/hangproof-*-linux-"$1".tar.gz) folder
    [[ -e ${archives[0]} ]] || die "there is no archive for $1 in $target/dist: run scripts/release first"
    mkdir -p "$root"/{dev,opt,proc,tmp}
    for folder in dev proc; do
        mount --rbind "/$folder" "$root/$folder"
    done
    for folder in opt tmp; do
        mount -t tmpfs none "$root/$folder"
    done
    mkdir "$root/opt/hangproof"
    tar --extract --no-same-owner --strip-components 1 --file "${archives[0]}" -C "$root/opt/hangproof"
    "$jdk/bin/javac" -g --release 17 -d "$root/opt/classes" \
        samples/{CircularList,ZeroLengthSearch,ExhaustedReader}.java tests/{cases/numeric/ConservedTotal,java/programs/KnownValues}.java
    log=$root/tmp/log
}

inside() { timeout --foreground --kill-after 5 "$TIME_LIMIT" chroot "$root" "$@"; }

# Fails unless the log has a line that matches each pattern.
expect_in_log() {
    local pattern
    for pattern in "$@"; do
        grep -E -m 1 -- "$pattern" "$log" || { cat "$log" && die "wanted a line that matches: $pattern"; }
    done
}

# Takes the status that a command ended with, and the one that is right.
expect_status() {
    (($1 == $2)) || { cat "$log" && die "the status was $1, and not $2"; }
}

prove_with_agent() {
    local status=0
    inside "$HANGPROOF" run --after 1s --grace 0s --on-hang exit -- "$java" -cp /opt/classes "$@" &>"$log" || status=$?
    expect_status "$status" "$HANG_STATUS"
    expect_in_log '^hangproof: (INFINITE|STUCK)'
}

# It tries again and again, since the program may still be starting.
prove_by_attach() {
    local pid status deadline=$((SECONDS + TIME_LIMIT))
    chroot "$root" "$java" -cp /opt/classes "$@" &>"$root/tmp/program" &
    pid=$!
    until status=0 && inside "$HANGPROOF" attach --thread main "$pid" &>"$log" || status=$? && ((status == HANG_STATUS)); do
        if ((SECONDS > deadline)) || ! kill -0 "$pid"; then
            expect_status "$status" "$HANG_STATUS"
        fi
        sleep 1
    done
    kill -KILL "$pid"
    wait "$pid" 2>/dev/null || true
    expect_in_log '^hangproof: (INFINITE|STUCK)'
}

prove_programs() {
    local sample
    for sample in CircularList ZeroLengthSearch ExhaustedReader; do
        say "Proving $sample with the agent, and by attach"
        prove_with_agent "samples.$sample"
        prove_by_attach "samples.$sample"
    done
    # An emulated Z3 needs longer than attach gives a search.
    say "Proving a loop that needs Z3"
    prove_with_agent ConservedTotal
}
