//! What each option does to a running JVM.

use std::time::{Duration, Instant};

use hangproof_tests::{Finding, Fixture, Jdk, Jvm, paths};

use crate::{expect_normal_end, spinners};

fn guarded_spin() -> Fixture {
    Fixture::load("tests/java/programs/GuardedSpin.java")
}

/// Lets the program end after its first finding with this verdict.
#[track_caller]
fn check_no_action(options: &str, spinner: &str, verdict: &str) {
    let mut jvm = spinners(&[spinner]).options(options).start();
    jvm.wait_for_verdict(verdict);
    expect_normal_end(&mut jvm);
}

#[track_caller]
fn check_only_the_ring_is_reported(ignore: &str) {
    let mut jvm = spinners(&["toggle=poller-1", "ring=worker"]).options(ignore).start();
    jvm.wait_for_finding(|finding| finding.thread() == "worker");
    expect_normal_end(&mut jvm);
    assert!(jvm.findings().iter().all(|finding| finding.thread() == "worker"), "{}", jvm.process.output());
}

fn verdicts(jvm: &Jvm) -> Vec<String> {
    jvm.findings().iter().map(|finding| finding.verdict().to_owned()).collect()
}

#[test]
fn by_default_a_hang_is_reported_once_and_left_alone() {
    let mut jvm = spinners(&["toggle=worker"]).start();
    jvm.wait_for_verdict("infinite");
    expect_normal_end(&mut jvm);
    assert_eq!(verdicts(&jvm), ["infinite"]);
}

#[test]
fn nothing_is_checked_before_after() {
    let mut jvm = spinners(&["toggle=worker"]).options("after=1h").start();
    assert_eq!(expect_normal_end(&mut jvm).stderr, "");
    assert!(jvm.findings().is_empty());
}

#[test]
fn throw_unwinds_the_thread_with_the_finding() {
    for jdk in Jdk::all() {
        let output = guarded_spin().launch_on(&jdk).options("on-hang=throw").start().finish().expect_status(0);
        let message = output.stdout.strip_prefix("finally ran\nholds the monitor: false\nmessage: ");
        let is_finding = |text: &str| text.to_lowercase().contains("infinite") && text.contains("GuardedSpin.spin");
        assert!(message.is_some_and(is_finding), "{jdk:?}\n{output}");
    }
}

#[test]
fn exit_gives_status_77_and_an_infinite_loop_no_grace() {
    let mut jvm = guarded_spin().launch().options("on-hang=exit,grace=1h").start();
    jvm.finish().expect_status(77);
    assert_eq!(verdicts(&jvm), ["infinite"]);
}

#[test]
fn a_verdict_outside_hang_is_not_acted_on() {
    check_no_action("on-hang=exit,grace=0s", "await=worker", "waiting");
    check_no_action("on-hang=exit,grace=0s,hang=stuck", "toggle=worker", "infinite");
}

#[test]
fn a_loop_that_ends_within_grace_is_not_acted_on() {
    check_no_action("on-hang=exit,hang=waiting,grace=1h", "await=worker", "waiting");
}

#[test]
fn a_verdict_in_hang_is_acted_on_after_grace() {
    let launch = spinners(&["await=worker"]).options("on-hang=exit,hang=waiting,grace=2s");
    let jvm = launch.start();
    let start = Instant::now();
    jvm.process.wait_for_exit().expect_status(77);
    assert!(start.elapsed() >= Duration::from_secs(2), "it acted after {:?}", start.elapsed());
    assert_eq!(verdicts(&jvm), ["waiting"]);
}

#[test]
fn ignore_matches_thread_names() {
    check_only_the_ring_is_reported("ignore=other:poller-*");
}

#[test]
fn ignore_matches_methods() {
    check_only_the_ring_is_reported("ignore=Spinners.tog*");
}

#[test]
fn the_report_is_named_after_the_process() {
    let mut jvm = guarded_spin().launch().options("on-hang=exit,report=hang-%p.jsonl").start();
    jvm.finish().expect_status(77);
    let report = jvm.folder().join(format!("hang-{}.jsonl", jvm.process.id()));
    assert_eq!(Finding::read_all(&report).len(), 1, "{:?}", paths::entries(jvm.folder()));
}

#[test]
fn threads_in_the_same_loop_are_reported_together() {
    let jvm = spinners(&["ring=left", "ring=right"]).start();
    let finding = jvm.wait_for_finding(|finding| finding.place() == "Spinners.ring");
    let mut threads = finding.threads();
    assert_eq!(threads.first(), Some(&finding.thread()), "{}", finding.json);
    threads.sort_unstable();
    assert_eq!(threads, ["left", "right"], "{}", finding.json);
}
