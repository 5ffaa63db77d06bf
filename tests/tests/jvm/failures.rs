//! Bad options, a broken analyzer, a killed JVM and hostile text.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use hangproof_tests::{DEADLINE, Fixture, Launch, paths, poll};
use rustix::process::{Signal, kill_process};

use crate::{expect_normal_end, spinners};

fn with_analyzer(stand_in: &str) -> Launch {
    let path = paths::project("tests/stand-ins").join(stand_in);
    spinners(&["toggle=worker"]).options(&format!("analyzer={}", path.display()))
}

#[track_caller]
fn check_one_warning(launch: Launch, parts: &[&str]) {
    let mut jvm = launch.start();
    jvm.wait_for_text("hangproof: ");
    expect_normal_end(&mut jvm).expect_one_message(parts);
    assert!(jvm.findings().is_empty());
}

#[test]
fn the_agent_refuses_bad_options_before_the_program_starts() {
    for (options, message) in [
        ("aftr=2s", "unknown option 'aftr'; did you mean 'after'?"),
        ("report=no/such/folder.jsonl", "cannot write the report file no/such/folder.jsonl"),
        ("save=/dev/null/evidence", "cannot write to the save folder /dev/null/evidence"),
    ] {
        let output = spinners(&[]).options(options).start().finish();
        assert_eq!(output.expect_status(2).expect_one_message(&[message]).stdout, "");
    }
}

#[test]
fn a_full_disk_costs_one_warning_and_the_text_still_comes() {
    let mut jvm = spinners(&["toggle=worker"]).options("report=/dev/full").start();
    jvm.wait_for_text("at Spinners.toggle(");
    let output = expect_normal_end(&mut jvm);
    assert_eq!(output.stderr.matches("cannot write the report file /dev/full").count(), 1, "{output}");
}

#[test]
fn a_missing_analyzer_costs_one_warning() {
    check_one_warning(with_analyzer("absent"), &["cannot start the analyzer", "absent"]);
}

#[test]
fn a_dying_analyzer_costs_one_warning() {
    check_one_warning(with_analyzer("dying-analyzer"), &["the analyzer died (exit status: 1)"]);
}

#[test]
fn a_stalling_analyzer_costs_one_warning() {
    check_one_warning(
        with_analyzer("stalling-analyzer").env("HANGPROOF_STALL_MILLIS", "500"),
        &["the analyzer stalled"],
    );
}

#[test]
fn an_analyzer_that_keeps_failing_is_started_again_with_one_warning() {
    let launch = with_analyzer("faltering-analyzer").env("ANALYZER", paths::executable().to_str().unwrap());
    let mut jvm = launch.env("HANGPROOF_STALL_MILLIS", "2000").start();
    jvm.wait_for_verdict("infinite");
    let output = expect_normal_end(&mut jvm);
    assert_eq!(output.stderr.matches("hangproof: the analyzer").count(), 1, "{output}");
    assert!(jvm.folder().join("stalled").exists());
}

#[test]
fn a_killed_keeper_takes_its_analyzer_along_and_is_replaced() {
    let mut jvm = spinners(&["toggle=worker"]).start();
    jvm.wait_for_verdict("infinite");
    let [analyzer, keeper] = jvm.helpers()[..] else { panic!("wanted two helpers\n{}", jvm.process.output()) };
    kill_process(analyzer, Signal::STOP).unwrap();
    kill_process(keeper, Signal::KILL).unwrap();
    jvm.process.wait_for("another analyzer", || matches!(jvm.analyzers()[..], [new] if new != analyzer).then_some(()));
    assert_eq!(expect_normal_end(&mut jvm).stderr.matches("hangproof: the analyzer died").count(), 1);
}

#[test]
fn only_the_user_can_open_the_files() {
    let jvm = spinners(&["toggle=worker"]).options("save=kept/evidence").start();
    jvm.wait_for_verdict("infinite");
    let mut pending = paths::entries(jvm.folder());
    let mut seen = 0;
    while let Some(path) = pending.pop() {
        assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o077, 0, "{}", path.display());
        pending.extend(if path.is_dir() { paths::entries(&path) } else { Vec::new() });
        seen += 1;
    }
    assert!(seen >= 5, "the report, three folders and a trace are wanted");
}

#[test]
fn nothing_outlives_a_killed_jvm() {
    let jvm = spinners(&["toggle=worker"]).start();
    jvm.wait_for_verdict("infinite");
    let [analyzer] = &jvm.analyzers()[..] else { panic!("wanted one analyzer\n{}", jvm.process.output()) };
    let maps = fs::read_to_string(format!("/proc/{analyzer}/maps")).unwrap();
    let shared = maps.lines().filter(|mapping| mapping.contains(" rw-s "));
    let shared_files: Vec<_> = shared.filter_map(|mapping| Some(&mapping[mapping.find('/')?..])).collect();
    assert!(!shared_files.is_empty(), "{maps}");

    jvm.process.signal(Signal::KILL);
    assert!(poll(DEADLINE, || jvm.helpers().is_empty().then_some(())).is_some(), "the analyzer lives on");
    assert!(!shared_files.iter().any(|file| Path::new(file).exists()), "{shared_files:?}");
    assert_eq!(paths::entries(jvm.folder()), [jvm.folder().join("report.jsonl")]);
}

#[test]
fn control_characters_stay_text() {
    let fixture = Fixture::load("tests/java/programs/ControlCharacters.java");
    let mut jvm = fixture.launch().options("on-hang=exit").start();
    let output = jvm.finish().expect_status(77);
    assert!(output.stderr.contains("FORGED") && !output.stderr.contains("\nFORGED"), "{:?}", output.stderr);
    assert!(output.stderr.chars().all(|character| character == '\n' || !character.is_control()), "{:?}", output.stderr);
    assert_eq!(jvm.wait_for_verdict("infinite").thread(), "red\u{1b}[31m\nFORGED \"name\"\u{9b}");
}

/// It counts as running Java code while it sleeps, and a check of it would keep every other one waiting.
#[test]
fn the_sleeping_reference_handler_is_not_checked() {
    let jvm = Fixture::load("tests/java/programs/ClearedReferences.java").launch().options("ignore=main").start();
    jvm.wait_for_finding(|finding| finding.thread() == "spinner");
    let output = jvm.process.output();
    assert!(!output.stderr.contains("gave no step"), "{output}");
}
