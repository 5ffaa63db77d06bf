//! How long a loop that ends will take, at the rate that it shows when it is left alone for a moment.

use std::time::{Duration, Instant};

use hangproof_kernel::machine::{Context, HeldState, LoopInvocation};

use crate::judgement::Forecast;
use crate::prove::{Forecaster, Proposal};

/// The JIT takes some 50 ms to get the loop back, so this makes the estimate about a tenth too long.
const COAST: Duration = Duration::from_millis(500);

/// `innermost` is the loop at whose head the thread is held. `let_go` runs while the heap is still that of the proof,
/// and may let the thread take some steps.
pub fn forecast<E>(
    context: &mut Context,
    start: &HeldState,
    proposal: &Proposal,
    innermost: &LoopInvocation,
    let_go: impl FnOnce(&mut Context) -> Result<(), E>,
) -> Result<Forecast, E> {
    let invocation = start.invocation();
    let mut forecaster = Forecaster::new(context, &proposal.certificate, &proposal.edges);
    let before = forecaster.outlook(context, invocation, start.state());
    let_go(context)?;
    let mut forecast = Forecast { iterations: before.map(|it| it.work.iterations), ..Forecast::default() };
    // After a brief hold the thread has been running all along.
    let released = context.world.released_at();
    let started = released.unwrap_or_else(Instant::now);
    let millis_left = if before.is_some() { COAST.saturating_sub(started.elapsed()).as_millis() as u32 } else { 0 };
    if context.world.coast(millis_left).is_err() {
        return Ok(Forecast { has_ended: context.world.held().is_err(), ..forecast });
    }
    let seconds = started.elapsed().as_secs_f64();
    let later = context.hold().restart(context, invocation, innermost);
    // A forecast is slow, and needs nothing more of the thread.
    let _ = released.map(|_| context.world.release(0));
    let after = later.map(|later| before.and_then(|_| forecaster.outlook(context, invocation, later.state())));
    match after.map(|after| before.zip(after).map(|(before, after)| (before.work.edges, after.edges_since(before)))) {
        Ok(Some((left, done))) if done > 0.0 => forecast.seconds = Some(seconds * (left - done).max(0.0) / done),
        Ok(None) => {}
        // It is elsewhere, or in another invocation.
        _ => forecast.has_ended = true,
    }
    Ok(forecast)
}
