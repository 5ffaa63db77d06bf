//! `redact`. Each run is made without it too, to show that the search would find the secrets.

use std::fs;
use std::path::Path;

use hangproof_tests::{Fixture, Jvm, Process, hangproof, paths};

const TEXT: &str = "swordfish";
const NUMBER: &str = "7391462";

/// Each is a name, and all that was written there.
type Outputs = Vec<(String, String)>;

fn start(way: &str, options: &str) -> Jvm {
    let launch = Fixture::load("tests/java/programs/Secrets.java").launch().args(&[way]);
    launch.env("HANGPROOF_LOG", "trace").options(&format!("save=saved,{options}")).start()
}

fn files(folder: &Path) -> Outputs {
    let read = |path: &Path| String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned();
    let below = |path: &Path| match path.is_dir() {
        true => files(path),
        false => vec![(path.file_name().unwrap().display().to_string(), read(path))],
    };
    paths::entries(folder).iter().flat_map(|path| below(path)).collect()
}

fn outputs(jvm: &Jvm) -> Outputs {
    let output = jvm.process.output();
    [files(jvm.folder()), vec![("stdout".to_owned(), output.stdout), ("stderr".to_owned(), output.stderr)]].concat()
}

/// Counts are written with commas.
fn holding<'a>(outputs: &'a Outputs, secret: &str) -> Vec<&'a str> {
    outputs.iter().filter(|(_, text)| text.replace(',', "").contains(secret)).map(|(name, _)| name.as_str()).collect()
}

#[track_caller]
fn expect_no_secret(outputs: &Outputs) {
    for secret in [TEXT, NUMBER] {
        assert_eq!(holding(outputs, secret), [""; 0], "{secret} in {outputs:#?}");
    }
    // These hold numbers in forms that no search for digits would find.
    assert!(!outputs.iter().any(|(name, _)| name.ends_with(".hpt") || name.ends_with(".smt2")), "{outputs:#?}");
    assert!(outputs.iter().any(|(name, _)| name == "finding.html"), "{outputs:#?}");
}

#[track_caller]
fn check(way: &str, verdict: &str, secret: &str) {
    let run = |options: &str| {
        let jvm = start(way, options);
        let finding = jvm.wait_for_verdict(verdict);
        // The text follows the JSON. Without `redact`, the log may fill all that the harness reads.
        if options == "redact" {
            jvm.wait_for_text(&format!("\nhangproof: {}", verdict.to_uppercase()));
        }
        assert_eq!(finding.json["redacted"], options == "redact");
        (finding.place(), outputs(&jvm))
    };
    let (place, open) = run("redact=false");
    let shown = holding(&open, secret);
    assert!(shown.contains(&"report.jsonl") && shown.contains(&"finding.html"), "{open:#?}");
    let (redacted_place, redacted) = run("redact");
    expect_no_secret(&redacted);
    assert_eq!(redacted_place, place);
}

#[test]
fn no_verdict_tells_a_secret() {
    check("retry", "infinite", "input string");
    check("stream", "infinite", NUMBER);
    check("poll", "waiting", NUMBER);
    check("wrap", "overflow", NUMBER);
    check("count", "finite", NUMBER);
    check("drift", "unknown", NUMBER);
}

#[test]
fn the_thrown_error_tells_no_secret() {
    let run = |options| {
        let mut jvm = start("ring", options);
        let output = jvm.finish().expect_status(0);
        assert!(output.stdout.contains("INFINITE") && output.stdout.contains("account: Account("), "{output}");
        outputs(&jvm)
    };
    let open = run("on-hang=throw");
    for secret in [TEXT, NUMBER] {
        let shown = holding(&open, secret);
        assert!(["stdout", "report.jsonl", "finding.html"].iter().all(|it| shown.contains(it)), "{open:#?}");
    }
    expect_no_secret(&run("on-hang=throw,redact"));
}

#[test]
fn a_trace_is_analyzed_into_a_finding_that_can_be_shared() {
    let mut jvm = start("ring", "on-hang=exit");
    jvm.finish().expect_status(77);
    let trace = paths::entries(&jvm.folder().join("saved")).pop().unwrap().join("trace.hpt");
    let run = |flags: &[&str]| {
        let folder = paths::scratch();
        fs::copy(paths::project("tests/java/programs/Secrets.java"), folder.path().join("Secrets.java")).unwrap();
        let mut analyze = hangproof();
        analyze.args(["analyze", "--save=saved", "--report=report.jsonl"]).args(flags).arg(&trace);
        let output = Process::run(analyze.env("HANGPROOF_LOG", "trace").current_dir(&folder)).expect_status(77);
        fs::remove_file(folder.path().join("Secrets.java")).unwrap();
        [files(folder.path()), vec![("printed".to_owned(), output.stdout + &output.stderr)]].concat()
    };
    assert_eq!(holding(&run(&[]), "this line: swordfish"), ["finding.html"]);
    let redacted = run(&["--redact"]);
    expect_no_secret(&redacted);

    // A tag that was the same in every run could be looked up in a table of guesses.
    let ring =
        |outputs: &Outputs| outputs.last().unwrap().1.lines().find(|it| it.starts_with("  ring")).unwrap().to_owned();
    assert_ne!(ring(&redacted), ring(&run(&["--redact"])));
}

#[test]
fn triage_groups_crashes_without_quoting_them() {
    let folder = paths::scratch();
    for (name, message) in [("a", "Error: swordfish 7391462"), ("b", "Error: swordfish 5"), ("c", "Error: other")] {
        fs::write(folder.path().join(name), message).unwrap();
    }
    let mut triage = hangproof();
    triage.args(["triage", "--redact", "--report=triage.json", "a", "b", "c", "--", "sh", "-c", "cat; exit 1"]);
    let output = Process::run(triage.current_dir(&folder)).expect_status(0);
    let report = fs::read_to_string(folder.path().join("triage.json")).unwrap();
    assert_eq!(report.matches("\"message\": \"<#").count(), 3, "{report}");
    assert_eq!(report.matches("\"result\": \"crash\"").count(), 2, "{report}");
    let all = report + &output.stdout + &output.stderr;
    assert!(!all.contains(TEXT) && !all.contains(NUMBER), "{all}");
}
