//! Programs that tempt `hangproof attach` into a false proof.

use hangproof_tests::{Finding, Fixture, Jdk, Jvm, Launch};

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
    assert!(matches!(finding.verdict(), "finite" | "likely-finite" | "unknown"), "{}", finding.json);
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
