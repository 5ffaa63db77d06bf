//! Proves that a running Java loop never ends. `docs/architecture.md` shows how the parts fit.

pub mod check;
mod explain;
pub mod judge;
pub mod link;
pub mod logic;
pub mod machine;
pub mod models;
pub mod prove;
pub mod refusal;
mod save;
pub mod scan;
mod serve;
pub mod world;

use std::path::Path;
use std::time::Instant;

pub use explain::{printable, redact};
use hangproof_trace::Verdict;
use hangproof_trace::event::Report;
use hangproof_trace::options::Options;
pub use serve::{Host, serve, visit};

/// Judges a saved trace again, without a JVM. Of the options, it heeds `save` and `redact`.
pub fn analyze(trace: &Path, options: &Options) -> anyhow::Result<(Verdict, Report)> {
    if options.redact {
        redact::begin();
    }
    let started = Instant::now();
    let (check, legs, saved) = link::Saved::new(hangproof_trace::file::read(trace)?)?;
    let mut world = world::World::new(Box::new(saved));
    world.wants_picture = options.save.is_some();
    let mut finding = judge::saved(world, &check, legs);
    finding.millis = started.elapsed().as_millis() as u64;
    if let Some(folder) = &options.save {
        save::save_finding(folder, &finding, &[])?;
    }
    Ok(explain::reports(&[&finding]).remove(0))
}
