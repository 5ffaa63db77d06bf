//! The JUnit extension, under JUnit's own launcher.

use hangproof_tests::{Finding, Fixture, Jdk, Launch, Output, Process, Slot};

const NO_AGENT: &str = "hangproof: the agent is not loaded";

fn fixture() -> Fixture {
    Fixture::load("tests/java/junit/Suites.java")
}

fn suites(names: &[&str]) -> Launch {
    fixture().launch().args(names)
}

/// The lines may come in any order. `HANG` stands for the failure of a test that is proved to hang in `walk`.
#[track_caller]
pub fn expect_lines(output: &Output, expected: &[&str]) {
    let mut expected: Vec<_> = expected.iter().map(|line| line.replace("HANG", "HangError INFINITE in walk")).collect();
    let mut lines: Vec<_> = output.stdout.lines().collect();
    expected.sort();
    lines.sort_unstable();
    assert_eq!(lines, expected, "\n{output}");
}

#[track_caller]
fn check(launch: Launch, expected: &[&str]) -> Vec<Finding> {
    let mut jvm = launch.start();
    let output = jvm.finish().expect_status(0);
    expect_lines(&output, expected);
    assert!(!output.stderr.contains("WARNING") && !output.stderr.contains(NO_AGENT), "{output}");
    jvm.findings()
}

fn count(findings: &[Finding], verdict: &str) -> usize {
    findings.iter().filter(|finding| finding.verdict() == verdict).count()
}

fn without_agent(launch: Launch) -> Output {
    let arguments = launch.words().split_off(1);
    let _slot = Slot::take();
    Process::run(Jdk::preferred().tool("java").args(arguments)).expect_status(0)
}

const PLAIN: &[&str] =
    &["finally ran", "hangs(): HANG", "passes(): passed", "fails(): Error of its own", "tearDown ran"];

#[test]
fn a_hanging_test_fails_at_once_and_the_suite_goes_on() {
    for jdk in Jdk::all() {
        let mut launch = fixture().launch_on(&jdk).flag("-Xcheck:jni").options("grace=1h").args(&["Plain"]);
        if jdk.release >= 24 {
            launch = launch.flag("--illegal-native-access=deny");
        }
        let findings = check(launch, PLAIN);
        assert_eq!(count(&findings, "infinite"), 1, "{findings:#?}");
    }
}

#[test]
fn on_hang_exit_spares_a_test_but_not_a_thread_that_it_starts() {
    check(suites(&["Plain"]).options("on-hang=exit"), PLAIN);

    let mut jvm = suites(&["OwnThread"]).options("on-hang=exit").start();
    jvm.finish().expect_status(77);
    assert_eq!(jvm.findings().last().map(Finding::thread), Some("spinner"));
}

#[test]
fn catching_the_error_does_not_save_a_test() {
    let expected = [
        "swallows(): HANG",
        "throwsAnother(): HANG, then IllegalStateException later",
        "aborts(): HANG, then TestAbortedException Assumption failed: later",
        "hangsAgain(): HANG",
    ];
    assert_eq!(count(&check(suites(&["Catching"]), &expected), "infinite"), 5, "each hang in the one loop is news");
}

#[test]
fn parameterized_and_dynamic_tests_fail_one_by_one() {
    let parameterized = ["parameter 1: HANG", "parameter 2: HANG", "parameter 3: passed"];
    let dynamic = ["dynamic 1: HANG", "dynamic 2: passed", "factory(): HANG"];
    check(suites(&["Generated"]), &[parameterized, dynamic].concat());
}

#[test]
fn set_up_and_tear_down_are_watched() {
    let expected = ["constructed(): HANG", "aroundEach(): HANG, then HANG", "Suites$AroundAll: HANG, then HANG"];
    check(suites(&["Constructor", "AroundEach", "AroundAll"]), &expected);
}

#[test]
fn the_threads_of_timeouts_are_watched() {
    let expected =
        ["separateThread(): HANG", "preemptively(): HANG", "the abandoned thread ended", "abandoned(): HANG"];
    check(suites(&["Timeouts"]), &expected);
}

#[test]
fn parallel_tests_fail_by_themselves() {
    let launch = ["enabled=true", "config.strategy=fixed", "config.fixed.parallelism=4"]
        .iter()
        .fold(suites(&["Parallel"]), |launch, setting| {
            launch.flag(&format!("-Djunit.jupiter.execution.parallel.{setting}"))
        });
    check(launch, &["parallel 1: HANG", "parallel 2: HANG", "parallel 3: passed"]);
}

#[test]
fn a_slow_test_and_a_waiting_one_are_checked_and_left_alone() {
    let findings = check(suites(&["Healthy"]).options("grace=0s"), &["waits(): passed", "isSlow(): passed"]);
    assert!(count(&findings, "waiting") > 0 && count(&findings, "finite") > 0, "{findings:?}");
}

#[test]
fn a_stuck_test_fails_only_after_grace() {
    let findings = check(suites(&["Stuck"]).options("grace=1h").flag("-Drepair=true"), &["walksSharedRing(): passed"]);
    assert_eq!(count(&findings, "stuck"), 1);
    check(suites(&["Stuck"]).options("grace=1s"), &["walksSharedRing(): HangError STUCK in walk"]);
}

#[test]
fn a_test_without_the_annotation_is_watched_only_by_auto_detection() {
    let detection = "-Djunit.jupiter.extensions.autodetection.enabled=true";
    check(suites(&["Unmarked"]).flag(detection), &["unmarked(): HANG"]);

    let by_name = "-Djunit.jupiter.testclass.order.default=org.junit.jupiter.api.ClassOrderer$ClassName";
    let mut jvm = suites(&["Quick", "Unmarked"]).flag(by_name).options("on-hang=exit").start();
    expect_lines(&jvm.finish().expect_status(77), &["first(): passed", "second(): passed"]);
}

#[test]
fn without_the_agent_tests_run_and_one_line_says_how_to_load_it() {
    let output = without_agent(suites(&["Quick"])).expect_one_message(&[NO_AGENT, "'hangproof flag'"]);
    expect_lines(&output, &["first(): passed", "second(): passed"]);
}

#[test]
fn a_required_agent_fails_the_tests_by_its_absence() {
    for (value, message) in [("true", NO_AGENT), ("yes", "hangproof.required cannot be 'yes'; use true or false")] {
        let output = without_agent(suites(&["Quick"]).flag(&format!("-Dhangproof.required={value}")));
        assert_eq!(output.stdout.matches(message).count(), 2, "{output}");
    }
}
