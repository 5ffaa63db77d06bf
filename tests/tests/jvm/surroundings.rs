//! Standard error that is full or closed, files that others could read, and JVMs that take no agent.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use hangproof_tests::{Census, Fixture, Jdk, Launch, Output, Process, Slot, hangproof, paths};
use rustix::process::Signal;

fn program(name: &str) -> Fixture {
    Fixture::load(&format!("tests/java/programs/{name}.java"))
}

/// Runs the script with the JVM's command as its arguments.
fn in_shell(script: &str, launch: Launch, options: &str, folder: &Path) -> Output {
    let agent = format!("-agentpath:{}=after=300ms,{options}", paths::agent().display());
    let words = launch.flag(&agent).words();
    let _slot = Slot::take();
    Process::run(Command::new("bash").args(["-c", script, "bash"]).args(words).current_dir(folder))
}

#[test]
fn on_hang_acts_while_standard_error_is_a_full_pipe() {
    let folder = paths::scratch();
    let script = r#"mkfifo unread && exec "$@" 2<>unread"#;
    let output = in_shell(script, program("Service").launch().args(&["noisy"]), "on-hang=exit", folder.path());
    output.expect_status(77);
}

#[test]
fn with_standard_error_closed_no_finding_lands_in_a_file_of_the_program() {
    let folder = paths::scratch();
    let launch = program("OwnFiles").launch().args(&["report"]);
    in_shell(r#"exec "$@" <&- >&- 2>&-"#, launch, "report=report", folder.path()).expect_status(0);
    for number in 0..3 {
        assert_eq!(fs::read_to_string(folder.path().join(format!("data-{number}"))).unwrap(), "");
    }
}

#[test]
fn what_attach_and_analyze_save_is_for_their_user_alone() {
    let folder = paths::scratch();
    let (attached, analyzed) = (folder.path().join("attached"), folder.path().join("analyzed"));
    let jvm = crate::spinners(&["ring=hung"]).start_without_agent();
    jvm.attach_until(&["--save", attached.to_str().unwrap()], |output| output.status == Some(77));
    let trace = paths::project("tests/traces/format-1.hpt");
    Process::run(hangproof().args(["analyze", "--save"]).arg(&analyzed).arg(trace)).expect_status(77);
    for findings in [attached, analyzed].map(|save| paths::entries(&save)) {
        let files = findings.iter().flat_map(|finding| paths::entries(finding));
        for path in files.chain(findings.clone()) {
            assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{path:?}");
        }
    }
}

#[test]
fn attach_fails_on_a_jvm_that_it_cannot_check() {
    let jvm = Fixture::load("tests/cases/papers/CircularListSearch.java")
        .launch_on(&Jdk::every_release()[0])
        .start_without_agent();
    jvm.attach_until(&[], |output| output.stderr.contains("JDK 11 to 25")).expect_status(2);
}

#[test]
fn a_flag_in_an_argument_file_keeps_attach_from_signalling() {
    let folder = paths::scratch();
    let file = folder.path().join("arguments");
    fs::write(&file, "# no tools\n-XX:+DisableAttachMechanism\n").unwrap();
    for has_counters in [false, true] {
        let launch = program("Service").launch().flag(&format!("@{}", file.display()));
        let mut jvm =
            if has_counters { launch.flag("-XX:-PerfDisableSharedMem") } else { launch }.start_without_agent();
        jvm.process.wait_for("ready", || jvm.process.output().stdout.contains("ready").then_some(()));
        if has_counters {
            fs::remove_file(&file).unwrap();
        }
        jvm.attach(&[]).expect_status(2).expect_one_message(&["-XX:+DisableAttachMechanism"]);
        assert_eq!(jvm.finish().stdout, "ready\n");
    }
}

#[test]
fn a_jvm_that_writes_a_class_archive_runs_unwatched() {
    let folder = paths::scratch();
    let mut command = hangproof();
    command.args(["run", "--"]).arg(Jdk::preferred().home.join("bin/java")).current_dir(&folder);
    let output = Process::run(command.args(["-XX:ArchiveClassesAtExit=classes.jsa", "--version"])).expect_status(0);
    output.expect_one_message(&["unwatched", "-XX:ArchiveClassesAtExit"]);
    assert!(folder.path().join("classes.jsa").exists());
}

#[test]
fn attaching_again_to_a_long_ring_takes_no_more_memory() {
    let jvm = Fixture::load("tests/cases/heap/RingOfMillion.java").launch().start_without_agent();
    let resident_after = |visits| {
        (0..visits).for_each(|_| drop(jvm.attach_until(&["--thread", "main"], |output| output.status == Some(77))));
        Census::of(jvm.process.id()).resident_kib
    };
    let (warm, later) = (resident_after(2), resident_after(2));
    assert!(later < warm + (12 << 10), "from {warm} KiB to {later} KiB");
}

#[test]
fn attach_gives_what_it_has_found_if_the_jvm_ends_meanwhile() {
    let jvm = Fixture::load("tests/cases/heap/RingOfMillion.java").launch().start_without_agent();
    jvm.attach_until(&["--ignore", "*"], |output| output.status == Some(0));
    let attach = Process::start(jvm.attach_command(&[]).env("HANGPROOF_LOG", "debug"));
    attach.wait_for("a search", || attach.output().stderr.contains("Revisit").then_some(()));
    jvm.process.signal(Signal::KILL);
    let output = attach.wait_for_exit().expect_status(2);
    assert!(output.stderr.contains("stopped answering") && output.stdout.contains("hangproof: UNKNOWN"), "{output}");
}
