//! Finding the loop of a thread that cannot be stepped. It is suspended again and again, until it stands somewhere
//! that the machine can run ahead from.

use std::rc::Rc;

use hangproof_kernel::holds::run_for;
use hangproof_kernel::machine::{Context, Family, LoopInvocation, Resumption, Shape, Stop, Value};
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
pub const FRESH_STARTS: u32 = 6;
/// A hold counts as this many frames deeper if it hides a result, or lies inside a modelled method, whose real code
/// would run and touch what the model leaves alone.
const COST_OF_A_FLAW: u32 = 100;
/// And as this many if compiled code may have kept an old value there, which weakens the verdict.
const COST_OF_OLD_VALUES: u32 = 8;
/// Or if a collection may be half changed, so that it can have no summary.
const COST_OF_A_COLLECTION: u32 = 8;
const LEVEL_LIMIT: usize = 6;
pub const FRAME_LIMIT: usize = 48;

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

    pub fn depth(&self) -> u32 {
        self.limit.min(self.below + self.frames.len() as u32)
    }
}

/// Suspends the thread again and again, and stops at each hold that is worth an attempt.
pub struct Sampler {
    pub steady: Steady,
    samples: u32,
    least_cost: u32,
}

impl Sampler {
    pub fn new(steady_depth: u32) -> Sampler {
        Sampler { steady: Steady::new(steady_depth), samples: 0, least_cost: u32::MAX }
    }

    pub fn next_hold(&mut self, context: &mut Context) -> Result<(), NoAttempt> {
        let mut obstacle = refusal!("it was always deep in calls");
        while self.samples < SAMPLE_LIMIT {
            let (sample, world) = (self.samples, &mut context.world);
            let held = if sample == 0 { world.seize() } else { world.resume(run_for(0)).map(drop) };
            self.steady.note(&held.and(world.held()).map_err(|reason| (None, reason.into()))?.stack);
            self.samples += 1;
            match cost_of_hold(context, &self.steady) {
                Ok(cost) => {
                    self.least_cost = self.least_cost.min(cost);
                    let wait = if cost == 0 { LEAST_SAMPLES } else { PATIENCE * (1 + cost / COST_OF_A_FLAW) };
                    // A sleeper is at the same place every time.
                    let is_asleep = context.world.setting().is_sleeper;
                    if is_asleep || (sample >= wait && cost <= self.least_cost + sample / (2 * PATIENCE)) {
                        return Ok(());
                    }
                }
                Err(reason) => obstacle = reason,
            }
        }
        Err((innermost(&mut context.world, self.steady.depth()), Reason::NeverReadable(obstacle)))
    }
}

/// Leaves the thread at the hold that the attempt speaks of.
pub fn attempt(context: &mut Context, steady_depth: u32, effort: Effort) -> Result<Attempt, NoAttempt> {
    let (mut sampler, mut fresh_starts) = (Sampler::new(steady_depth), 0);
    loop {
        sampler.next_hold(context)?;
        let attempt = attempt_here(context, sampler.steady.depth(), effort);
        fresh_starts += 1;
        if fresh_starts == FRESH_STARTS || !may_go_better(&attempt) {
            return attempt;
        }
    }
}

/// Tries the loops around the hold, from the frame at this depth outwards, until one does not end soon.
pub fn attempt_here(context: &mut Context, depth: u32, effort: Effort) -> Result<Attempt, NoAttempt> {
    let mut ending = Err((None, Reason::NoLoopInSteadyFrames));
    for invocation in loops(&mut context.world, depth).map_err(|refusal| (None, refusal.into()))? {
        match Attempt::by_period(context, &invocation, effort) {
            // Another hold may show the value that this one had to guess at.
            Ok(attempt) if attempt.lookahead.has_guessed && hides_a_value(&attempt) => return Ok(attempt),
            Ok(attempt) if attempt.has_left() => ending = Ok(attempt),
            Ok(attempt) => return Ok(attempt),
            Err(refusal) => return ending.or(Err((Some(invocation), refusal.into()))),
        }
    }
    ending
}

/// Whether the trouble may lie in the part of an iteration that this hold has left, or in a value that it hides.
pub fn may_go_better(attempt: &Result<Attempt, NoAttempt>) -> bool {
    let Ok(attempt) = attempt else { return true };
    if attempt.outcome.needs_long_hold() {
        return false;
    }
    match attempt.outcome.failure() {
        Some(Failure::Stopped { stop: Stop::Refused(_) | Stop::Unseen(_), lap: 0 }) => true,
        Some(Failure::Aperiodic(_)) => false,
        _ => attempt.outcome.verdict() == Verdict::Unknown && hides_a_value(attempt),
    }
}

fn hides_a_value(attempt: &Attempt) -> bool {
    let held = attempt.start.state();
    held.kinds(attempt.invocation()).iter().zip(&held.slots).any(|(kind, value)| kind.is_some() && *value == Value::Any)
}

/// About how many frames lie between the hold and the loop.
fn cost_of_hold(context: &mut Context, steady: &Steady) -> Result<u32, Refusal> {
    let world = &mut context.world;
    let (stance, stack) = (ask!(world, Question::Stance, Stance)?, world.held()?.stack.clone());
    let is_in_native = matches!(stance, Stance::InNative | Stance::Asleep);
    let above = (stack.depth.saturating_sub(steady.depth()) as usize).max(is_in_native.into());
    let places = stack.frames.get(..=above).ok_or_else(|| refusal!("the thread is too deep in calls"))?;
    let hides_result = Resumption::new(context, places, stance)?.hides_result(stance);
    let (mut is_modelled, mut is_in_collection) = (false, false);
    for place in &places[..above] {
        let method = context.world.classes.method(place.method)?;
        let model = context.model(&method);
        is_modelled |= model.is_some_and(|model| model.family == Family::Output);
        is_in_collection |= Shape::of(&method.class).is_some();
    }
    Ok(above as u32
        + u32::from(stance != Stance::Before)
        + COST_OF_A_FLAW * u32::from(is_modelled || hides_result)
        + COST_OF_A_COLLECTION * u32::from(is_in_collection)
        + COST_OF_OLD_VALUES * u32::from(may_keep_old_values(context)))
}

/// The loops around the hold in its steady frames, innermost first.
pub fn loops(world: &mut World, depth: u32) -> Result<Vec<Rc<LoopInvocation>>, Refusal> {
    enclosing_loops(world, depth, FRAME_LIMIT)?.iter().take(LEVEL_LIMIT).map(|level| level.invocation(world)).collect()
}

fn innermost(world: &mut World, depth: u32) -> Option<Rc<LoopInvocation>> {
    loops(world, depth).ok()?.into_iter().next()
}
