//! Finding the loop of a thread that cannot be stepped. It is suspended again and again, until it stands somewhere
//! that the machine can run ahead from.

use std::rc::Rc;

use hangproof_kernel::holds::run_for;
use hangproof_kernel::machine::{Context, Family, LoopInvocation, Resumption, Stop, Value};
use hangproof_kernel::premises::may_keep_old_values;
use hangproof_trace::Verdict;
use hangproof_trace::event::{Place, Stack};
use hangproof_trace::fact::Stance;
use hangproof_trace::question::Question;
use hangproof_world::{Refusal, World, ask, refusal};

use super::attempt::{Attempt, Effort, NoAttempt};
use super::locate::enclosing_loops;
use crate::judgement::Reason;
use crate::prove::Failure;

/// Enough to see which frames come and go.
const LEAST_SAMPLES: u32 = 8;
/// A hold that is not in the loop's own frame is taken only after this many have shown nothing better.
const PATIENCE: u32 = 40;
const SAMPLE_LIMIT: u32 = 600;
/// How often another hold is tried because the rest of the iteration could not be followed.
const FRESH_STARTS: u32 = 6;
/// A hold counts as this many frames deeper if it hides a result, or lies inside a modelled method, whose real code
/// would run and touch what the model leaves alone.
const COST_OF_A_FLAW: u32 = 100;
/// And as this many if compiled code may have kept an old value there, which weakens the verdict.
const COST_OF_OLD_VALUES: u32 = 8;
const LEVEL_LIMIT: usize = 6;
const FRAME_LIMIT: usize = 48;

/// The frames that every hold so far has shown, oldest first. All but the last stood at the same instruction.
pub struct Steady {
    frames: Vec<Place>,
    /// The depth of the frame below the first.
    below: u32,
    /// The deepest frame that the agent saw stay put.
    limit: u32,
}

impl Steady {
    pub fn new(limit: u32) -> Steady {
        Steady { frames: Vec::new(), below: 0, limit }
    }

    pub fn note(&mut self, stack: &Stack) {
        let (below, oldest_first) = (stack.depth.saturating_sub(stack.frames.len() as u32), stack.frames.iter().rev());
        let parts = |place: &Place| (place.method, place.pc);
        let kept = hangproof_trace::steady_frames(self.frames.iter().map(parts), oldest_first.clone().map(parts));
        let count = if self.frames.is_empty() || below != self.below { usize::MAX } else { kept };
        (self.frames, self.below) = (oldest_first.take(count).copied().collect(), below);
    }

    fn depth(&self) -> u32 {
        self.limit.min(self.below + self.frames.len() as u32)
    }
}

/// Leaves the thread at the hold that the attempt speaks of.
pub fn attempt(context: &mut Context, steady: &mut Steady, effort: Effort) -> Result<Attempt, NoAttempt> {
    let (mut best, mut fresh_starts, mut obstacle) = (u32::MAX, 0, refusal!("it was always deep in calls"));
    for sample in 0..SAMPLE_LIMIT {
        steady.note(&context.world.held().map_err(|reason| (None, reason.into()))?.stack);
        match cost_of_hold(context, steady) {
            Ok(cost) => {
                best = best.min(cost);
                let wait = if cost == 0 { LEAST_SAMPLES } else { PATIENCE * (1 + cost / COST_OF_A_FLAW) };
                if sample >= wait && cost <= best + sample / (2 * PATIENCE) {
                    let attempt = attempt_here(context, steady, effort);
                    fresh_starts += 1;
                    if fresh_starts == FRESH_STARTS || !may_go_better(&attempt) {
                        return attempt.map_err(|reason| (innermost(&mut context.world, steady), reason));
                    }
                }
            }
            Err(reason) => obstacle = reason,
        }
        context.world.resume(run_for(0)).map_err(|reason| (None, reason.into()))?;
    }
    Err((innermost(&mut context.world, steady), Reason::NeverReadable(obstacle)))
}

/// Tries the loops around the hold, from the inside out, until one does not end soon.
pub fn attempt_here(context: &mut Context, steady: &Steady, effort: Effort) -> Result<Attempt, Reason> {
    let mut ending = Err(Reason::NoLoopInSteadyFrames);
    for invocation in loops(&mut context.world, steady)? {
        match Attempt::by_period(context, &invocation, effort) {
            Ok(attempt) if attempt.has_left() => ending = Ok(attempt),
            Ok(attempt) => return Ok(attempt),
            Err(refusal) => return ending.or(Err(refusal.into())),
        }
    }
    ending
}

/// Whether the trouble may lie in the part of an iteration that this hold has left, or in a value that it hides.
fn may_go_better(attempt: &Result<Attempt, Reason>) -> bool {
    let Ok(attempt) = attempt else { return true };
    let held = attempt.start.state();
    let mut slots = held.kinds(attempt.invocation()).iter().zip(&held.slots);
    match attempt.outcome.failure() {
        Some(Failure::Stopped { stop: Stop::Refused(_) | Stop::Unseen(_), lap: 0 }) => true,
        Some(Failure::Aperiodic(_)) => false,
        _ => {
            attempt.outcome.verdict() == Verdict::Unknown
                && slots.any(|(kind, value)| kind.is_some() && *value == Value::Any)
        }
    }
}

/// About how many frames lie between the hold and the loop.
fn cost_of_hold(context: &mut Context, steady: &Steady) -> Result<u32, Refusal> {
    let world = &mut context.world;
    let (stance, stack) = (ask!(world, Question::Stance, Stance)?, world.held()?.stack.clone());
    let is_in_native = matches!(stance, Stance::InNative | Stance::Asleep);
    let above = (stack.depth.saturating_sub(steady.depth()) as usize).max(is_in_native.into());
    let places = stack.frames.get(..=above).ok_or_else(|| refusal!("the thread is too deep in calls"))?;
    let hides_result = Resumption::new(context, places, stance)?.hides_result(stance);
    let mut is_modelled = false;
    for place in &places[..above] {
        let method = context.world.classes.method(place.method)?;
        let model = context.model(&method);
        is_modelled |= model.is_some_and(|model| model.family == Family::Output);
    }
    Ok(above as u32
        + u32::from(stance != Stance::Before)
        + COST_OF_A_FLAW * u32::from(is_modelled || hides_result)
        + COST_OF_OLD_VALUES * u32::from(may_keep_old_values(context)))
}

/// The loops around the hold in its steady frames, innermost first.
fn loops(world: &mut World, steady: &Steady) -> Result<Vec<Rc<LoopInvocation>>, Refusal> {
    enclosing_loops(world, steady.depth(), FRAME_LIMIT)?
        .iter()
        .take(LEVEL_LIMIT)
        .map(|level| level.invocation(world))
        .collect()
}

fn innermost(world: &mut World, steady: &Steady) -> Option<Rc<LoopInvocation>> {
    loops(world, steady).ok()?.into_iter().next()
}
