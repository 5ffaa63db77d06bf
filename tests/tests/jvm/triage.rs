//! `hangproof triage`. Shell scripts stand in for the program where no JVM is needed.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::process::Command;

use hangproof_tests::{DEADLINE, Fixture, Output, Process, Slot, hangproof, paths, poll};
use rustix::process::Signal;
use serde_json::{Value, json};
use tempfile::TempDir;

/// A working directory with the inputs below `in`.
struct Desk(TempDir);

impl Desk {
    fn with(inputs: &[(&[u8], &str)]) -> Desk {
        let folder = paths::scratch();
        fs::create_dir_all(folder.path().join("in/deep")).unwrap();
        for (name, contents) in inputs {
            fs::write(folder.path().join("in").join(OsStr::from_bytes(name)), contents).unwrap();
        }
        Desk(folder)
    }

    fn triage(&self, options: &str, words: &[impl AsRef<OsStr>]) -> Command {
        let mut triage = hangproof();
        triage.args(["triage", "--jobs=2", "--after=200ms", "--timeout=100s", "--report=triage.json"]);
        triage.args(options.split(' ')).arg("--").args(words).current_dir(&self.0).env("TMPDIR", self.0.path());
        triage
    }

    fn run(&self, options: &str, words: &[impl AsRef<OsStr>]) -> Output {
        Process::run(&mut self.triage(options, words))
    }

    fn report(&self) -> Value {
        serde_json::from_slice(&fs::read(self.0.path().join("triage.json")).unwrap()).unwrap()
    }

    /// The processes that work here.
    fn command_lines(&self) -> Vec<String> {
        let processes = fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.path());
        let here = processes.filter(|process| fs::read_link(process.join("cwd")).is_ok_and(|cwd| cwd == self.0.path()));
        here.filter_map(|process| fs::read_to_string(process.join("cmdline")).ok()).collect()
    }
}

fn java(arguments: &[&str]) -> Vec<OsString> {
    Fixture::load("tests/java/programs/InputDriven.java").launch().args(arguments).words()
}

