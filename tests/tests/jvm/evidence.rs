//! What `save` leaves behind: a trace that gives the same verdict again, and obligations that another solver accepts.

use std::fs;
use std::mem::discriminant;
use std::path::{Path, PathBuf};
use std::process::Command;

use hangproof_tests::{Finding, Fixture, NEWEST_TESTED, Output, Process, hangproof, paths};
use hangproof_trace::event::Event;
use hangproof_trace::file::{self, Entry, Writer};
use serde_json::Value;
use tempfile::TempDir;

const RING: &str = "samples/CircularList.java";
const OVERFLOW: &str = "tests/cases/papers/NonlinearWithGrowingGuard.java";

/// The last finding of a JVM that has ended.
struct Evidence {
    finding: Finding,
    folder: PathBuf,
    scratch: TempDir,
}

impl Evidence {
    fn of(path: &str) -> Evidence {
        let fixture = Fixture::load(path);
        let scratch = paths::scratch();
        let save = scratch.path().join("not/yet/there");
        let options = format!("on-hang=exit,grace=0s,hang={},save={}", fixture.verdicts.join(":"), save.display());
        let mut jvm = fixture.launch().options(&options).start();
        jvm.finish().expect_status(77);

        let prefix = format!("{}-", jvm.process.id());
        let check_number = |folder: &PathBuf| folder.file_name()?.to_str()?.strip_prefix(&prefix)?.parse::<u32>().ok();
        let folders = paths::entries(&save);
        assert!(folders.iter().all(|folder| check_number(folder).is_some()), "{folders:?}");
        assert_eq!(folders.len(), jvm.findings().len(), "{folders:?}");
        let folder = folders.into_iter().max_by_key(check_number).unwrap();
        Evidence { finding: jvm.findings().pop().unwrap(), folder, scratch }
    }

    fn trace(&self) -> PathBuf {
        self.folder.join("trace.hpt")
    }

    /// The same trace, as if it came from another release of the JDK.
    fn trace_on(&self, release: u32) -> PathBuf {
        let path = self.scratch.path().join(format!("jdk-{release}.hpt"));
        let mut writer = Writer::create(&path).unwrap();
        for mut entry in file::read(self.trace()).unwrap() {
            if let Entry::Event(Event::Check(check)) = &mut entry {
                check.java_version = release;
            }
            writer.append(&entry).unwrap();
        }
        writer.finish().unwrap();
        path
    }
}

/// With no `PATH` or `JAVA_HOME`, there is no JVM to be found.
fn analyze(options: &[&str], trace: &Path) -> Output {
    Process::run(hangproof().env_clear().arg("analyze").args(options).arg(trace))
}

#[test]
fn a_trace_gives_the_same_finding_without_a_jvm() {
    let evidence = Evidence::of(RING);
    let report = evidence.scratch.path().join("again.jsonl");
    for _ in 0..2 {
        let output = analyze(&["--report", report.to_str().unwrap()], &evidence.trace()).expect_status(77);
        assert!(output.stdout.contains("at samples.CircularList.contains("), "{output}");
    }
    let again: Vec<_> = Finding::read_all(&report).iter().map(Finding::to_string).collect();
    assert_eq!(again, ["infinite in samples.CircularList.contains"; 2]);
    assert_eq!(again[0], evidence.finding.to_string());
}

#[test]
fn analyze_exits_77_only_for_a_verdict_in_hang() {
    let evidence = Evidence::of(OVERFLOW);
    analyze(&[], &evidence.trace()).expect_status(0);
    analyze(&["--hang", evidence.finding.verdict()], &evidence.trace()).expect_status(77);
}

#[test]
fn cvc5_agrees_with_every_obligation() {
    let mut checked = 0;
    for path in [OVERFLOW, "tests/cases/papers/FiftyToSixtyCycle.java", "tests/cases/numeric/ConservedTotal.java"] {
        let evidence = Evidence::of(path);
        for obligation in
            paths::entries(&evidence.folder).into_iter().filter(|file| file.extension().is_some_and(|it| it == "smt2"))
        {
            let output = Process::run(Command::new("cvc5").arg(&obligation));
            assert_eq!(output.stdout, "unsat\n", "{path}\n{output}\n{}", fs::read_to_string(&obligation).unwrap());
            checked += 1;
        }
    }
    assert!(checked > 0, "no proof used the solver");
}

#[test]
fn a_trace_of_each_format_still_gives_its_proof() {
    for trace in paths::entries(&paths::project("tests/traces")).into_iter().filter(|entry| entry.is_file()) {
        let output = analyze(&[], &trace).expect_status(77);
        assert!(output.stdout.contains("INFINITE") && output.stdout.contains("Node(value=10) -> "), "{output}");
    }
}

