//! Recursions that take years, with the agent and by attach.

use hangproof_tests::{Finding, Fixture, Launch, Process, hangproof, paths};

/// Twice the 86th Fibonacci number, less one.
const FIBONACCI_CALLS: u64 = 840_392_281_454_979_345;

fn launch(work: &str) -> Launch {
    Fixture::load("tests/java/programs/Recursions.java").launch().args(&[work])
}

fn by_attach(work: &str, is_wanted: fn(&Finding) -> bool) -> Finding {
    let jvm = launch(work).start_without_agent();
    jvm.attach_until(&[], |_| jvm.findings().iter().any(is_wanted));
    jvm.wait_for_finding(is_wanted)
}

fn is_about_a_recursion(finding: &Finding) -> bool {
    finding.json["about"] == "recursion" && finding.verdict() != "unknown"
}

#[test]
fn the_calls_that_are_left_are_counted_and_timed() {
    let is_finite = |finding: &Finding| finding.verdict() == "finite";
    let by_agent = launch("fibonacci").start().wait_for_finding(is_finite);
    for finding in [by_agent, by_attach("fibonacci", is_finite)] {
        assert_eq!((finding.place(), &finding.json["about"]), ("Recursions.fibonacci".into(), &"recursion".into()));
        let made = FIBONACCI_CALLS - finding.json["bound"].as_u64().unwrap();
        assert!((1..1 << 40).contains(&made), "{:#}", finding.json);
        finding.expect_line("why", "exponential: Recursions.fibonacci is called again").expect_line("ends", "years");
        finding.expect_line("advice", "do not wait").expect_line("from", "Recursions.main");
    }
}

#[test]
fn a_counter_of_calls_and_a_loop_of_the_jdks_do_not_stop_the_proof() {
    for (work, place) in [("visit", "Recursions.visit"), ("hashCode", "java.util.ArrayList.hashCode")] {
        let jvm = launch(work).start();
        assert_eq!(jvm.wait_for_verdict("finite").place(), place);
        assert!(jvm.findings().iter().all(|finding| finding.verdict() != "likely-infinite"), "{:#?}", jvm.findings());
    }
}

#[test]
fn one_that_repeats_no_call_or_hangs_at_last_is_not_proved() {
    for work in ["permute", "afterWrite", "fresh", "mark"] {
        let finding = launch(work).start().wait_for_finding(is_about_a_recursion);
        assert_eq!(finding.to_string(), format!("likely-finite in Recursions.{work}"));
    }
    assert_eq!(by_attach("afterWrite", is_about_a_recursion).verdict(), "likely-finite");
    let jvm = launch("typed").flag("-XX:-Inline").start_without_agent();
    jvm.attach_until(&[], |_| jvm.findings().iter().any(is_about_a_recursion));
    assert!(jvm.findings().iter().all(|finding| finding.verdict() != "finite"), "{:#?}", jvm.findings());
}

#[test]
fn its_trace_proves_it_again() {
    let jvm = launch("fibonacci").options("save=saved").start();
    jvm.wait_for_verdict("finite");
    let analyze = |folder: &std::path::PathBuf| Process::run(hangproof().arg("analyze").arg(folder.join("trace.hpt")));
    let outputs: Vec<_> = paths::entries(&jvm.folder().join("saved")).iter().map(analyze).collect();
    assert!(outputs.iter().any(|output| output.stdout.starts_with("hangproof: FINITE")), "{}", outputs[0]);
}

#[test]
fn one_that_always_calls_itself_again_is_infinite() {
    let is_infinite = |finding: &Finding| finding.verdict() == "infinite";
    let jvm = launch("retry").options("save=saved").start();
    let by_agent = jvm.wait_for_finding(is_infinite);
    let analyze = |folder: &std::path::PathBuf| Process::run(hangproof().arg("analyze").arg(folder.join("trace.hpt")));
    let outputs: Vec<_> = paths::entries(&jvm.folder().join("saved")).iter().map(analyze).collect();
    assert!(outputs.iter().any(|output| output.stdout.starts_with("hangproof: INFINITE")), "{}", outputs[0]);
    drop(jvm);
    for finding in [by_agent, by_attach("retry", is_infinite)] {
        assert_eq!((finding.place(), &finding.json["about"]), ("Recursions.retry".into(), &"recursion".into()));
        finding.expect_line("grows", "StackOverflowError").expect_line("yours", "card = \"123\"");
    }
}

#[test]
fn a_descent_that_ends_or_awaits_the_overflow_is_no_hang() {
    for work in ["retryForLong", "retryUntilOverflow", "retryUntilHelperFails", "retryUnderFirstCall", "guard", "probe"]
    {
        let jvm = launch(work).start_without_agent();
        let is_deep = |finding: &Finding| finding.stack().count() > 20;
        jvm.attach_until(&["--thread", "main"], |_| jvm.findings().iter().any(is_deep));
        assert!(jvm.findings().iter().all(|finding| finding.verdict() == "unknown"), "{work}: {:#?}", jvm.findings());
    }
}

#[test]
fn on_hang_throws_into_one_that_keeps_getting_deeper() {
    let output = launch("retry").options("on-hang=throw,hang=infinite").start().finish().expect_status(1);
    assert!(output.stderr.contains("java.lang.Error: hangproof: INFINITE"), "{output}");
}
