//! What a finding says besides its verdict.

use std::process::Command;

use hangproof_tests::{Finding, Fixture, Process, Slot, paths};

fn finding(path: &str) -> Finding {
    let fixture = Fixture::load(path);
    fixture.launch().start().wait_for_verdict(&fixture.verdicts[0])
}

/// Each is a label, and a part of one of its lines.
#[track_caller]
fn check(path: &str, expected: &[(&str, &str)]) {
    let finding = finding(path);
    for (label, part) in expected {
        finding.expect_line(label, part);
    }
}

#[test]
fn a_shared_map_is_traced_to_its_field_and_its_threads() {
    let expected = [
        ("yours", "at HashMapTreeBinShared.handle(HashMapTreeBinShared.java:29)"),
        ("fix", "a HashMap never builds this shape by itself"),
        ("ring", "TreeNode(key=64)"),
        ("object", "bucket 0 of the HashMap in static HashMapTreeBinShared.PRICES"),
        ("unless", "TreeNode.parent"),
        ("others", "\"main\""),
    ];
    check("tests/cases/library/HashMapTreeBinShared.java", &expected);
}

#[test]
fn an_exhausted_stream_is_shown_down_to_its_source() {
    let expected = [
        ("why", "it leaves when left <= 0, but left stays 1021"),
        ("advice", "do not wait"),
        ("fix", "gives 0 at the end of its input"),
        ("why", "in.skip(left) returns 0 every time"),
        ("input", "DataInputStream > BufferedInputStream > ByteArrayInputStream, at 7 of 7"),
    ];
    check("tests/cases/library/SkipReturnsZero.java", &expected);
}

#[test]
fn a_script_is_named_with_its_lines() {
    let expected =
        [("script", "rota.js lines 8-10, in function member, called from line 14"), ("ring", "{name: \"ana\"}")];
    check("tests/cases/interpreters/RhinoRingInterpreted.java", &expected);
}

#[test]
fn a_caught_exception_and_growth_are_named() {
    check(
        "tests/cases/library/PoisonMessageRetry.java",
        &[("why", "throws NumberFormatException"), ("why", "line 18 does not run")],
    );
    check("tests/cases/library/WordWrapGrowsList.java", &[("grows", "ArrayList")]);
}

#[test]
fn what_is_polled_or_lacks_volatile_is_named() {
    check("tests/cases/library/CasRetryShared.java", &[("polls", "Node.val, which is 1000")]);
    check(
        "tests/cases/traps/RacyPlainFlag.java",
        &[("unless", "static RacyPlainFlag.ready"), ("unless", "not volatile")],
    );
    check("tests/cases/library/FileEofTerminator.java", &[("unless", "gives -1")]);
}

#[test]
fn a_thread_that_is_blocked_behind_the_loop_is_named() {
    check(
        "tests/java/programs/BlockedBehind.java",
        &[("others", "blocked behind it: \"waiter\", at BlockedBehind.enter")],
    );
}

#[test]
fn overflow_says_which_operation_wraps_and_when() {
    check(
        "tests/cases/papers/NonlinearWithGrowingGuard.java",
        &[("wraps", "y + 1, a long"), ("wraps", "about 9,223,37")],
    );
}

#[test]
fn finite_gives_a_bound_and_an_estimate() {
    for (name, iterations) in
        [("StrideHitsBound", 2e13), ("GeometricWithSlowBody", 27_600.0), ("SlowWalkOverList", 4.0)]
    {
        let json = finding(&format!("tests/cases/finite/{name}.java")).json;
        let (estimate, bound) = (json["iterations"].as_f64().unwrap(), json["bound"].as_f64().unwrap());
        assert!((0.7..1.6).contains(&(estimate / iterations)) && estimate <= bound, "{json:#}");
    }
}

#[test]
fn a_terminal_is_told_of_progress() {
    let words = Fixture::load("tests/cases/finite/CountedLongLoop.java").launch().words();
    let quoted: Vec<String> =
        words.iter().map(|word| format!("'{}'", word.to_str().unwrap().replace('\'', r"'\''"))).collect();
    let hangproof = hangproof_tests::hangproof().get_program().to_owned();
    let (_slot, folder) = (Slot::take(), paths::scratch());
    // `script` gives its command a terminal, and hangs that up when it is killed.
    let mut script = Command::new("script");
    script
        .env("HANGPROOF", hangproof)
        .arg("-qfc")
        .arg(format!("exec timeout 120 \"$HANGPROOF\" run --after 300ms -- {}", quoted.join(" ")));
    let terminal = Process::start(script.arg(folder.path().join("typescript")));
    terminal.wait_for("a line of progress", || {
        terminal.output().stdout.contains("% through its loop, with about").then_some(())
    });
}