/// Each group as its result and its inputs.
fn outline(report: &Value) -> Vec<String> {
    let line = |group: &Value| {
        let paths = group["inputs"].as_array().unwrap().iter().map(|input| input["path"].as_str().unwrap());
        format!("{}: {}", group["result"].as_str().unwrap(), paths.collect::<Vec<_>>().join(" "))
    };
    report["groups"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn inputs_are_sorted_into_hangs_slow_ones_crashes_and_the_rest() {
    let desk = Desk::with(&[
        (b"a", "toggle and more"),
        (b"deep/b", "toggle"),
        (b"c", "late after a start-up loop"),
        (b"d", "flag"),
        (b"e", "slow"),
        (b"f", "crash"),
        (b"g", "crash elsewhere"),
        (b"h", "exit"),
    ]);
    let (java, _slot) = (java(&["@@"]), Slot::take());
    let output = desk.run("--grace=300ms in in/a", &java).expect_status(77);
    let report = desk.report();
    let expected = ["hang: in/deep/b in/a in/c", "hang: in/d", "slow: in/e", "crash: in/f in/g", "crash: in/h"];
    assert_eq!(outline(&report), expected, "{output}");
    assert_eq!((&report["format"], &report["counts"]["hang"]), (&json!(1), &json!(4)));
    for (index, verdict, method) in [(0, "infinite", "toggle"), (1, "stuck", "awaitFlag")] {
        let group = &report["groups"][index];
        let found = [&group["verdict"], &group["loop"]["method"], &group["inputs"][0]["end"]];
        assert_eq!(found, [verdict, method, "verdict"], "{output}");
    }
    let crash = r#"status 1: Exception in thread "main" java.lang.IllegalStateException: bad \u{1b}[2J length 5"#;
    for part in ["smallest in/deep/b (6 bytes", "  proof    ", crash, "status 77", "4 hang, 1 slow, 3 crash, 0 ran"] {
        assert!(output.stdout.contains(part), "wanted {part}\n{output}");
    }
    assert_eq!((output.stderr, desk.command_lines()), (String::new(), Vec::new()));
}

#[test]
fn without_a_placeholder_the_input_goes_to_standard_input_and_hang_decides_the_status() {
    let desk = Desk::with(&[(b"a", "toggle")]);
    let (java, _slot) = (java(&[]), Slot::take());
    desk.run("--hang=stuck in", &java).expect_status(0);
    let group = &desk.report()["groups"][0];
    assert_eq!([&group["result"], &group["verdict"], &group["inputs"][0]["end"]], ["slow", "infinite", "verdict"]);
}

#[test]
fn odd_names_reach_the_program_and_are_shown_escaped() {
    let names: [&[u8]; 4] = [b"-a b", b"$(x);'\n\x1b[2J", b"\xff.bin", "\u{202e}".as_bytes()];
    let desk = Desk::with(&names.map(|name| (name, "exit")));
    let (java, _slot) = (java(&["@@"]), Slot::take());
    let output = desk.run("in", &java).expect_status(0);
    let report = desk.report();
    let inputs = report["groups"][0]["inputs"].as_array().unwrap();
    assert_eq!(inputs.iter().filter(|input| input["status"] == 77).count(), names.len(), "{output}");
    assert!(inputs.iter().any(|input| input["path_bytes"] == json!(b"in/\xff.bin")), "{report}");
    for name in ["in/-a b (", r"in/$(x);'\n\u{1b}[2J (", r"in/\xff.bin (", r"in/\u{202e} ("] {
        assert!(output.stdout.contains(name), "wanted {name}\n{output}");
    }
    assert!(!fs::read_to_string(desk.0.path().join("triage.json")).unwrap().contains('\u{202e}'));
}

#[test]
fn floods_and_sleepers_are_stopped_at_the_time_limit() {
    let desk = Desk::with(&[(b"a", "yes"), (b"b", "sleep 999"), (b"c", "cat /dev/zero >&2")]);
    let output = desk.run("--timeout=500ms in", &["sh", "@@"]).expect_status(0);
    assert_eq!(outline(&desk.report()), ["slow: in/a in/b in/c"]);
    assert_eq!(output.stdout.matches("stopped at the time limit").count(), 3, "{output}");
    assert_eq!(desk.command_lines(), [""; 0]);
}

#[test]
fn a_signal_is_a_crash_and_a_process_left_behind_is_ended() {
    let desk = Desk::with(&[(b"a", "echo last words; kill -9 0"), (b"b", "setsid sleep 999 &")]);
    let output = desk.run("in", &["sh", "@@"]).expect_status(0);
    assert_eq!(outline(&desk.report()), ["crash: in/a", "ran: in/b"]);
    assert!(output.stdout.contains("signal 9: last words"), "{output}");
    assert_eq!(desk.command_lines(), [""; 0]);
}

#[test]
fn nothing_outlives_a_triage_that_is_killed() {
    // Not INT, which a test run in the background of a shell hands down as ignored.
    for signal in [Signal::TERM, Signal::KILL] {
        let desk = Desk::with(&[(b"a", "wait")]);
        let launcher = ["sh", "-c", r#"setsid timeout -s KILL 150 "$@" & wait"#, "sh"].map(OsString::from);
        let (words, _slot) = ([launcher.to_vec(), java(&["@@"])].concat(), Slot::take());
        let triage = Process::start(&mut desk.triage("in", &words));
        triage.wait_for("the analyzer", || desk.command_lines().into_iter().find(|line| line.contains("\0serve\0")));
        triage.signal(signal);
        let is_quiet = poll(DEADLINE / 2, || desk.command_lines().is_empty().then_some(())).is_some();
        assert!(is_quiet, "{:?}", desk.command_lines());
        assert_eq!(paths::entries(desk.0.path()), [desk.0.path().join("in")]);
    }
}

#[test]
fn set_up_errors_are_one_line_and_status_2() {
    let check = |desk: &Desk, options, words: &[&str], message| {
        assert_eq!(desk.run(options, words).expect_status(2).expect_one_message(&[message]).stdout, "");
    };
    check(&Desk::with(&[]), "in", &["true"], "there are no inputs");
    let desk = Desk::with(&[(b"a", ""), (b"b", "")]);
    check(&desk, "in absent", &["true"], "cannot read the input absent");
    check(&desk, "/dev/null", &["true"], "neither a file nor a folder");
    check(&desk, "in", &[], "<COMMAND>");
    check(&desk, "in", &["./absent", "@@"], "cannot run ./absent");
    check(&desk, "--jobs=0 in", &["true"], "--jobs");
    check(&desk, "--timeout=5 in", &["true"], "give a time");
    check(&desk, "--report=absent/r.json in", &["true"], "cannot write the report file");
    let launcher = java(&[]).remove(0).into_string().unwrap();
    check(&desk, "in", &[&launcher, "Absent", "@@"], "Could not find or load main class Absent");
}
