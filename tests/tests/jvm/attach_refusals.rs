//! What `hangproof attach` refuses, and what it does across users and namespaces.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::CommandExt;
use std::process::Command;

use hangproof_tests::{Fixture, Jdk, Jvm, Launch, Output, Process, Slot, hangproof, paths};
use rustix::process::Signal;

use crate::require_root;

const NOBODY: u32 = 65534;

fn standstill() -> Fixture {
    Fixture::load("tests/java/programs/Standstill.java")
}

fn wait_until_ready(process: &Process) {
    process.wait_for("ready", || process.output().stdout.contains("ready").then_some(()));
}

fn start(launch: Launch) -> Jvm {
    let jvm = launch.start_without_agent();
    wait_until_ready(&jvm.process);
    jvm
}

fn attach(id: u32) -> Output {
    Process::run(hangproof().args(["attach", &id.to_string()]))
}

#[test]
fn a_process_that_is_no_jvm_gets_no_signal() {
    let mut cat = Process::start(&mut Command::new("cat"));
    attach(cat.id()).expect_status(2).expect_one_message(&["is not a JVM"]);
    cat.close_input();
    cat.wait_for_exit().expect_status(0);
    attach(i32::MAX as u32).expect_status(2).expect_one_message(&["there is no process"]);
    attach(0).expect_status(2).expect_one_message(&["PID"]);
}

#[test]
fn a_jvm_that_forbids_it_is_left_alone() {
    let launches = [
        (standstill().launch(), "-XX:+DisableAttachMechanism"),
        (standstill().launch_on(&Jdk::at_least(21)), "-XX:-EnableDynamicAgentLoading"),
    ];
    for (launch, flag) in launches {
        let jvm = start(launch.flag(flag));
        jvm.attach(&[]).expect_status(2).expect_one_message(&[flag, "hangproof run"]);
        assert_eq!((jvm.process.status(), &*jvm.process.output().stdout), (None, "ready\n"));
    }
}

#[test]
fn a_stopped_jvm_is_refused_at_once() {
    let jvm = start(standstill().launch());
    jvm.process.signal(Signal::STOP);
    let state = format!("/proc/{}/status", jvm.process.id());
    jvm.process.wait_for("the stop", || fs::read_to_string(&state).unwrap().contains("(stopped)").then_some(()));
    jvm.attach(&[]).expect_status(2).expect_one_message(&["is stopped", "kill -CONT"]);
}

#[test]
fn as_root_another_users_jvm_is_refused_with_the_remedy() {
    require_root();
    let (jvm, folder) = (start(standstill().launch()), paths::scratch());
    fs::set_permissions(&folder, Permissions::from_mode(0o755)).unwrap();
    let copy = folder.path().join("hangproof");
    // A file that this process has written may still be open in another test's fork, and could then not be run.
    Process::run(Command::new("cp").arg(paths::executable()).arg(&copy)).expect_status(0);
    let mut command = Command::new(&copy);
    command.args(["attach", &jvm.process.id().to_string()]).uid(NOBODY).gid(NOBODY);
    Process::run(&mut command).expect_status(2).expect_one_message(&["another user", "as root"]);
}

/// The JVM is process 1 of its own namespace, with a `/tmp` of its own, and has planted a link where its socket goes.
#[test]
fn as_root_it_attaches_to_another_user_in_other_namespaces() {
    let isolated = || {
        let mut command = Command::new("unshare");
        command.args(["--mount", "--pid", "--fork", "--mount-proc", "--kill-child"]);
        command
    };
    require_root();
    let probe = Process::run(isolated().arg("true"));
    assert_eq!(probe.status, Some(0), "this test needs the right to make namespaces (CAP_SYS_ADMIN)\n{probe}");
    let (_slot, tmp) = (Slot::take(), paths::scratch());
    fs::set_permissions(&tmp, Permissions::from_mode(0o1777)).unwrap();
    fs::copy(paths::project("tests/cases/heap/RingOfOne.java"), tmp.path().join("RingOfOne.java")).unwrap();
    symlink("elsewhere", tmp.path().join(".java_pid1")).unwrap();
    std::os::unix::fs::lchown(tmp.path().join(".java_pid1"), Some(NOBODY), None).unwrap();
    let script = r#"mount --bind "$0" /tmp && cd /tmp &&
        exec setpriv --reuid 65534 --regid 65534 --clear-groups --pdeathsig KILL "$1" -XX:+PerfDisableSharedMem RingOfOne.java"#;
    let java = Jdk::preferred().home.join("bin/java");
    let outer = Process::start(isolated().args(["sh", "-c", script]).arg(tmp.path()).arg(java));
    let children = format!("/proc/{0}/task/{0}/children", outer.id());
    let pid: u32 = outer.wait_for("the JVM", || fs::read_to_string(&children).ok()?.trim().parse().ok());

    let output = outer.wait_for("a proof", || Some(attach(pid)).filter(|output| output.status == Some(77)));
    assert!(output.stdout.contains("RingOfOne.last"), "{output}");
    attach(pid).expect_status(77);
    let maps = fs::read_to_string(format!("/proc/{pid}/maps")).unwrap();
    let mut copies: Vec<_> =
        maps.lines().filter_map(|line| line.split_once("/tmp/hangproof-")).map(|it| it.1).collect();
    copies.dedup();
    assert_eq!(copies.len(), 1, "{copies:?}");
    let left: Vec<_> = paths::entries(tmp.path()).iter().map(|path| path.file_name().unwrap().to_owned()).collect();
    assert_eq!(left, [".java_pid1", "RingOfOne.java"]);
}