#[test]
fn models_are_trusted_up_to_the_newest_jdk_of_the_differential_tests() {
    let evidence = Evidence::of("tests/cases/library/LoggedRetry.java");
    let output = analyze(&[], &evidence.trace_on(NEWEST_TESTED)).expect_status(77);
    assert!(output.stdout.contains("INFINITE") && !output.stdout.contains("new JDK"), "{output}");
    let output = analyze(&[], &evidence.trace_on(NEWEST_TESTED + 1)).expect_status(0);
    assert!(output.stdout.contains("UNKNOWN") && output.stdout.contains("trusts none of its models"), "{output}");
}

#[test]
fn a_loop_that_needs_no_model_is_proved_on_a_newer_jdk() {
    let evidence = Evidence::of("tests/cases/numeric/GcdOfNegative.java");
    let output = analyze(&[], &evidence.trace_on(NEWEST_TESTED + 1)).expect_status(77);
    assert!(output.stdout.contains("INFINITE") && output.stdout.contains("trusts none of its models"), "{output}");
    // The trace shows no other thread, and holds no walk of the heap. But the JVM's own threads count there.
    let output = analyze(&[], &Evidence::of(RING).trace_on(NEWEST_TESTED + 1)).expect_status(77);
    assert!(output.stdout.contains("STUCK") && output.stdout.contains("the JVM's own threads"), "{output}");
}

#[test]
fn a_trace_whose_check_interned_its_literals_still_gives_its_proof() {
    let output = analyze(&[], &paths::project("tests/traces/literals/format-1.hpt")).expect_status(77);
    assert!(output.stdout.contains("INFINITE") && output.stdout.contains("stays \"done\""), "{output}");
}

#[test]
fn the_bytecode_of_a_newer_jdk_still_runs_on_private_objects() {
    let evidence = Evidence::of("tests/cases/library/TreeMapConfined.java");
    let output = analyze(&[], &evidence.trace_on(NEWEST_TESTED + 1)).expect_status(77);
    assert!(output.stdout.contains("INFINITE") && output.stdout.contains("java.util.TreeMap"), "{output}");
}

/// Fields may be added, and a null may become anything.
fn expect_fields(old: &Value, new: &Value, name: &str) {
    assert!(old.is_null() || discriminant(old) == discriminant(new), "{name} was {old}, and is {new}");
    for (key, field) in old.as_object().into_iter().flatten() {
        expect_fields(field, new.get(key).unwrap_or_else(|| panic!("{name} has lost {key}")), key);
    }
    if let Some(first) = old.get(0) {
        expect_fields(first, &new[0], name);
    }
}

#[test]
fn a_report_keeps_the_fields_of_format_1() {
    let released = Finding::read_all(&paths::project("tests/reports/format-1.jsonl")).remove(0).json;
    let today = Evidence::of(RING).finding.json;
    expect_fields(&released, &today, "the report");
    assert_eq!([&today["format"], &today["verdict"]], [&released["format"], &released["verdict"]]);
}

#[test]
fn a_bound_is_proved_again_from_its_trace() {
    let output = analyze(&[], &Evidence::of("tests/cases/finite/GeometricWithSlowBody.java").trace()).expect_status(0);
    assert!(output.stdout.contains("FINITE") && output.stdout.contains("GeometricWithSlowBody.grow("), "{output}");
}

#[test]
fn a_spoiled_trace_is_refused_in_one_line() {
    let evidence = Evidence::of(RING);
    let whole = fs::read(evidence.trace()).unwrap();
    let middle = whole.len() / 2;
    let mut flipped = whole.clone();
    flipped[middle] ^= 1;
    let spoiled = evidence.scratch.path().join("spoiled.hpt");
    for (bytes, complaint) in [
        (&whole[..middle], "the trace is truncated"),
        (&whole[..whole.len() - 1], "the trace is truncated"),
        (&flipped[..], "the trace is damaged"),
    ] {
        fs::write(&spoiled, bytes).unwrap();
        analyze(&[], &spoiled).expect_status(2).expect_one_message(&["spoiled.hpt", complaint]);
    }
}

#[test]
fn a_file_that_is_no_trace_is_refused_in_one_line() {
    analyze(&[], &paths::project(RING)).expect_status(2).expect_one_message(&[RING, "not a hangproof trace"]);
    analyze(&[], Path::new("absent.hpt")).expect_status(2).expect_one_message(&["absent.hpt", "No such file"]);
}
