//! A check must not change the program, call its code, or disturb its other agents.

use std::fs;
use std::os::unix::process::CommandExt;
use std::process::Command;

use hangproof_tests::{Fixture, Jdk, Jvm, Launch, Process, Slot, paths};
use rustix::process::{Pid, set_child_subreaper};
use tempfile::TempDir;

use crate::spinners;

const FIRST_JDK_TO_ATTACH_TO: u32 = 11;
const FIRST_JDK_WITHOUT_SECURITY_MANAGER: u32 = 24;

fn program(name: &str, jdk: &Jdk) -> Launch {
    Fixture::load(&format!("tests/java/programs/{name}.java")).launch_on(jdk)
}

/// A folder with a jar, and the flag that makes the program's own class a Java agent through it.
fn java_agent(class: &str) -> (TempDir, String) {
    let folder = paths::scratch();
    fs::write(folder.path().join("manifest"), format!("Premain-Class: {class}\nCan-Retransform-Classes: true\n"))
        .unwrap();
    Process::run(Jdk::preferred().tool("jar").args(["cfm", "agent.jar", "manifest"]).current_dir(&folder))
        .expect_status(0);
    let flag = format!("-javaagent:{}", folder.path().join("agent.jar").display());
    (folder, flag)
}

fn attachable() -> impl Iterator<Item = Jdk> {
    Jdk::every_release().into_iter().filter(|jdk| jdk.release >= FIRST_JDK_TO_ATTACH_TO)
}

fn when_ready(jvm: Jvm) -> Jvm {
    jvm.process.wait_for("ready", || jvm.process.output().stdout.contains("ready").then_some(()));
    jvm
}

fn onlookers(jdk: &Jdk) -> Launch {
    let launch = program("Onlookers", jdk);
    match jdk.release {
        ..=17 => launch.args(&["guarded"]),
        FIRST_JDK_WITHOUT_SECURITY_MANAGER.. => launch,
        _ => launch.args(&["guarded"]).flag("-Djava.security.manager=allow"),
    }
}

#[test]
fn the_agent_calls_no_code_of_the_application() {
    let (_folder, agent) = java_agent("Onlookers");
    for (number, jdk) in Jdk::every_release().iter().enumerate() {
        let launch = if number % 2 == 0 { onlookers(jdk).late_flag(&agent) } else { onlookers(jdk).flag(&agent) };
        let mut jvm = launch.start();
        jvm.wait_for_verdict("stuck");
        assert_eq!(jvm.finish().expect_status(0).stdout, "ready\n", "on JDK {}", jdk.release);
    }
}

#[test]
fn attach_calls_no_code_of_the_application() {
    let (_folder, agent) = java_agent("Onlookers");
    for jdk in attachable() {
        // HotSpot itself asks the security manager when it makes its thread for attaching.
        let mut jvm = when_ready(onlookers(&jdk).flag(&agent).flag("-XX:+StartAttachListener").start_without_agent());
        jvm.attach_until(&[], |output| output.stdout.contains("STUCK"));
        assert_eq!(jvm.finish().expect_status(0).stdout, "ready\n", "on JDK {}", jdk.release);
    }
}

#[test]
fn attach_needs_no_transformer_whose_lock_the_loop_holds() {
    let (_folder, agent) = java_agent("LockingTransformer");
    for jdk in attachable() {
        let jvm = when_ready(program("LockingTransformer", &jdk).flag(&agent).start_without_agent());
        jvm.attach_until(&[], |output| output.stdout.contains("INFINITE"));
    }
}

#[test]
fn a_rewritten_method_is_judged_by_the_handlers_that_its_frame_has() {
    let (_folder, agent) = java_agent("RewrittenHandler");
    for jdk in Jdk::every_release() {
        let start = |when| program("RewrittenHandler", &jdk).flag(&agent).options("after=1s").args(&[when]).start();
        // Older releases keep the replaced version for long, and nothing tells that no frame runs it.
        if jdk.release >= 17 {
            start("before").wait_for_verdict("infinite");
        }
        let jvm = start("during");
        let finding = jvm.wait_for_finding(|finding| finding.thread() != "main");
        assert!(!finding.is_proof() || finding.verdict() == "finite", "on JDK {}: {}", jdk.release, finding.json);
    }
}

