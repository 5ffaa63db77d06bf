//! Finding the loop of a thread that cannot be stepped. It is suspended again and again, until it stands somewhere
//! that the machine can run ahead from.

use std::rc::Rc;

use hangproof_trace::event::{Place, Resume, Stack};
use hangproof_trace::fact::Stance;
use hangproof_trace::question::Question;

use super::all_paths::held_state;
use super::{Effort, Ruled, rule_on_held};
use crate::prove::Failure;
use hangproof_kernel::machine::{Context, Resumption, State, Stop, Subject, Value};
use hangproof_kernel::models::Family;
use hangproof_world::{Refusal, refusal, refuse};
use hangproof_world::{World, ask, wrong_answer};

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
const LEVEL_LIMIT: usize = 6;
const FRAME_LIMIT: usize = 48;
/// For how long a thread runs on before a proof counts.
const CONFIRMING_MILLIS: u32 = 30;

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
        let mut kept = self.frames.iter().zip(oldest_first.clone()).take_while(|(old, new)| old == new).count();
        kept += usize::from(
            self.frames
                .get(kept)
                .zip(oldest_first.clone().nth(kept))
                .is_some_and(|(old, new)| old.method == new.method),
        );
        let count = if self.frames.is_empty() || below != self.below { usize::MAX } else { kept };
        (self.frames, self.below) = (oldest_first.take(count).copied().collect(), below);
    }

    fn depth(&self) -> u32 {
        self.limit.min(self.below + self.frames.len() as u32)
    }
}

/// Leaves the thread at the hold that the ruling speaks of. A failure names the loop, if one was seen.
pub fn rule(
    context: &mut Context,
    steady: &mut Steady,
    effort: Effort,
) -> Result<Ruled, (Option<Rc<Subject>>, Refusal)> {
    let (mut best, mut fresh_starts, mut obstacle) = (u32::MAX, 0, wrong_answer());
    for sample in 0..SAMPLE_LIMIT {
        steady.note(&context.world.held().map_err(|reason| (None, reason))?.stack);
        match cost_of_hold(context, steady) {
            Ok(cost) => {
                best = best.min(cost);
                let wait = if cost == 0 { LEAST_SAMPLES } else { PATIENCE * (1 + cost / COST_OF_A_FLAW) };
                if sample >= wait && cost <= best + sample / (2 * PATIENCE) {
                    let ruled = rule_here(context, steady, effort);
                    fresh_starts += 1;
                    if fresh_starts == FRESH_STARTS || !may_go_better(&ruled) {
                        return ruled.map_err(|reason| (innermost(&mut context.world, steady), reason));
                    }
                }
            }
            Err(reason) => obstacle = reason,
        }
        context.world.resume(run_for(0)).map_err(|reason| (None, reason))?;
    }
    let reason = refusal!("it was never suspended where its values can be read: {obstacle}");
    Err((innermost(&mut context.world, steady), reason))
}

/// Rules on the loops around the hold, from the inside out, until one does not end soon.
pub fn rule_here(context: &mut Context, steady: &Steady, effort: Effort) -> Result<Ruled, Refusal> {
    let mut ending = Err(refusal!("the frames that stay put are in no loop"));
    for subject in loops(&mut context.world, steady)? {
        let ruled = match rule_on_held(context, &subject, effort) {
            Ok(ruled) => ruled,
            Err(reason) => return ending.or(Err(reason)),
        };
        match ruled.ruling.failure {
            Some(Failure::Stopped { stop: Stop::Exit(..), .. }) => {}
            Some(Failure::Open(Stop::Exit(..))) if ruled.ahead.has_guessed => {}
            _ => return Ok(ruled),
        }
        ending = Ok(ruled);
    }
    ending
}

/// The state at this hold or, if it cannot be read, at one of the next few.
pub fn next_readable_state(context: &mut Context, subject: &Subject) -> Result<State, Refusal> {
    for _ in 0..PATIENCE {
        match held_state(context, subject) {
            Ok(state) => return Ok(state),
            Err(_) => context.world.resume(run_for(0))?,
        };
    }
    held_state(context, subject)
}

