//! The guards that keep a failed test from leaving a spinning process behind.

use std::path::Path;
use std::process::Command;
use std::{mem, thread};

use hangproof_tests::{DEADLINE, Process, poll};

/// A zombie has no executable.
fn expect_end_of(pid: &str) {
    let executable = Path::new("/proc").join(pid.trim()).join("exe");
    assert!(poll(DEADLINE, || executable.read_link().err()).is_some(), "process {pid} lives on");
}

#[test]
fn dropping_a_process_kills_its_children_too() {
    let shell = Process::start(Command::new("sh").args(["-c", "sleep 600 & echo $!; wait"]));
    let grandchild = shell.wait_for("a process id", || Some(shell.output().stdout).filter(|id| id.ends_with('\n')));
    drop(shell);
    expect_end_of(&grandchild);
}

#[test]
fn a_process_dies_with_a_test_that_never_drops_it() {
    let test = thread::spawn(|| {
        let process = Process::start(Command::new("sleep").arg("600"));
        let pid = process.id();
        mem::forget(process);
        pid
    });
    expect_end_of(&test.join().unwrap().to_string());
}
