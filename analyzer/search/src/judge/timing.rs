//! How long a loop that ends will take, at the rate that it shows when it is left alone for a moment.

use std::time::{Duration, Instant};

use hangproof_kernel::machine::{Context, HeldState, LoopInvocation};

use crate::judgement::Forecast;
use crate::prove::{Forecaster, Proposal};

/// The JIT takes some 50 ms to get the loop back, so this makes the estimate about a tenth too long.
const COAST: Duration = Duration::from_millis(500);
/// A loop inside another may have been begun again meanwhile, and be a little further by chance. So it is looked at
/// again after each of these milliseconds.
const SECOND_LOOKS: [u32; 2] = [3, 7];
const MOST_SPEED_UP: f64 = 8.0;

/// `innermost` is the loop at whose head the thread is held. `let_go` runs while the heap is still that of the proof,
/// and may let the thread take some steps.
pub fn forecast<E>(
    context: &mut Context,
    start: &HeldState,
    proposal: &Proposal,
    innermost: &LoopInvocation,
    is_enclosed: bool,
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
    // An error says whether the thread has left the loop.
    let mut outlook_after = |millis: u32| {
        context.world.coast(millis).map_err(|_| context.world.held().is_err())?;
        let (seconds, later) =
            (started.elapsed().as_secs_f64(), context.hold().restart(context, invocation, innermost));
        // A forecast is slow, and needs nothing more of the thread.
        let _ = released.map(|_| context.world.release(0));
        let later = later.map_err(|_| true)?;
        Ok((seconds, before.and_then(|_| forecaster.outlook(context, invocation, later.state()))))
    };
    let millis_left = if before.is_some() { COAST.saturating_sub(started.elapsed()).as_millis() as u32 } else { 0 };
    let (before, seconds, after) = match (before, outlook_after(millis_left)) {
        (Some(before), Ok((seconds, Some(after)))) => (before, seconds, after),
        (_, timed) => return Ok(Forecast { has_ended: timed.err().unwrap_or(false), ..forecast }),
    };
    let done = after.edges_since(before);
    let goes_on = |millis| match outlook_after(millis) {
        Ok((now, Some(later))) => is_same_run(done / seconds, later.edges_since(after) / (now - seconds)),
        _ => false,
    };
    forecast.has_ended = done <= 0.0 || is_enclosed && !SECOND_LOOKS.into_iter().all(goes_on);
    forecast.seconds = (!forecast.has_ended).then(|| seconds * (before.work.edges - done).max(0.0) / done);
    Ok(forecast)
}

fn is_same_run(rate: f64, later_rate: f64) -> bool {
    (0.0..MOST_SPEED_UP * rate).contains(&later_rate)
}

#[cfg(test)]
mod tests {
    use super::is_same_run;

    #[test]
    fn a_loop_that_has_gone_back_or_leapt_ahead_was_begun_again() {
        assert_eq!([-5.0, 0.0, 150.0, 9_000.0].map(|later| is_same_run(100.0, later)), [false, true, true, false]);
    }
}
