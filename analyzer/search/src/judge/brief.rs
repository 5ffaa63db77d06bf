//! A check of a thread that may be healthy. It is held for a moment at a time, and runs during every search.
//!
//! The first search reads a heap that moves, and so learns what the loop reads. Each later hold copies all of that at
//! once. A proof of `finite` or `waiting` can rest on such a copy. Any other certificate earns a long hold.

mod copy;
mod survey;

use std::rc::Rc;

use copy::copy;
pub use copy::copy_stance;
use hangproof_kernel::checker::Gap;
use hangproof_kernel::machine::{Context, HeldState, LoopInvocation, Stop};
use hangproof_trace::event::{Check, Recorder};
use hangproof_world::{Footprint, World};
pub use survey::depth_to_judge;
use survey::{Survey, WINDOWS};

use super::attempt::{Attempt, Effort, NoAttempt};
use super::confirm::Judged;
use super::locate;
use super::sampling::{self, Sampler};
use crate::judgement::{Outcome, Reason};
use crate::prove::Failure;

/// See [`Footprint::cost`].
const LARGEST_COPY: usize = 2_000;
/// How often a search is made again because it has read values late.
const MOST_REPEATS: u32 = 4;
/// Each search is tried with this first. It finds most hangs, and shows what any other loop reads.
const QUICK: Effort = Effort { reach: 200_000, window: 0, queries: 30 };

pub fn judge(context: &mut Context, check: &Check, effort: Effort) -> Judged {
    let mut finder = match check.recorder {
        Recorder::Ahead => Finder::Sampler(Sampler::new(check.steady_depth)),
        Recorder::Step | Recorder::Probes => Finder::Survey(Survey::default()),
    };
    let (mut footprint, mut repeats, mut second_tries) = (None, 0, 0);
    loop {
        let copied = finder.next_hold(context, check).and_then(|depth| {
            copy(context, depth, footprint.take()).map(|()| depth).map_err(|refusal| (None, refusal.into()))
        });
        let search = |context: &mut Context, effort| attempt_on_copy(context, check, copied.clone()?, effort);
        let mut attempt = search(context, QUICK);
        let is_retargeted = finder.retarget(context, &attempt);
        let may_repeat = repeats < MOST_REPEATS && !context.solver.is_cancelled();
        let is_open =
            !is_decided(&context.world, &attempt) && !attempt.as_ref().is_ok_and(|it| it.unseen_call().is_some());
        // A long search is made only on values that are as good as they will get.
        let wants_better_values = is_open && may_repeat && may_be_misled(&context.world, &attempt, repeats);
        if is_open && !wants_better_values && !has_failed_soon(&attempt) {
            attempt = search(context, effort);
        }
        footprint = Some(copyable(&context.world).unwrap_or_default());
        let world = &mut context.world;
        let may_try_again = is_retargeted && second_tries < MOST_REPEATS;
        if !wants_better_values
            && !is_decided(world, &attempt)
            && (may_try_again || finder.may_go_better(world, &attempt, second_tries))
        {
            second_tries += 1;
            continue;
        }
        repeats += 1;
        if wants_better_values || (may_repeat && attempt.as_ref().is_ok_and(|it| lacks_only_a_copy(&it.outcome))) {
            continue;
        }
        let judged = Judged::new(context, check, attempt, effort);
        footprint = copyable(&context.world).filter(|_| may_repeat && lacks_only_a_copy(&judged.judgement.outcome));
        if footprint.is_none() {
            return judged;
        }
    }
}

/// All that has been read since the last hold, unless it is too much to copy.
pub fn copyable(world: &World) -> Option<Footprint> {
    Some(world.snapshot.footprint()).filter(|read| read.cost() <= LARGEST_COPY)
}

fn lacks_only_a_copy(outcome: &Outcome) -> bool {
    matches!(outcome, Outcome::Likely(_, Gap::HeapMoves))
}

/// Whether values that were read late may have led the search astray, and another copy would help.
fn may_be_misled(world: &World, attempt: &Result<Attempt, NoAttempt>, repeats: u32) -> bool {
    let has_left = repeats == 1 && attempt.as_ref().is_ok_and(Attempt::has_left);
    (repeats == 0 || has_left || has_failed_soon(attempt)) && !world.is_of_one_moment() && copyable(world).is_some()
}

fn is_decided(world: &World, attempt: &Result<Attempt, NoAttempt>) -> bool {
    match attempt {
        Ok(attempt) => matches!(attempt.outcome, Outcome::Proved(..) | Outcome::Unknown(Reason::NeedsLongHold)),
        Err((_, reason)) => !matches!(reason, Reason::Unavailable(_)) || world.held().is_err(),
    }
}

