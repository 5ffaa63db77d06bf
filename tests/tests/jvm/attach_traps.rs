//! Programs that tempt `hangproof attach` into a false proof, or into waiting for the thread that it has suspended.

use std::fs;

use hangproof_tests::{Finding, Fixture, Jdk, Jvm, Launch, Process, paths};

fn trap(name: &str, jdk: &Jdk) -> Launch {
    Fixture::load("tests/java/programs/AttachTraps.java").launch_on(jdk).args(&name.split(' ').collect::<Vec<_>>())
}

fn when_ready(jvm: Jvm) -> Jvm {
    jvm.process.wait_for("ready", || jvm.process.output().stdout.contains("ready").then_some(()));
    jvm
}

#[track_caller]
fn expect_no_hang(finding: &Finding, name: &str) {
    assert_eq!(finding.place().strip_prefix("AttachTraps."), name.split(' ').next());
    assert!(matches!(finding.verdict(), "finite" | "unknown"), "{}", finding.json);
}

#[test]
fn a_loop_that_ends_is_no_hang() {
    let names = ["boxingLambda", "secondStream", "fallingOffset", "interrupted", "interrupted waiting", "wrongRange"];
    for (name, jdk) in names.into_iter().zip(Jdk::all().iter().cycle()) {
        let jvm = when_ready(trap(name, jdk).start_without_agent());
        jvm.attach_until(&[], |_| !jvm.findings().is_empty());
        expect_no_hang(&jvm.findings()[0], name);
    }
}

#[test]
fn a_read_that_was_seen_to_end_still_minds_its_range() {
    for name in ["fallingOffset", "fallingLength"] {
        let jvm = trap(name, &Jdk::preferred()).start();
        expect_no_hang(&jvm.wait_for_finding(|finding| finding.place().starts_with("AttachTraps.")), name);
    }
}

#[test]
fn a_read_at_the_end_and_a_wait_are_finished() {
    for jdk in Jdk::all() {
        let jvm = when_ready(trap("atTheEnd", &jdk).start_without_agent());
        jvm.attach_until(&[], |output| output.stdout.contains("STUCK"));
        drop(jvm);
        let jvm = when_ready(trap("waitsForEver", &jdk).start_without_agent());
        jvm.attach_until(&["--thread", "main"], |output| output.stdout.contains("INFINITE"));
    }
}

#[test]
fn a_thread_is_resumed_when_the_check_itself_waits_for_it() {
    let folder = paths::scratch();
    fs::write(folder.path().join("manifest"), "Premain-Class: LockingTransformer\nCan-Retransform-Classes: true\n")
        .unwrap();
    Process::run(Jdk::preferred().tool("jar").args(["cfm", "agent.jar", "manifest"]).current_dir(&folder))
        .expect_status(0);
    let agent = format!("-javaagent:{}", folder.path().join("agent.jar").display());
    let jvm = when_ready(
        Fixture::load("tests/java/programs/LockingTransformer.java").launch().flag(&agent).start_without_agent(),
    );
    // The second visit finds a spin only if the first has let the thread go.
    for _ in 0..2 {
        jvm.attach_until(&["--hold", "1s"], |output| output.stdout.contains("UNKNOWN")).expect_status(0);
    }
}
