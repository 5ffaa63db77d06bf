//! The verdicts that rest on glances, with the agent and by attach.

use hangproof_tests::{Finding, Fixture, Launch, Process, hangproof, paths};

fn launch(work: &str) -> Launch {
    Fixture::load("tests/java/programs/Unproved.java").launch().args(&[work])
}

fn rehearsed(work: &str) -> Launch {
    Fixture::load("tests/java/programs/Rehearsed.java").launch().args(&[work])
}

fn findings(work: &str, verdict: &str, is_complete: fn(&Finding) -> bool) -> [Finding; 2] {
    findings_of(|| launch(work), verdict, is_complete)
}

/// The finding of the agent, and that of `attach`.
fn findings_of(launch: impl Fn() -> Launch, verdict: &str, is_complete: fn(&Finding) -> bool) -> [Finding; 2] {
    let is_wanted = |finding: &Finding| finding.verdict() == verdict;
    let by_agent = launch().start().wait_for_verdict(verdict);
    let jvm = launch().start_without_agent();
    let by_attach = || jvm.findings().into_iter().find(|finding| is_wanted(finding) && is_complete(finding));
    jvm.attach_until(&[], |_| by_attach().is_some());
    [by_agent, by_attach().unwrap()]
}

#[test]
fn a_cursor_that_stands_still_is_named_with_the_input() {
    for finding in findings("paging", "likely-infinite", |_| true) {
        assert_eq!(finding.place(), "Unproved.paging");
        finding.expect_line("advice", "not proved").expect_line("why", "cursor stays 140");
        finding.expect_line("why", "customer stays \"swordfish\"").expect_line("unproved", "");
    }
}

#[test]
fn a_retry_that_sleeps_is_found_unasked() {
    for finding in findings("retry", "likely-infinite", |_| true) {
        finding.expect_line("why", "each time that Unproved.charge(currency) throws");
        finding.expect_line("why", "currency stays \"XBT\"");
    }
}

#[test]
fn a_dropped_result_is_the_likely_fix() {
    let finding = launch("days").start().wait_for_verdict("likely-infinite");
    finding.expect_line("fix", "the result of from.plusDays(1) at line");
}

#[test]
fn a_loop_that_takes_new_work_in_each_lap_is_no_hang() {
    let jvm = launch("consume").start_without_agent();
    jvm.attach_until(&[], |output| output.stdout.contains("Unproved.consume"));
    assert!(jvm.findings().iter().all(|finding| finding.verdict() != "likely-infinite"), "{:#?}", jvm.findings());
}

#[test]
fn progress_is_read_from_a_counter_an_iterator_and_a_file() {
    let ways = [("count", "row went from"), ("iterate", "its position went from"), ("read", "of in in its file went")];
    for (work, movement) in ways {
        let [by_agent, by_attach] = findings(work, "likely-finite", |finding| finding.json["seconds"].is_number());
        for finding in [&by_agent, &by_attach] {
            assert_eq!(finding.place(), format!("Unproved.{work}"));
            finding.expect_line("why", movement).expect_line("why", "on its way to 100");
        }
        // No machine gets through a million laps of a millisecond in less than a thousand seconds.
        assert!(by_attach.json["seconds"].as_f64().unwrap() > 500.0, "{:#}", by_attach.json);
    }
}

#[test]
fn a_pattern_that_backtracks_is_shown_with_its_input() {
    let [by_agent, by_attach] = findings("regex", "likely-finite", |finding| finding.json["seconds"].is_number());
    // There are over 10^12 ways to choose 20 of its 45 commas.
    assert!(by_attach.json["seconds"].as_f64().unwrap() > 1e3, "{:#}", by_attach.json);
    by_attach.expect_line("ends", "more attempts");
    for finding in [by_agent, by_attach] {
        finding.expect_line("yours", "Unproved.validate").expect_line("input", "swordfish,...\" (450 characters)");
        finding.expect_line("why", "the pattern ^(.*?,){20}P.* backtracks: (.*?,) can split");
    }
}

#[test]
fn redact_covers_what_glances_show() {
    for (work, verdict) in [("paging", "likely-infinite"), ("regex", "likely-finite")] {
        let finding = launch(work).options("redact").start().wait_for_verdict(verdict);
        let lines = finding.json["explanation"].to_string();
        assert!(
            lines.contains("<#") && !["swordfish", "stays 140", "{20}"].iter().any(|it| lines.contains(it)),
            "{lines}"
        );
    }
}

#[test]
fn on_hang_acts_on_it_only_if_asked_and_its_trace_gives_the_same_verdict() {
    let mut jvm = launch("paging").options("save=saved,on-hang=exit,hang=likely-infinite,grace=0s").start();
    jvm.finish().expect_status(77);
    let trace = paths::entries(&jvm.folder().join("saved")).pop().unwrap().join("trace.hpt");
    let output = Process::run(hangproof().arg("analyze").arg(trace)).expect_status(0);
    assert!(output.stdout.contains("LIKELY-INFINITE") && output.stdout.contains("cursor stays 140"), "{output}");
}

#[test]
fn a_search_that_comes_back_to_the_same_items_gets_nowhere() {
    for finding in findings_of(|| rehearsed("search"), "likely-infinite", |_| true) {
        finding.expect_line("why", "no test comes nearer to an exit").expect_line("yours", "Rehearsed.search");
    }
}

#[test]
fn a_text_that_keeps_its_match_gets_nowhere() {
    let finding = rehearsed("escape").start().wait_for_verdict("likely-infinite");
    finding.expect_line("why", "text.contains(\"&\") always finds the match at index 5");
}

#[test]
fn a_limit_inside_a_call_is_found_and_timed() {
    let has_time = |finding: &Finding| finding.json["seconds"].is_number();
    let [by_agent, by_attach] = findings_of(|| rehearsed("converge"), "likely-finite", has_time);
    // No machine makes ten laps in a nanosecond.
    assert!(by_attach.json["seconds"].as_f64().unwrap() > 300.0, "{:#}", by_attach.json);
    for finding in [by_agent, by_attach] {
        finding.expect_line("why", "at Rehearsed$Quota.spend").expect_line("why", "on its way to 4000000000000");
    }
}

#[test]
fn a_work_list_that_grows_and_a_search_by_chance_are_not_called_hangs() {
    for work in ["widen", "shuffle"] {
        let jvm = rehearsed(work).start_without_agent();
        jvm.attach_until(&[], |output| output.stdout.contains(&format!("Rehearsed.{work}")));
        assert!(jvm.findings().iter().all(|it| it.verdict() != "likely-infinite"), "{:#?}", jvm.findings());
    }
}