/// For a loop that was run ahead to its end in this many laps: says so if the real thread does not follow.
pub fn doubt_the_exit(world: &mut World, subject: &Subject, laps: u64) -> Option<String> {
    let doubt = "by the values in memory this loop ends at once, yet the thread is still in it: \
                 compiled code may keep the old value of a field that lacks `volatile`";
    (laps <= 2 && confirm(world, subject).is_ok()).then(|| doubt.to_owned())
}

/// The last test of a proof: the real thread must stay in the loop.
pub fn confirm(world: &mut World, subject: &Subject) -> Result<(), Refusal> {
    let from_loop = |world: &World| {
        let stack = &world.held()?.stack;
        let above = stack.depth.checked_sub(subject.depth).map_or(usize::MAX, |above| above as usize);
        Ok::<_, Refusal>(stack.frames.get(above..).unwrap_or_default().to_vec())
    };
    let before = from_loop(world)?;
    world.resume(run_for(CONFIRMING_MILLIS))?;
    let after = from_loop(world)?;
    let index =
        after.first().filter(|own| own.method == subject.method.id).and_then(|own| subject.body.code.index_at(own.pc));
    let has_same_callers = before.iter().zip(&after).skip(1).all(|(before, after)| before == after);
    if !index.is_some_and(|index| subject.is_member[index as usize]) || !has_same_callers {
        refuse!("the thread left the loop");
    }
    Ok(())
}

/// Whether the trouble may lie in the part of an iteration that this hold has left, or in a value that it hides.
fn may_go_better(ruled: &Result<Ruled, Refusal>) -> bool {
    let Ok(Ruled { subject, ahead, ruling }) = ruled else { return true };
    let held = ahead.held();
    let has_gap =
        held.kinds(subject).iter().zip(&held.slots).any(|(kind, value)| kind.is_some() && *value == Value::Any);
    match ruling.failure {
        Some(Failure::Stopped { stop: Stop::Refused(_) | Stop::Unseen(_), lap: 0 }) => true,
        Some(Failure::Stopped { .. } | Failure::Open(_)) => has_gap,
        _ => false,
    }
}

/// About how many frames lie between the hold and the loop.
fn cost_of_hold(context: &mut Context, steady: &Steady) -> Result<u32, Refusal> {
    let world = &mut context.world;
    let (stance, stack) = (ask!(world, Question::Stance, Stance)?, world.held()?.stack.clone());
    let is_in_native = matches!(stance, Stance::InNative | Stance::Asleep);
    let above = (stack.depth.saturating_sub(steady.depth()) as usize).max(is_in_native.into());
    let places = stack.frames.get(..=above).ok_or_else(|| refusal!("the thread is too deep in calls"))?;
    let hides_result = Resumption::new(world, places, stance)?.hides_result(stance);
    let mut is_modelled = false;
    for place in &places[..above] {
        let method = context.world.method(place.method)?;
        let model = context.model(&method);
        is_modelled |= model.is_some_and(|model| model.family == Family::Output);
    }
    Ok(above as u32 + u32::from(stance != Stance::Before) + COST_OF_A_FLAW * u32::from(is_modelled || hides_result))
}

/// The loops around the hold in its steady frames, innermost first.
fn loops(world: &mut World, steady: &Steady) -> Result<Vec<Rc<Subject>>, Refusal> {
    let (stack, depth) = (world.held()?.stack.clone(), steady.depth());
    let frames = stack.frames.iter().skip(stack.depth.saturating_sub(depth) as usize).take(FRAME_LIMIT);
    let places: Vec<Place> = frames.rev().copied().collect();
    let subject = |world: &mut World, (position, method, shape)| {
        let depth = depth.min(stack.depth) - (places.len() - 1 - position) as u32;
        Subject::new(world, method, depth, &shape).map(Rc::new)
    };
    world.loops_around(&places).into_iter().take(LEVEL_LIMIT).map(|level| subject(world, level)).collect()
}

fn innermost(world: &mut World, steady: &Steady) -> Option<Rc<Subject>> {
    loops(world, steady).ok()?.into_iter().next()
}

fn run_for(max_millis: u32) -> Resume {
    Resume { max_steps: 0, max_millis, stop: None, watches: Vec::new(), peeks_per_watch: 0 }
}
