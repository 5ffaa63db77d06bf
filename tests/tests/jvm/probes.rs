//! `instrument`, and a count in `after`: what the probes find, and that the program does not notice them.

use std::fs;
use std::process::Command;

use hangproof_tests::{Finding, Fixture, Jdk, Launch, Output, Process, Slot, Trial, paths};

const PROBES: &str = "instrument=*";
/// Probes and counters, and no check within a test's time unless a loop is long.
const COUNTERS: &str = "after=2000000000x";

fn program(name: &str) -> Fixture {
    Fixture::load(&format!("tests/java/probes/{name}.java"))
}

fn case(name: &str) -> Fixture {
    Fixture::load(&format!("tests/cases/{name}.java"))
}

fn run(launch: Launch, options: &str) -> Output {
    launch.options(options).start().finish().expect_status(0)
}

fn run_alone(launch: Launch) -> Output {
    let (words, _slot) = (launch.words(), Slot::take());
    Process::run(Command::new(&words[0]).args(&words[1..])).expect_status(0)
}

#[track_caller]
fn check_same_output(launch: impl Fn() -> Launch, options: &[&str]) -> Output {
    let alone = run_alone(launch());
    for options in options {
        let output = run(launch(), options);
        assert_eq!(output.stdout, alone.stdout, "{options}");
        let is_refusal = |line: &str| line.contains("no probes") && !line.ends_with("too long for the JIT compiler");
        assert!(!output.stderr.lines().any(is_refusal) && !output.stderr.contains("internal error"), "{output}");
    }
    alone
}

#[track_caller]
fn expect_right_by(recorder: &str, fixture: &Fixture, launch: Launch) -> Finding {
    let mut trial = Trial::expect_right(fixture, launch);
    let finding = trial.findings.pop().unwrap();
    assert_eq!(finding.json["recorder"], recorder, "{}\n{}", fixture.source.display(), trial.output);
    finding
}

/// JUnit 3.8 is in the format of Java 1.1, and has subroutines.
#[test]
fn every_class_of_large_libraries_still_verifies() {
    let names =
        ["js.jar", "guava.jar", "h2.jar", "kotlin-stdlib-1.9.24.jar", "scala-library-2.13.16.jar", "junit-3.8.1.jar"];
    let mut jars = names.map(|name| paths::jar(name).display().to_string()).to_vec();
    jars.push("/usr/share/jedit/jedit.jar".into());
    let jars: Vec<_> = jars.iter().map(String::as_str).collect();
    let alone = check_same_output(|| program("LinkAll").launch().args(&jars), &["instrument=*,after=1h", COUNTERS]);
    assert_eq!((alone.stdout.lines().count(), alone.stdout.matches(": linked ").count()), (7, 7), "{alone}");
}

#[test]
fn rhino_and_h2_compute_the_same_while_they_are_checked() {
    for workload in ["rhino", "h2"] {
        check_same_output(|| program("Workloads").launch().args(&[workload, "1"]), &[PROBES, "after=15000x"]);
    }
}

#[test]
fn a_class_with_dormant_probes_looks_the_same_to_its_program() {
    for jdk in Jdk::all() {
        let unchecked = || program("Appearance").launch_on(&jdk).options("ignore=main");
        let alone = check_same_output(unchecked, &[PROBES, COUNTERS]);
        assert!(alone.stdout.contains("\"row\" is null") && alone.stdout.ends_with("descend1false\n"), "{alone}");
    }
}

#[test]
fn the_two_recorders_give_the_same_findings() {
    for name in [
        "papers/EmptyMatchSearch",
        "numeric/UpToMaxValueInclusive",
        "heap/HandlerRing",
        "heap/LoopAboveOperands",
        "heap/LoopInSynchronizedBlock",
        "heap/WorkerWithSharedRing",
        "interpreters/RhinoRingInterpreted",
    ] {
        let fixture = case(name);
        let stepped = expect_right_by("step", &fixture, fixture.launch());
        let probed = expect_right_by("probes", &fixture, fixture.launch().options(PROBES));
        for key in ["verdict", "loop", "assumes"] {
            assert_eq!(probed.json[key], stepped.json[key], "{name}");
        }
    }
}

