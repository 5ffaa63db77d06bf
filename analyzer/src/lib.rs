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
pub mod scan;
mod serve;
pub mod world;

use std::path::Path;
use std::time::Instant;

use hangproof_trace::Verdict;
use hangproof_trace::event::Report;
pub use serve::serve;

/// Judges a saved trace again, without a JVM.
pub fn analyze(trace: &Path) -> anyhow::Result<(Verdict, Report)> {
    let started = Instant::now();
    let (check, legs, saved) = link::Saved::new(hangproof_trace::file::read(trace)?)?;
    let mut finding = judge::saved(world::World::new(Box::new(saved)), &check, legs);
    finding.millis = started.elapsed().as_millis() as u64;
    Ok((finding.verdict, explain::reports(&[&finding]).remove(0)))
}
