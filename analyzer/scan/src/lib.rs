//! Judges every loop in compiled code, without running it. `docs/scan.md` says what each verdict claims.

mod check;
mod code;
mod judge;
mod machine;
mod prove;
pub mod report;

use std::num::NonZero;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;
use std::{io, panic, thread};

use anyhow::Context;
pub use code::input::Skipped;
use code::{Program, input};
use indicatif::ProgressBar;
use judge::Judge;
use report::Finding;

/// A method may chain thousands of field reads, and terms are rebuilt recursively.
const STACK_SIZE: usize = 64 << 20;

pub struct Settings {
    pub threads: NonZero<usize>,
    /// For each loop.
    pub time_limit: Duration,
}

#[derive(Default)]
pub struct Scan {
    pub classes: usize,
    /// One for each loop, in the order of the input.
    pub findings: Vec<Finding>,
    pub skipped: Vec<Skipped>,
}

pub fn scan(paths: &[PathBuf], settings: &Settings, progress: &ProgressBar) -> anyhow::Result<Scan> {
    let input = input::read(paths)?;
    let program = Program::new(input.classes);
    progress.set_length(program.classes.len() as u64);
    let next = AtomicUsize::new(0);
    let work = || {
        let mut judge = Judge::new(&program, settings.time_limit);
        let positions = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        let classes = positions.map_while(|position| Some((position, program.classes.get(position)?)));
        classes.map(|(position, class)| (position, judge.class(class))).inspect(|_| progress.inc(1)).collect::<Vec<_>>()
    };
    let mut judged = Vec::new();
    thread::scope(|scope| {
        let start = |_| thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, work);
        let workers: Vec<_> =
            (0..settings.threads.get().min(program.classes.len())).map(start).collect::<io::Result<_>>()?;
        judged.extend(workers.into_iter().flat_map(|it| it.join().unwrap_or_else(|panic| panic::resume_unwind(panic))));
        io::Result::Ok(())
    })
    .context("cannot start a thread")?;
    judged.sort_by_key(|&(position, _)| position);
    let mut scan = Scan { classes: program.classes.len(), findings: Vec::new(), skipped: input.skipped };
    for (_, (findings, skipped)) in judged {
        scan.findings.extend(findings);
        scan.skipped.extend(skipped);
    }
    Ok(scan)
}
