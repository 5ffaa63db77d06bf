//! Proves that a running Java loop never ends, or a thread never wakes. `docs/architecture.md` shows how the parts fit.

mod check;
mod headroom;
mod save;
mod serve;
mod thrift;

use std::path::Path;
use std::time::Instant;

use anyhow::Context;
use hangproof_report::Finding;
use hangproof_search::judge;
use hangproof_trace::Verdict;
use hangproof_trace::event::Report;
use hangproof_trace::file::Entry;
use hangproof_trace::options::Options;
pub use hangproof_words::{printable, redact, some_names};
use hangproof_world::World;
use hangproof_world::link::{Saved, SavedWaits};
pub use serve::{Host, attach, serve};

/// Judges a saved trace again, without a JVM. Of the options, it heeds `app`, `save` and `redact`. A check of waits may
/// have several findings.
pub fn analyze(trace: &Path, options: &Options) -> anyhow::Result<Vec<(Verdict, Report)>> {
    if options.redact {
        redact::begin();
    }
    let (started, entries) = (Instant::now(), hangproof_trace::file::read(trace)?);
    let mut findings = match SavedWaits::new(&entries) {
        Some((check, saved)) => check::waits(World::new(Box::new(saved)), &check, options, false)?.0,
        None => vec![analyze_loop(entries, options)?],
    };
    for finding in &mut findings {
        finding.millis = started.elapsed().as_millis() as u64;
        options.save.iter().try_for_each(|folder| save::save_finding(folder, finding, &[]))?;
    }
    Ok(hangproof_report::reports(&findings.iter().collect::<Vec<_>>()))
}

fn analyze_loop(entries: Vec<Entry>, options: &Options) -> anyhow::Result<Finding> {
    let (check, legs, saved) = Saved::new(entries)?;
    let context = &mut hangproof_kernel::context(World::new(Box::new(saved)), &check);
    let judged = judge::saved(context, &check, legs);
    check::conclude(context, &check, options, judged, check::Sequel::Glances(&|_| {}))
        .context("the trace does not hold all that a proof needs")
}
