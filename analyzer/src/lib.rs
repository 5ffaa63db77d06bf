//! Proves that a running Java loop never ends. `docs/architecture.md` shows how the parts fit.

mod check;
mod save;
mod serve;
mod thrift;

use std::path::Path;
use std::time::Instant;

use anyhow::Context;
use hangproof_search::judge;
use hangproof_trace::Verdict;
use hangproof_trace::event::Report;
use hangproof_trace::options::Options;
pub use hangproof_words::{printable, redact, some_names};
pub use serve::{Host, attach, serve};

/// Judges a saved trace again, without a JVM. Of the options, it heeds `app`, `save` and `redact`.
pub fn analyze(trace: &Path, options: &Options) -> anyhow::Result<(Verdict, Report)> {
    if options.redact {
        redact::begin();
    }
    let started = Instant::now();
    let (check, legs, saved) = hangproof_world::link::Saved::new(hangproof_trace::file::read(trace)?)?;
    let world = hangproof_world::World::new(Box::new(saved));
    let context = &mut hangproof_kernel::context(world, &check);
    let judged = judge::saved(context, &check, legs);
    let mut finding = check::conclude(context, &check, options, judged, check::Sequel::Glances(&|_| {}))
        .context("the trace does not hold all that a proof needs")?;
    finding.millis = started.elapsed().as_millis() as u64;
    if let Some(folder) = &options.save {
        save::save_finding(folder, &finding, &[])?;
    }
    Ok(hangproof_report::reports(&[&finding]).remove(0))
}
