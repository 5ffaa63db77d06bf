//! How long a loop that ends will take, at the rate that it shows when it is left alone for a moment.

use std::time::Instant;

use hangproof_trace::event::{Resume, Stop};

use super::all_paths::held_state;
use super::{Ruled, sampling};
use crate::prove::Forecaster;
use hangproof_kernel::machine::{Context, Subject};

/// The JIT takes some 50 ms to get the loop back, so this makes the estimate about a tenth too long.
const COAST_MILLIS: u32 = 500;

#[derive(Clone, Copy, Debug, Default)]
pub struct Forecast {
    pub iterations: Option<f64>,
    /// From the hold of the proof.
    pub seconds: Option<f64>,
    /// The loop ended while it was timed.
    pub has_ended: bool,
}

impl Forecast {
    pub fn outlasts(self, millis: u64) -> bool {
        self.seconds.is_some_and(|seconds| 1000.0 * seconds >= millis as f64)
    }
}

/// `innermost` is the loop at whose head the thread is held. `let_go` runs while the heap is still that of the proof,
/// and may let the thread take some steps.
pub fn forecast<E>(
    context: &mut Context,
    ruled: &Ruled,
    innermost: &Subject,
    let_go: impl FnOnce(&mut Context) -> Result<(), E>,
) -> Result<Forecast, E> {
    let Some(evidence) = &ruled.ruling.evidence else { return Ok(Forecast::default()) };
    let mut forecaster = Forecaster::new(context, &evidence.proposal.certificate, &evidence.proposal.edges);
    let before = forecaster.outlook(context, &ruled.subject, ruled.ahead.held());
    let_go(context)?;
    let mut forecast = Forecast { iterations: before.map(|it| it.work.iterations), ..Forecast::default() };
    let started = Instant::now();
    if context.world.coast(COAST_MILLIS).is_err() {
        return Ok(Forecast { has_ended: context.world.held().is_err(), ..forecast });
    }
    let seconds = started.elapsed().as_secs_f64();
    let state = if context.world.is_sampled {
        sampling::next_readable_state(context, &ruled.subject)
    } else {
        let stop = Some(Stop { place: innermost.place(), depth: innermost.depth, arrivals: 1 });
        let resume = Resume { max_steps: 200_000, max_millis: 200, stop, watches: Vec::new(), peeks_per_watch: 0 };
        context.world.resume(resume).and_then(|_| held_state(context, &ruled.subject))
    };
    let after = state.map(|state| forecaster.outlook(context, &ruled.subject, &state));
    match after.map(|after| before.zip(after).map(|(before, after)| (before.work.edges, after.edges_since(before)))) {
        Ok(Some((left, done))) if done > 0.0 => forecast.seconds = Some(seconds * left / done),
        Ok(None) => {}
        // It is elsewhere, or in another invocation.
        _ => forecast.has_ended = true,
    }
    Ok(forecast)
}
