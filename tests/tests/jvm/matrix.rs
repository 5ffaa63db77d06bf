//! Every JDK with every collector, alone and beside a debugger. By default each JDK gets one collector.

use std::env;
use std::io::{self, Write};
use std::panic::{self, AssertUnwindSafe};
use std::process::Command;

use hangproof_tests::{Collector, Fixture, Jdk, Jvm, Output, Platform, Process, hangproof};

use crate::soak::{self, Loading};

/// `all`, or the start of a name such as `11/` or `21/Z`: runs those pairs, and a short soak on each.
const SELECTION: &str = "HANGPROOF_MATRIX";
const JDWP: &str = "-agentlib:jdwp=transport=dt_socket,server=y,suspend=y,address=127.0.0.1:0";
/// What `-Xcheck:jni` prints with or without the agent: about JDK 8's own code, and about a shell's background job.
const NOISE: [&str; 6] = [
    "WARNING in native method: JNI call made without checking exceptions when required to from CallStaticObjectMethod\n",
    "Warning: SIG",
    "Running in non-interactive shell",
    "Signal Handlers:",
    "SIG",
    "Consider using jsig",
];

fn platforms() -> Vec<Platform> {
    let selection = env::var(SELECTION).ok();
    let mut platforms = Vec::new();
    for (index, jdk) in Jdk::every_release().into_iter().enumerate() {
        let mut pairs = Collector::ALL.map(|collector| Platform { jdk: jdk.clone(), collector });
        if let Some(start) = &selection {
            let selected = pairs.into_iter().filter(|pair| start == "all" || pair.to_string().starts_with(start));
            platforms.extend(selected.filter(Platform::exists));
        } else {
            pairs.rotate_left((index + 1) % Collector::ALL.len());
            platforms.extend(pairs.into_iter().find(Platform::exists));
        }
    }
    assert!(!platforms.is_empty(), "no JDK and collector match {SELECTION}");
    platforms
}

fn platforms_for_slow_tests() -> Vec<Platform> {
    let is_wanted = |platform: &Platform| env::var_os(SELECTION).is_some() || platform.jdk == Jdk::preferred();
    platforms().into_iter().filter(is_wanted).collect()
}

fn attachable(platforms: Vec<Platform>) -> Vec<Platform> {
    platforms.into_iter().filter(|platform| platform.jdk.release >= 11).collect()
}

/// Goes on after a failure, so that one run shows the whole table.
fn on_each(what: &str, platforms: Vec<Platform>, check: impl Fn(&Platform)) {
    let fails = |platform: &Platform| {
        let has_failed = panic::catch_unwind(AssertUnwindSafe(|| check(platform))).is_err();
        // Written past the test runner's capture, to show what ran.
        let line = format!("{what:14} {:14} {}\n", platform.to_string(), if has_failed { "FAILED" } else { "ok" });
        io::stderr().write_all(line.as_bytes()).unwrap();
        has_failed
    };
    let failed: Vec<_> = platforms.into_iter().filter(fails).map(|platform| platform.to_string()).collect();
    assert!(failed.is_empty(), "failed on {failed:?}");
}

fn expect_tour(platform: &Platform, output: &Output, private_verdict: &str) {
    let is_noise = |line: &&str| NOISE.iter().any(|start| line.trim_start().starts_with(start));
    let printed: String = output.stdout.split_inclusive('\n').filter(|line| !is_noise(line)).collect();
    let expected = format!(
        "ring: INFINITE\nlambda: INFINITE\nmixed: INFINITE\ntext: INFINITE\nswap: INFINITE\nprivate: {private_verdict}\n\
         shared: STUCK\nflag: WAITING\nheld by another: STUCK\nplugin: STUCK\nfreed {}\n",
        2 + u8::from(platform.unloads_classes())
    );
    assert_eq!(printed, expected, "{output}");
}

fn check_tour(platform: &Platform, flags: &[&str], options: &str, private_verdict: &str) {
    let launch = platform.launch("tests/java/production/Tour.java").args(&[&platform.unloads_classes().to_string()]);
    let launch = ["-Xcheck:jni", "-Xmx64m"].iter().chain(flags).fold(launch, |launch, flag| launch.flag(flag));
    let acting = "after=100ms,pause=20s,on-hang=throw,hang=infinite:stuck:waiting,grace=0s,ignore=background";
    let output = launch.options(&format!("{acting}{options}")).start().finish().expect_status(0);
    expect_tour(platform, &output, private_verdict);
    assert_eq!(output.stderr.contains("-XX:-DoEscapeAnalysis"), private_verdict == "STUCK", "{output}");
    let is_warning =
        |line: &str| line.strip_prefix("hangproof: ").is_some_and(|rest| rest.starts_with(char::is_lowercase));
    assert!(!output.stderr.lines().any(is_warning), "{output}");
}

