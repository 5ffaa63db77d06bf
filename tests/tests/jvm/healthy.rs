//! What a healthy program sees of the agent, and how a hang is told from a loop that is meant to be endless.

use std::time::{Duration, Instant};

use hangproof_tests::{Finding, Fixture, Jdk, Jvm, Launch, Process, hangproof, paths};

fn service(threads: &[&str]) -> Launch {
    Fixture::load("tests/java/programs/Service.java").launch().args(threads)
}

fn finding_about(jvm: &Jvm, thread: &str) -> Finding {
    jvm.wait_for_finding(|finding| finding.names_thread(thread))
}

#[test]
fn what_is_no_hang_is_filed_at_once_and_printed_only_later() {
    let jvm = crate::spinners(&["await=patient"]).options("show=hangs,after=400ms").start();
    jvm.wait_for_verdict("waiting");
    let text = jvm.wait_for_text("WAITING").stderr;
    let seconds = text.split("spinning for ").nth(1).and_then(|rest| rest.split(' ').next()?.parse::<f64>().ok());
    assert!(seconds >= Some(15.0 * 0.4), "{text}");
    assert_eq!(jvm.findings().iter().filter(|it| it.verdict() == "waiting").count(), 1);
}

#[test]
fn a_worker_that_polls_a_flag_gets_no_long_hold_and_its_trace_gives_the_same_verdict() {
    let save = paths::scratch();
    let options = format!("save={}", save.path().display());
    let jvm = service(&["worker"]).options(&options).env("HANGPROOF_LOG", "info").start();
    assert_eq!(jvm.wait_for_verdict("waiting").place(), "Service.worker");
    assert!(!jvm.process.output().stderr.contains("long hold"), "{}", jvm.process.output());
    let analyze = |folder: &std::path::PathBuf| Process::run(hangproof().arg("analyze").arg(folder.join("trace.hpt")));
    assert!(paths::entries(save.path()).iter().any(|folder| analyze(folder).stdout.contains("WAITING")));
}

#[test]
fn a_thread_that_loads_classes_is_checked_later_but_not_never() {
    let jvm = service(&["loader"]).options("after=400ms,ignore=main").env("HANGPROOF_LOG", "info").start();
    // The log's own time is that of one frame, which may be a callee that only seemed to stay put.
    let started = Instant::now();
    let log = jvm.wait_for_text(" ms of spinning").stderr;
    assert!(started.elapsed() > Duration::from_millis(3 * 400), "{log}");
}

#[test]
fn a_hang_earns_a_long_hold() {
    let jvm = crate::spinners(&["ring=hung"]).env("HANGPROOF_LOG", "info").start();
    jvm.wait_for_verdict("infinite");
    assert!(jvm.process.output().stderr.contains("long hold"));
}

#[test]
fn loops_that_are_endless_by_design_are_neither_printed_nor_acted_on() {
    let threads = service(&["heartbeat", "poller", "producer", "consumer", "retry"]);
    let mut jvm =
        threads.options("after=200ms,on-hang=exit,grace=0s").env("HANGPROOF_LOG", "hangproof::session=info").start();
    jvm.wait_for_text("check 9 found");
    let output = jvm.finish().expect_status(0);
    let printed: Vec<_> = output.stderr.lines().filter(|line| line.starts_with("hangproof:")).collect();
    assert!(matches!(printed[..], [line] if line.contains("WAITING  \"retry\"")), "{output}");
}

#[test]
fn a_retry_that_sleeps_is_watched_and_can_be_acted_on() {
    for jdk in Jdk::all() {
        let launch = Fixture::load("tests/java/programs/Service.java").launch_on(&jdk).args(&["retry"]);
        let jvm = launch.options("on-hang=exit,hang=waiting,grace=0s").start();
        jvm.process.wait_for_exit().expect_status(77);
        assert_eq!(finding_about(&jvm, "retry").to_string(), "waiting in Service.retry");
    }
}

#[test]
fn a_wait_that_throws_in_each_lap_is_not_by_design() {
    let jvm = service(&["interrupted"]).start();
    assert_eq!(finding_about(&jvm, "interrupted").json["by_design"], false);
    jvm.wait_for_text("\"interrupted\"");
}

#[test]
fn a_hang_after_a_slow_request_starts_afresh() {
    let jvm = service(&["pool"]).options("on-hang=exit").start();
    let output = jvm.process.wait_for_exit().expect_status(77);
    assert_eq!(jvm.wait_for_verdict("infinite").place(), "Service.toggle");
    assert!(output.stderr.contains("INFINITE"), "{output}");
}

#[test]
fn garbage_that_dies_young_does_not_hurry_a_check() {
    let launch = service(&["buffers"]).flag("-Xmx256m").options("after=3s");
    let text = launch.start().wait_for_text("spinning for").stderr;
    assert!(!text.contains("spinning for 0.") && !text.contains("spinning for 1."), "{text}");
}

#[test]
fn a_heap_walk_that_would_outlast_the_pause_is_not_made() {
    for arguments in [["frames", "200"], ["table", "100000000"]] {
        let launch = Fixture::load("tests/java/programs/Obstacles.java").launch_on(&Jdk::at_least(21));
        let jvm = launch.flag("-Xmx1g").args(&arguments).start();
        assert_eq!(finding_about(&jvm, "ring").to_string(), "stuck in Obstacles.ring");
        jvm.wait_for_text("`pause` was too short");
    }
}

#[test]
fn many_threads_in_one_loop_are_all_named() {
    let names: Vec<String> = (0..8).map(|number| format!("toggle=thread-{number}")).collect();
    let jvm = crate::spinners(&names.iter().map(String::as_str).collect::<Vec<_>>()).start();
    for number in 0..names.len() {
        jvm.wait_for_finding(|it| it.verdict() == "infinite" && it.names_thread(&format!("thread-{number}")));
    }
}

#[test]
fn one_attach_names_many_threads_in_one_loop_and_leaves_them_running() {
    let names: Vec<String> = (0..8).map(|number| format!("toggle=thread-{number}")).collect();
    let mut jvm = crate::spinners(&names.iter().map(String::as_str).collect::<Vec<_>>()).start_without_agent();
    jvm.attach_until(&[], |output| output.stdout.contains("INFINITE") && output.stdout.contains("and 3 more"));
    crate::expect_normal_end(&mut jvm);
}

#[test]
fn attach_gives_the_healthy_threads_one_line() {
    let jvm = service(&["producer", "consumer", "retry"]).start_without_agent();
    let is_folded =
        |line: &str| line.starts_with("hangproof: at work, with no sign of a hang: ") && line.contains("\"producer\"");
    let output = jvm.attach_until(&[], |output| output.stdout.lines().any(is_folded));
    assert_eq!(output.stdout.matches("\"producer\"").count(), 1, "{output}");
    assert!(jvm.findings().iter().any(|finding| finding.names_thread("producer")));
}
