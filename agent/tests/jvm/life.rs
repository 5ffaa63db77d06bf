use std::path::Path;

use hangproof_trace::Verdict;
use rustix::process::{Pid, Signal, kill_process};

use crate::child::Jvm;

fn check_refusal(options: &str, expected: &str) {
    let outcome = Jvm::start(options, "Loops ring").finish();
    assert_eq!((outcome.status, &*outcome.stdout, outcome.stderr.lines().count()), (Some(2), "", 1));
    assert!(outcome.stderr.starts_with(expected), "{}", outcome.stderr);
}

/// The program must be able to end, which it cannot while its thread is held.
fn check_runs_on(mut jvm: Jvm, warning: &str) {
    jvm.wait_for("stderr", "\n");
    jvm.send_input();
    let outcome = jvm.finish();
    assert_eq!((outcome.status, outcome.stderr.lines().count()), (Some(0), 1));
    assert!(outcome.stderr.starts_with(warning), "{}", outcome.stderr);
}

fn is_alive(pid: i32) -> bool {
    Path::new(&format!("/proc/{pid}")).exists()
}

#[test]
fn set_up_errors_get_one_line() {
    check_refusal("aftr=1s", "hangproof: unknown option 'aftr'; did you mean 'after'?");
    check_refusal("report=missing/r.jsonl", "hangproof: cannot write the report file missing/r.jsonl: No such file");
    check_refusal("report=.", "hangproof: cannot write the report file .: Is a directory");
    check_refusal("save=stdout/traces", "hangproof: cannot write to the save folder stdout/traces: Not a directory");
}

#[test]
fn the_program_runs_on_without_an_analyzer() {
    check_runs_on(Jvm::start("analyzer=./absent", "Loops untilInput"), "hangproof: cannot start the analyzer ./absent");
}

#[test]
fn the_program_runs_on_when_the_analyzer_dies() {
    let jvm = Jvm::start("", "Loops untilInput");
    jvm.connect().open_in("untilInput");
    kill_process(Pid::from_raw(jvm.analyzer_pid()).unwrap(), Signal::KILL).unwrap();
    check_runs_on(jvm, "hangproof: the analyzer died");
}

#[test]
fn the_program_runs_on_when_the_analyzer_stalls() {
    let jvm = Jvm::start_with("", "Loops untilInput", &[("HANGPROOF_STALL_MILLIS", "1000")]);
    let analyzer = jvm.analyzer_pid();
    jvm.wait_for("stderr", "\n");
    assert!(!is_alive(analyzer));
    check_runs_on(jvm, "hangproof: the analyzer stalled");
}

#[test]
fn the_program_can_exit_while_a_thread_is_held() {
    let mut jvm = Jvm::start("", "Loops exitOnInput");
    jvm.connect().open_in("untilInput");
    jvm.send_input();
    let outcome = jvm.finish();
    assert_eq!((outcome.status, &*outcome.stderr), (Some(5), ""));
}

#[test]
fn the_log_tells_of_each_check() {
    let jvm = Jvm::start_with("", "Loops ring", &[("HANGPROOF_LOG", "info")]);
    let mut script = jvm.connect();
    script.open_in("search");
    script.conclude(Verdict::Stuck, "loop");
    let log = jvm.wait_for("stderr", "check 1 found stuck");
    assert!(log.contains("check 1 of thread"), "{log}");
}

#[test]
fn a_loop_is_reported_again_only_when_its_verdict_changes() {
    let jvm = Jvm::start("report=hang-%p.jsonl", "Loops ring");
    let mut script = jvm.connect();
    let (mut text, mut json, mut pid) = (String::new(), String::new(), 0);
    for (earlier, (verdict, is_news)) in
        (0..).zip([(Verdict::Unknown, true), (Verdict::Unknown, false), (Verdict::Stuck, true)])
    {
        let check = script.open_in("search");
        assert_eq!(check.earlier_checks, earlier);
        script.conclude(verdict, "loop");
        let numbers = script.publish(true);
        assert_eq!(numbers, Vec::from_iter(is_news.then_some(check.number)));
        text.extend(numbers.iter().map(|number| format!("text {number}\n")));
        json.extend(numbers.iter().map(|number| format!("[{number}]\n")));
        pid = check.pid;
    }
    assert_eq!(jvm.wait_for("stderr", &text), text);
    assert_eq!(jvm.read(&format!("hang-{pid}.jsonl")), json);
}

#[test]
fn throw_raises_an_error_in_the_loop_once_the_grace_is_over() {
    let jvm = Jvm::start("on-hang=throw,grace=1ms", "Loops caught");
    let mut script = jvm.connect();
    for _ in 0..2 {
        script.open_in("search");
        script.conclude(Verdict::Stuck, "loop");
        script.publish(true);
    }
    script.publish(false);
    let outcome = jvm.finish();
    assert_eq!((outcome.status, &*outcome.stdout), (Some(0), "java.lang.Error: proved in search false\n"));
    assert_eq!(outcome.stderr.lines().count(), 1);
}

#[test]
fn ignored_threads_are_left_alone_and_exit_outlasts_a_hook_that_hangs() {
    let jvm = Jvm::start("on-hang=exit,ignore=meant*:Loops.cal*:main", "Loops twins");
    let mut script = jvm.connect();
    let mut checked = std::collections::BTreeSet::new();
    while checked.len() < 2 {
        checked.extend(script.conclude_round(Verdict::Waiting).0);
    }
    let (names, numbers) = script.conclude_round(Verdict::Infinite);
    assert_eq!(names.len(), numbers.len());
    checked.extend(names);
    assert_eq!(Vec::from_iter(checked), ["Thread-2", "Thread-3"]);
    assert_eq!(jvm.finish().status, Some(77));
}

#[test]
fn a_thread_that_fills_the_heap_is_checked_early() {
    let jvm = Jvm::start("after=1h", "-Xmx256m Loops fill");
    assert!(jvm.connect().open().fills_heap);
}