#[test]
fn a_loop_without_probes_is_stepped() {
    let in_jdk = case("library/HashMapChainAlone");
    expect_right_by("step", &in_jdk, in_jdk.launch().options(PROBES));
    let unnamed = program("Isolated");
    expect_right_by("step", &unnamed, unnamed.launch().options("instrument=Isolated"));
}

#[test]
fn probes_work_under_a_loader_that_sees_only_the_jdk() {
    let fixture = program("Isolated");
    for jdk in Jdk::all() {
        expect_right_by("probes", &fixture, fixture.launch_on(&jdk).options("instrument=*$Guest"));
    }
}

#[test]
fn probes_work_beside_jacoco() {
    let jacoco = format!("-javaagent:{}=output=none", paths::jar("org.jacoco.agent-0.8.14-runtime.jar").display());
    let jvm = case("heap/RingOfOne").launch().flag(&jacoco).options("after=100000x").start();
    let finding = jvm.wait_for_finding(|finding| finding.place() == "RingOfOne.last");
    assert_eq!((finding.verdict(), &finding.json["recorder"]), ("infinite", &"probes".into()));
}

/// Compiles these files, and starts `app.Main` of the module `app`.
fn check_module(main_body: &str, check: impl FnOnce(Finding, Output)) {
    let (folder, jdk) = (paths::scratch(), Jdk::preferred());
    let source = format!("package app; class Main {{ public static void main(String[] args) {{ {main_body} }} }}");
    fs::write(folder.path().join("module-info.java"), "module app {}").unwrap();
    fs::write(folder.path().join("Main.java"), source).unwrap();
    Process::run(jdk.tool("javac").args(["-d", "app", "module-info.java", "Main.java"]).current_dir(&folder))
        .expect_status(0);
    let module_path = format!("--module-path={}", folder.path().display());
    let jvm = Launch::new(&jdk, ".", "--module=app/app.Main").flag(&module_path).options("instrument=app.*").start();
    check(jvm.wait_for_verdict("infinite"), jvm.process.output());
}

#[test]
fn probes_work_in_a_named_module() {
    check_module("for (int a = 0; a < 2; ) a = 1 - a;", |finding, _| assert_eq!(finding.json["recorder"], "probes"));
}

#[test]
fn a_method_that_would_outgrow_the_jit_is_named_and_stepped() {
    let body = format!("for (int a = 0; a < 2; ) {{ {} }}", "if (a < 0) a++;".repeat(1000));
    check_module(&body, |finding, output| {
        assert_eq!(finding.json["recorder"], "step");
        assert!(output.stderr.contains("app.Main.main gets no probes: it would grow too long"), "{output}");
    });
}

#[test]
fn a_class_that_cannot_be_rewritten_loads_unchanged() {
    let launch = || program("Isolated").launch().args(&["cut"]);
    let output = run(launch(), PROBES).expect_one_message(&["Isolated$Guest gets no probes", "cut short"]);
    assert_eq!(output.stdout, run_alone(launch()).stdout);
}

#[test]
fn a_pattern_that_matched_nothing_is_reported_at_exit() {
    run(program("Counted").launch().args(&["0"]), "after=1h,instrument=Count*:java.util.*")
        .expect_one_message(&["'java.util.*' matched no class"]);
}

/// A check would show, because its analyzer is missing.
#[test]
fn a_counter_counts_one_invocation_of_one_loop() {
    let launch = || program("Counted").launch().args(&["0"]).options("analyzer=missing");
    assert_eq!(run(launch(), "after=1002x").stderr, "");
    run(launch(), "after=1001x").expect_one_message(&["cannot start the analyzer"]);
    assert_eq!(run(launch(), "after=1001x,ignore=Counted.sum").stderr, "");
}

#[test]
fn a_count_catches_every_hang_at_the_same_iteration() {
    let output = run(program("Counted").launch().args(&["12"]), "after=1000000x,on-hang=throw");
    let turns: Vec<u32> = output.stdout.lines().skip(1).map(|line| line.parse().unwrap()).collect();
    assert_eq!(turns, [turns[0]; 12], "{output}");
    assert!((1_000_000..1_010_000).contains(&turns[0]), "{output}");
}
