//! hangproof inside a fuzzer: the Jazzer sample, and the limits of what is assumed about Jazzer's callbacks.

use std::fs;
use std::process::Command;

use hangproof_tests::{Finding, Fixture, Jdk, Launch, Process, Slot, paths};

const ASSUMPTION: &str = "the fuzzer's coverage callbacks return normally";

fn is_hang(finding: &Finding) -> bool {
    matches!(finding.verdict(), "infinite" | "stuck")
}

#[test]
fn jazzer_saves_a_hang_spares_the_slow_input_and_goes_on() {
    let (folder, _slot) = (paths::scratch(), Slot::take());
    // Seeds run from the smallest up, so the slow one falls between these two, with no need for luck.
    let corpus = folder.path().join("corpus");
    fs::create_dir(&corpus).unwrap();
    fs::write(corpus.join("short"), b"P\0").unwrap();
    fs::write(corpus.join("long"), b"T\x08--------P\0").unwrap();
    let mut sample = Command::new(paths::project("samples/fuzzing/run"));
    sample.arg(folder.path()).arg("-max_total_time=120").env("JAVA_HOME", Jdk::preferred().home);
    let jazzer = Process::start(&mut sample);
    let output = jazzer.wait_for("new coverage after the seeds", || {
        Some(jazzer.output()).filter(|output| output.stderr.contains("\tNEW "))
    });

    let findings = Finding::read_all(&folder.path().join("findings.jsonl"));
    assert!(findings.iter().filter(|finding| is_hang(finding)).count() >= 2, "{output}");
    for hang in findings.iter().filter(|finding| is_hang(finding)) {
        assert_eq!(hang.to_string(), "stuck in samples.fuzzing.ChunkParser.parse", "{output}");
        assert!(hang.json["assumes"].to_string().contains(ASSUMPTION), "{output}");
    }
    assert!(findings.iter().any(|finding| finding.place().ends_with(".stretchKey")), "{output}");
    assert!(output.stderr.contains("== Java Exception: java.lang.Error: hangproof: STUCK"), "{output}");
    let mut crashes = paths::entries(folder.path());
    crashes.retain(|path| path.file_name().unwrap().to_string_lossy().starts_with("crash-"));
    assert!(crashes.iter().any(|crash| fs::read(crash).unwrap() == b"P\0"), "{output}");
}

fn namesake() -> Launch {
    Fixture::load("tests/java/programs/CoverageMap.java").launch()
}

/// Where Jazzer puts its callbacks.
fn namesake_in_boot_loader() -> Launch {
    let words = namesake().words();
    let classes = words.iter().skip_while(|word| *word != "-cp").nth(1).unwrap();
    namesake().flag(&format!("-Xbootclasspath/a:{}", classes.display()))
}

fn first_finding_in_main(launch: Launch) -> Finding {
    launch.start().wait_for_finding(|finding| finding.place().ends_with("CoverageMap.main"))
}

#[test]
fn a_proof_that_trusts_a_callback_is_only_stuck_and_names_it() {
    let json = first_finding_in_main(namesake_in_boot_loader()).json;
    assert_eq!(json["verdict"], "stuck", "{json}");
    assert!(json["depends_on"].to_string().contains("CoverageMap.recordCoverage"), "{json}");
    assert!(json["assumes"].to_string().contains(ASSUMPTION), "{json}");
}

#[test]
fn a_loop_that_reads_what_a_callback_writes_is_no_hang() {
    let finding = first_finding_in_main(namesake_in_boot_loader().args(&["watch"]));
    assert!(!is_hang(&finding), "{}", finding.json);
}

#[test]
fn a_class_of_the_application_is_not_trusted_for_its_name() {
    let finding = first_finding_in_main(namesake());
    assert!(!is_hang(&finding) && !finding.json.to_string().contains(ASSUMPTION), "{}", finding.json);
}