#[test]
fn a_thread_that_is_thrown_out_is_interrupted_only_if_it_was() {
    for (arguments, line) in [(&[][..], "interrupted: false\n"), (&["interrupt"], "interrupted: true\n")] {
        for jdk in Jdk::every_release() {
            let launch = || program("CatchesTheError", &jdk).args(arguments);
            let mut outputs = vec![launch().options("on-hang=throw").start().finish()];
            if jdk.release >= FIRST_JDK_TO_ATTACH_TO {
                let mut jvm = when_ready(launch().start_without_agent());
                jvm.attach_until(&["--on-hang", "throw"], |output| output.status == Some(77));
                outputs.push(jvm.finish());
            }
            for output in outputs {
                assert!(output.stdout.ends_with(line), "on JDK {}: {output}", jdk.release);
            }
        }
    }
}

#[test]
fn stepping_overflows_no_stack() {
    let fixture = Fixture::load("tests/cases/edges/RecursesThenSpins.java");
    for jdk in Jdk::every_release() {
        let mut jvm = fixture.launch_on(&jdk).options("after=100ms").start();
        let output = jvm.finish().expect_status(0);
        assert!(output.stdout == "180000000\n" && !jvm.findings().is_empty(), "on JDK {}: {output}", jdk.release);
    }
}

#[test]
fn the_analyzer_is_no_child_of_the_jvm() {
    let jvm = spinners(&["toggle=worker"]).start();
    jvm.wait_for_verdict("infinite");
    assert_eq!((jvm.analyzers().len(), jvm.children()), (1, Vec::new()));
}

/// The program ends normally only if it has no child that outlasts the check.
fn joins_its_children(launcher: &mut Command) {
    let words = Fixture::load("tests/cases/edges/JoinsItsChildren.java").launch().words();
    let _slot = Slot::take();
    let agent = format!("-agentpath:{}=after=300ms,show=all", paths::agent().display());
    let output = Process::run(launcher.arg(&words[0]).arg(agent).args(&words[1..])).expect_status(0);
    assert!(output.stderr.contains("JoinsItsChildren.spin") && !output.stderr.contains("the analyzer"), "{output}");
}

#[test]
#[allow(unsafe_code)]
fn a_subreaper_does_not_adopt_the_analyzer() {
    let mut launcher = Command::new("env");
    // SAFETY: The closure makes one system call.
    joins_its_children(unsafe { launcher.pre_exec(|| Ok(set_child_subreaper(Some(Pid::INIT))?)) });
}

#[test]
fn process_one_keeps_no_child_between_checks() {
    joins_its_children(Command::new("unshare").args(["--mount", "--pid", "--fork", "--mount-proc", "--kill-child"]));
}

#[test]
fn a_lock_on_a_jar_outlasts_the_reading_of_a_class_in_it() {
    let (folder, jdk) = (paths::scratch(), Jdk::preferred());
    Process::run(
        jdk.tool("javac").arg("-d").arg(folder.path()).arg(paths::project("tests/java/programs/LockedJar.java")),
    )
    .expect_status(0);
    Process::run(
        jdk.tool("jar").args(["cf", "own.jar", "LockedJar.class", "LockedJar$GivingUp.class"]).current_dir(&folder),
    )
    .expect_status(0);
    let jvm = Launch::new(&jdk, folder.path().join("own.jar"), "LockedJar").start();
    jvm.wait_for_verdict("finite");
    let locks = fs::read_to_string("/proc/locks").unwrap();
    assert!(
        locks.lines().any(|line| line.contains("POSIX") && line.contains(&format!(" {} ", jvm.process.id()))),
        "{locks}"
    );
}
