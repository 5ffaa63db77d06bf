//! Programs that tempt a scan into a false verdict. Running each one's `main` must not contradict what the scan says.

use std::fs;
use std::path::Path;
use std::time::Duration;

use hangproof_tests::{Ends, Fixture, Jdk, Launch, paths, poll};
use serde_json::Value;

use crate::{compile, plain, scan};

/// Each of these programs would end at once if it could.
const WATCH: Duration = Duration::from_secs(1);

#[test]
fn no_verdict_is_contradicted_by_a_run() {
    let (sources, classes) = (paths::entries(&paths::project("tests/java/scan/traps")), paths::scratch());
    compile(&sources, classes.path());
    let mistakes: Vec<_> = sources.iter().flat_map(|source| contradicted(source, classes.path())).collect();
    assert!(mistakes.is_empty(), "{}", mistakes.iter().map(Value::to_string).collect::<Vec<_>>().join("\n"));
}

/// The findings on the program's labelled method that its run shows to be false.
fn contradicted(source: &Path, classes: &Path) -> Vec<Value> {
    let (fixture, name) = (Fixture::load(source.to_str().unwrap()), source.file_stem().unwrap().to_str().unwrap());
    let jvm = Launch::new(&Jdk::preferred(), classes, name).start_without_agent();
    if fixture.ends == Ends::Yes {
        jvm.process.wait_for_exit().expect_status(0);
    } else {
        assert_eq!(poll(WATCH, || jvm.process.status()), None, "{name} ended\n{}", jvm.process.output());
    }
    drop(jvm);

    // Each program is scanned alone, or the others' code would make the scan more careful.
    let mut own = paths::entries(classes);
    own.retain(|class| class.file_stem().unwrap().to_str().unwrap().split('$').next() == Some(name));
    let mut findings = scan(&own).findings;
    findings
        .retain(|it| fixture.has_loop_in(&format!("{}.{}", plain(&it["loop"]["class"]), plain(&it["loop"]["method"]))));
    assert!(!findings.is_empty(), "the loop of {name} was not judged");

    // The label `assumes` names the assumption that the run breaks. A verdict that lists it is still true.
    let text = fs::read_to_string(source).unwrap();
    let broken = text.lines().find_map(|line| line.strip_prefix("// assumes: "));
    // Only a `main` that tries every kind of input that a program can build refutes a witness.
    let tries_all_inputs = text.lines().any(|line| line == "// inputs: all");
    findings.retain(|finding| match plain(&finding["verdict"]).as_str() {
        "never-exits" => fixture.ends == Ends::Yes,
        "hangs-if" => tries_all_inputs,
        "terminates" => {
            fixture.ends == Ends::No && broken.is_none_or(|it| !finding["assumes"].to_string().contains(it))
        }
        _ => false,
    });
    findings
}
