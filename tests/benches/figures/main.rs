//! The benchmark behind `docs/performance.md`. Run it with `scripts/bench`.

mod busy;
mod estimates;
mod idle;
mod measure;
mod probes;
mod scan;
mod verdicts;

use std::env;
use std::process::ExitCode;

const DEFAULT_RUNS: usize = 5;

/// Each takes the number of runs.
type Part = (&'static str, fn(usize));

const PARTS: [Part; 14] = [
    ("idle", idle::workloads),
    ("start", idle::start_up),
    ("watchdog", idle::watchdog),
    ("busy", busy::work),
    ("neighbours", busy::neighbours),
    ("verdicts", verdicts::cases),
    ("attach", verdicts::attach),
    ("sizes", verdicts::sizes),
    ("replay", verdicts::replay),
    ("recovery", verdicts::recovery),
    ("recording", probes::recording),
    ("dormant", probes::dormant),
    ("scan", scan::java_base),
    ("estimates", estimates::scaled_cases),
];

fn main() -> ExitCode {
    // Cargo adds `--bench`.
    let (counts, names): (Vec<_>, Vec<_>) =
        env::args().skip(1).filter(|word| word != "--bench").partition(|word| word.parse::<usize>().is_ok());
    let runs = counts.last().and_then(|count| count.parse().ok()).unwrap_or(DEFAULT_RUNS).max(1);
    if let Some(unknown) = names.iter().find(|name| PARTS.iter().all(|(part, _)| part != name)) {
        eprintln!("there is no part {unknown:?}; the parts are {}", PARTS.map(|(name, _)| name).join(", "));
        return ExitCode::from(2);
    }
    println!("Each figure is a median, with the middle half of the runs in brackets.");
    for (name, part) in PARTS.into_iter().filter(|(name, _)| names.is_empty() || names.iter().any(|it| it == name)) {
        println!("\n== {name}");
        part(runs);
    }
    ExitCode::SUCCESS
}
