//! How fast `scan` judges the loops of `java.base`.

use hangproof_tests::{Finding, Jdk, Process, paths};

use crate::measure::{Spread, usage};

pub fn java_base(runs: usize) {
    let (jdk, folder) = (Jdk::preferred(), paths::scratch());
    let mut extract = jdk.tool("jimage");
    extract.args(["extract", "--include", "regex:/java.base/.*", "--dir"]).arg(folder.path());
    Process::run(extract.arg(jdk.home.join("lib/modules"))).expect_status(0);
    let (classes, report) = (folder.path().join("java.base"), folder.path().join("report.jsonl"));
    let words = [paths::executable().into(), "scan".into(), "--report".into(), report.clone().into(), classes.into()];
    let scan = |_| {
        let _ = std::fs::remove_file(&report);
        usage(&words)
    };
    let used: Vec<_> = (0..runs.div_ceil(2)).map(scan).collect();
    let loops = Finding::read_all(&report);
    let decided = loops.iter().filter(|it| it.verdict() != "unknown").count();
    let spread = |figure: &dyn Fn(&crate::measure::Usage) -> f64| Spread::from_iter(used.iter().map(figure));
    println!("JDK {}: {decided} of {} loops decided", jdk.release, loops.len());
    println!("{} loops a second", spread(&|it| loops.len() as f64 / it.seconds));
    println!("{:.1} s of CPU time, {} MB", spread(&|it| it.cpu_seconds), spread(&|it| it.peak_megabytes));
}