#[test]
fn hangs_are_decided_and_what_was_checked_is_then_freed() {
    on_each("tour", platforms(), |platform| {
        if (9..16).contains(&platform.jdk.release) {
            check_tour(platform, &[], "", "STUCK");
        }
        let flags: &[&str] = if (9..16).contains(&platform.jdk.release) { &["-XX:-DoEscapeAnalysis"] } else { &[] };
        check_tour(platform, flags, "", "INFINITE");
        if env::var_os(SELECTION).is_some() {
            check_tour(platform, flags, ",instrument=Tour*", "INFINITE");
        }
    });
}

/// The debugger keeps stopping and stepping the loop until it has been proved, and then ends it.
fn check_with_debugger(start: impl FnOnce() -> Jvm, is_proved: impl Fn(&Jvm) -> bool) {
    let words = Fixture::load("tests/java/production/Debugger.java").launch().words();
    let mut jvm = start();
    let port = jvm.process.wait_for("the debugger's port", || {
        Some(jvm.process.output().stdout.strip_suffix('\n')?.rsplit(' ').next()?.to_owned())
    });
    let mut debugger = Process::start(Command::new(&words[0]).args(&words[1..]).arg(port));
    debugger.wait_for("the first step", || debugger.output().stdout.contains("stepped").then_some(()));
    debugger.wait_for("a proof", || is_proved(&jvm).then_some(()));
    debugger.close_input();
    debugger.wait_for_exit().expect_status(0);
    let output = jvm.finish().expect_status(0);
    assert!(output.stdout.contains("\nended normally\n"), "{output}");
}

#[test]
fn a_debugger_works_beside_the_agent_in_either_order() {
    on_each("debugger", platforms_for_slow_tests(), |platform| {
        let debuggee = || platform.launch("tests/java/production/Debuggee.java").options("after=100ms");
        let is_reported = |jvm: &Jvm| jvm.findings().iter().any(|finding| finding.verdict() == "infinite");
        check_with_debugger(|| debuggee().flag(JDWP).start(), is_reported);
        check_with_debugger(|| debuggee().late_flag(JDWP).start(), is_reported);
        let attach =
            |jvm: &Jvm| Process::run(hangproof().args(["attach", "--after=50ms", &jvm.process.id().to_string()]));
        let is_proved = |jvm: &Jvm| attach(jvm).to_string().contains("INFINITE");
        check_with_debugger(|| debuggee().flag(JDWP).start_without_agent(), is_proved);
    });
}

#[test]
fn a_value_that_the_jdk_does_not_show_is_never_guessed() {
    let oldest = Jdk::every_release().remove(0);
    let jvm = Fixture::load("tests/java/production/UnseenValues.java").launch_on(&oldest).start();
    for (thread, verdict) in [("operand", "waiting"), ("nameless", "finite")] {
        assert_eq!(jvm.wait_for_finding(|finding| finding.threads().contains(&thread)).verdict(), verdict);
    }
}

#[test]
fn attach_decides_hangs_and_keeps_nothing() {
    on_each("attach", attachable(platforms()), |platform| {
        let unloads_classes = platform.unloads_classes();
        let launch = platform.launch("tests/java/production/Tour.java").args(&[&unloads_classes.to_string()]);
        let jvm = launch.flag("-Xcheck:jni").flag("-Xmx64m").start_without_agent();
        let is_over = || jvm.process.status().is_some();
        let acting = "--after=50ms --pause=20s --on-hang=throw --hang=infinite:stuck:waiting --grace=0s";
        jvm.process.wait_for("the end of the tour", || {
            let id = jvm.process.id().to_string();
            Process::run(hangproof().arg("attach").args(acting.split(' ')).args(["--ignore=background", &id]));
            is_over().then_some(())
        });
        let output = jvm.process.output().expect_status(0);
        let private_verdict = if platform.jdk.release < 16 { "STUCK" } else { "INFINITE" };
        expect_tour(platform, &output, private_verdict);
    });
}

#[test]
fn a_server_comes_through_the_soak() {
    on_each("soak", platforms_for_slow_tests(), |platform| soak::run(platform, Loading::AtStart));
}

#[test]
fn a_server_comes_through_the_soak_by_attach() {
    on_each("soak, attach", attachable(platforms_for_slow_tests()), |platform| soak::run(platform, Loading::ByAttach));
}
