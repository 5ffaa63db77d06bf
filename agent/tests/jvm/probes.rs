use std::collections::BTreeSet;

use hangproof_bytecode::class_file::ClassFile;
use hangproof_trace::event::{Recorder, Resume};
use hangproof_trace::fact::{Code, Datum, MethodId};
use hangproof_trace::question::Question;

use crate::child::{Jvm, java_agent};
use crate::script::{Recording, Script, ask, steps};

/// Without the flag, HotSpot runs some pairs of instructions as one step.
const WINDING: &str = "-XX:-RewriteFrequentPairs Winding";

fn placed_steps(recording: &Recording) -> Vec<(MethodId, u32, u16)> {
    recording.runs.iter().flat_map(|run| run.pcs.iter().map(|&pc| (run.method, run.depth, pc))).collect()
}

/// All that the analyzer learns of the loop's method at its head.
fn view(options: &str) -> (Code, Vec<Datum>) {
    let jvm = Jvm::start(options, WINDING);
    let mut script = jvm.connect();
    script.open_in("wind");
    let method = script.run_to("wind", 0).place.method;
    let class = ask!(script, Question::Owner(method) => Class).id;
    let mut locals = ask!(script, Question::Frames(1) => Frames).remove(0).locals;
    // The others are dead at the head, or the empty half of the `long`.
    locals.iter_mut().step_by(2).for_each(|local| *local = Datum::Null);
    let code = ask!(script, Question::Code(method) => Code);
    let file = ClassFile::parse(&ask!(script, Question::ClassFile(class) => ClassFile)).unwrap();
    assert_eq!(file.code("wind", "(J)V").unwrap().bytes(), code.bytes);
    (code, locals)
}

fn check_probes_against_steps(script: &mut Script) {
    let stop = script.run_to("wind", 0);
    let mut turn = placed_steps(&script.resume(Resume { stop: Some(stop), ..steps(u64::MAX) }));
    let methods: BTreeSet<_> = turn.iter().map(|&(method, ..)| method).collect();
    let has_loop = |method: &MethodId| ["wind", "pick", "descend", "locked"].contains(&&*script.name(*method));
    let probed: BTreeSet<_> = methods.into_iter().filter(has_loop).collect();
    assert_eq!(probed.len(), 4);
    turn.retain(|(method, ..)| probed.contains(method));

    // Long enough for the probed code to be compiled on the way.
    let recorded = placed_steps(&script.resume(steps(3_000_000)));
    // The last few are single steps again.
    let by_probes = &recorded[..3_000_000 - turn.len()];
    let stray = by_probes.iter().zip(turn.iter().cycle()).position(|(recorded, stepped)| recorded != stepped);
    assert_eq!(stray, None);
    assert_eq!(ask!(script, Question::Recorder(stop.place.method) => Recorder), Recorder::Probes);
}

#[test]
fn probes_record_the_same_steps_as_stepping() {
    for options in ["instrument=Winding", "after=20000x"] {
        let jvm = Jvm::start(options, WINDING);
        let mut script = jvm.connect();
        script.open_in("wind");
        check_probes_against_steps(&mut script);
        let timed = script.resume(Resume { max_millis: 20, ..steps(u64::MAX) });
        assert_eq!((timed.steps().is_empty(), timed.lost), (false, None));
    }
}

#[test]
fn the_analyzer_sees_neither_probes_nor_counters() {
    assert_eq!(view("after=1000x"), view(""));
}

#[test]
fn a_check_is_given_up_when_a_class_that_it_knows_is_redefined() {
    let folder = tempfile::tempdir().unwrap();
    let arguments = format!("-javaagent:{} Winding", java_agent(folder.path(), "Redefiner").display());
    for options in ["", "instrument=Winding"] {
        let mut jvm = Jvm::start(options, &arguments);
        let mut script = jvm.connect();
        script.open_in("wind");
        assert_eq!(script.resume(steps(10_000)).lost, None);
        jvm.send_input();
        jvm.wait_for("stdout", "redefined");
        assert_eq!(script.resume(steps(10)).lost.as_deref(), Some("Winding was redefined during the check"));
    }
}