/// Whether it met an obstacle that more effort would not remove, but that may come from a value read late.
fn has_failed_soon(attempt: &Result<Attempt, NoAttempt>) -> bool {
    attempt.as_ref().map_or(true, |it| {
        matches!(it.outcome.failure(), Some(Failure::Stopped { stop: Stop::Refused(_), .. }))
            || it.outcome.evidence().is_some()
    })
}

/// The same from a trace, which stands at the last copy. `depth` is that of the deepest frame whose loops count.
pub fn attempt_again(context: &mut Context, check: &Check, depth: u32, effort: Effort) -> Result<Attempt, NoAttempt> {
    copy(context, depth, None).map_err(|refusal| (None, refusal.into()))?;
    let attempt = attempt_on_copy(context, check, depth, QUICK);
    if is_decided(&context.world, &attempt) { attempt } else { attempt_on_copy(context, check, depth, effort) }
}

enum Finder {
    Survey(Survey),
    Sampler(Sampler),
}

impl Finder {
    /// Holds the thread where it is worth copying, and gives the depth of the deepest frame whose loops count.
    fn next_hold(&mut self, context: &mut Context, check: &Check) -> Result<u32, NoAttempt> {
        match self {
            Finder::Survey(survey) => {
                survey.next_hold(&mut context.world, check).map_err(|reason| (survey.target.clone(), reason))?;
                Ok(depth_to_judge(&mut context.world, check))
            }
            Finder::Sampler(sampler) => sampler.next_hold(context).map(|()| sampler.steady.depth()),
        }
    }

    /// Aims the next hold at the head of a loop that could not be followed from the middle of an iteration.
    fn retarget(&mut self, context: &mut Context, attempt: &Result<Attempt, NoAttempt>) -> bool {
        let Finder::Survey(survey) = self else { return false };
        let obstructed = match attempt {
            Ok(attempt) if attempt.has_left() => unreadable_loop_around(context, attempt.invocation()),
            Ok(attempt) => {
                matches!(attempt.outcome.failure(), Some(Failure::Stopped { stop: Stop::Refused(_), lap: 0 }))
                    .then(|| attempt.invocation().clone())
            }
            Err((invocation, _)) => invocation.clone(),
        };
        let misplaced = obstructed.filter(|it| locate::is_held_at(&context.world, it) == Ok(false));
        misplaced.map(|invocation| survey.insist_on_head(invocation)).is_some()
    }

    /// Whether another hold may remove the obstacle.
    fn may_go_better(&mut self, world: &mut World, attempt: &Result<Attempt, NoAttempt>, tries: u32) -> bool {
        match (self, attempt) {
            (Finder::Sampler(_), _) => tries + 1 < sampling::FRESH_STARTS && sampling::may_go_better(attempt),
            // The hold may have run out before the frames were read.
            (Finder::Survey(_), Err(_)) => tries < MOST_REPEATS,
            (Finder::Survey(survey), Ok(attempt)) => attempt
                .unseen_call()
                .is_some_and(|place| tries < locate::WATCH_LIMIT && survey.watch(world, place, tries)),
        }
    }
}

/// The next loop around this one, if the hold gives no state for it.
fn unreadable_loop_around(context: &mut Context, inner: &LoopInvocation) -> Option<Rc<LoopInvocation>> {
    let outer = sampling::loops(&mut context.world, inner.depth - 1).ok()?.into_iter().next()?;
    HeldState::read(context, &outer).is_err().then_some(outer)
}

/// Where steps have shown the loop, a bound is sought from that one outwards. So those around it count only if one of
/// them never ends, or could be shown to.
fn attempt_on_copy(context: &mut Context, check: &Check, depth: u32, effort: Effort) -> Result<Attempt, NoAttempt> {
    if check.recorder == Recorder::Ahead {
        return sampling::attempt_here(context, depth, effort);
    }
    let loops = sampling::loops(&mut context.world, depth).map_err(|refusal| (None, refusal.into()))?;
    let mut around = loops.iter();
    let first = loop {
        let invocation = around.next().ok_or((None, Reason::NoLoopInSteadyFrames))?;
        let attempt =
            Attempt::by_period(context, invocation, effort).map_err(|it| (Some(invocation.clone()), it.into()))?;
        let is_passing = attempt.has_left() && invocation.depth > check.steady_depth;
        match (is_passing, around.len()) {
            (false, _) => break attempt,
            (true, 0) if invocation.depth == check.steady_depth + 1 => break attempt,
            (true, 0) => return Err((None, Reason::OnlyShortLoops(WINDOWS[1]))),
            (true, _) => {}
        }
    };
    for invocation in around.filter(|_| first.has_left()) {
        match Attempt::by_period(context, invocation, effort) {
            Ok(outer) if outer.has_left() => {}
            Ok(outer) if outer.outcome.failure().is_none() || outer.unseen_call().is_some() => return Ok(outer),
            _ => break,
        }
    }
    Ok(first)
}
