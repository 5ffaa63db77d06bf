//! A check of a thread that may be healthy. It is held for a moment at a time, and runs during every search.
//!
//! The first search reads a heap that moves, and so learns what the loop reads. Each later hold copies all of that at
//! once. A proof of `finite` or `waiting` can rest on such a copy. Any other certificate earns a long hold.

use std::rc::Rc;

use hangproof_kernel::checker::Gap;
use hangproof_kernel::holds::is_held_at_jump_to_itself;
use hangproof_kernel::machine::{self, Context, HeldState, LoopInvocation};
use hangproof_trace::event::{Check, Recorder, Resume, Run, Stop};
use hangproof_trace::question::Question;
use hangproof_world::{Footprint, Refusal, World};

use super::attempt::{Attempt, Effort, NoAttempt};
use super::confirm::Judged;
use super::sampling::{self, Sampler};
use super::{all_paths, locate};
use crate::judgement::{Outcome, Reason};
use crate::prove::{Failure, Lookahead};

/// The steps of the surveys. The longer one takes about 8 ms.
const WINDOWS: [u64; 2] = [12_000, 40_000];
/// The steps after a copy, by which a proof is confirmed.
const CONFIRMING_STEPS: u64 = 4_000;
/// So many instructions are run ahead during a hold, to copy what the loop has moved on to since the last one.
const HELD_INSTRUCTIONS: u64 = 20_000;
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
        let is_first = repeats == 0;
        let copied = finder.next_hold(context, check).and_then(|depth| {
            copy(context, depth, footprint.take()).map(|()| depth).map_err(|refusal| (None, refusal.into()))
        });
        let search = |context: &mut Context, effort| attempt_on_copy(context, check, copied.clone()?, effort);
        let mut attempt = search(context, QUICK);
        let is_worth_copying =
            |world: &World| !world.is_of_one_moment() && world.snapshot.footprint().cost() <= LARGEST_COPY;
        let is_open =
            !is_decided(&context.world, &attempt) && !attempt.as_ref().is_ok_and(|it| it.unseen_call().is_some());
        let may_repeat = repeats < MOST_REPEATS && !context.solver.is_cancelled();
        // A long search is made only on values that are as good as they will get.
        let will_repeat = is_open
            && may_repeat
            && is_worth_copying(&context.world)
            && (is_first
                || has_failed_soon(&attempt)
                || attempt.as_ref().is_ok_and(|it| repeats == 1 && it.has_left()));
        if is_open && !will_repeat && !has_failed_soon(&attempt) {
            attempt = search(context, effort);
        }
        let read = context.world.snapshot.footprint();
        footprint = Some(if read.cost() <= LARGEST_COPY { read } else { Footprint::default() });
        if will_repeat {
            repeats += 1;
            continue;
        }
        if !is_decided(&context.world, &attempt) && finder.may_go_better(&mut context.world, &attempt, second_tries) {
            second_tries += 1;
            continue;
        }
        repeats += 1;
        if may_repeat && attempt.as_ref().is_ok_and(|it| matches!(it.outcome, Outcome::Likely(_, Gap::HeapMoves))) {
            continue;
        }
        let judged = Judged::new(context, check, attempt, effort);
        let read = context.world.snapshot.footprint();
        let needs_copy = matches!(judged.judgement.outcome, Outcome::Likely(_, Gap::HeapMoves));
        if !(needs_copy && may_repeat && read.cost() <= LARGEST_COPY) {
            return judged;
        }
        footprint = Some(read);
    }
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
        matches!(it.outcome.failure(), Some(Failure::Stopped { stop: machine::Stop::Refused(_), .. }))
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

    /// Whether another hold may remove the obstacle.
    fn may_go_better(&mut self, world: &mut World, attempt: &Result<Attempt, NoAttempt>, tries: u32) -> bool {
        match (self, attempt) {
            (Finder::Sampler(_), _) => tries + 1 < sampling::FRESH_STARTS && sampling::may_go_better(attempt),
            // The hold may have run out before the frames were read.
            (Finder::Survey(_), Err(_)) => tries < MOST_REPEATS,
            (Finder::Survey(survey), Ok(attempt)) => {
                let place = attempt.unseen_call().filter(|_| tries < locate::WATCH_LIMIT);
                survey.watch = place.and_then(|place| {
                    locate::watching(world, &survey.runs, place, leg(WINDOWS[0] << tries.min(2), None))
                });
                survey.watch.is_some()
            }
        }
    }
}

/// Finds the loop in the thread's steps. The thread runs while they are read.
#[derive(Default)]
struct Survey {
    runs: Vec<Run>,
    target: Option<Rc<LoopInvocation>>,
    /// The leg to take before the next copy.
    watch: Option<Resume>,
}

impl Survey {
    fn next_hold(&mut self, world: &mut World, check: &Check) -> Result<(), Reason> {
        if let Some(watch) = self.watch.take() {
            self.record(world, watch)?;
        }
        let target = match self.target.clone() {
            Some(target) => target,
            None => self.choose(world, check)?,
        };
        self.target = Some(target.clone());
        world.resume(leg(WINDOWS[0], Some(Stop { place: target.place(), depth: target.depth, arrivals: 1 })))?;
        Ok(())
    }

    /// The outermost loop that comes round, or else the innermost that a steady frame is in.
    fn choose(&mut self, world: &mut World, check: &Check) -> Result<Rc<LoopInvocation>, Reason> {
        let mut passing = None;
        for window in WINDOWS {
            world.seize()?;
            // That is a certificate in itself, and the JVM reports no steps for it.
            if is_held_at_jump_to_itself(world)? {
                return Err(Reason::NeedsLongHold);
            }
            self.record(world, leg(window, None))?;
            match locate::iterating_loop(world, &self.runs)? {
                Some(invocation) if invocation.depth <= check.steady_depth => return Ok(invocation),
                deeper => passing = deeper.or(passing),
            }
        }
        let steps = self.runs.iter().map(|run| run.pcs.len() as u64).sum();
        passing.or(sampling::loops(world, check.steady_depth)?.into_iter().next()).ok_or(Reason::NoLoop(steps))
    }

    fn record(&mut self, world: &mut World, leg: Resume) -> Result<(), Refusal> {
        self.runs = world.resume(leg)?;
        world.release(0)
    }
}

/// A loop at whose head the thread is held counts even if it began only after the watchdog's samples.
pub fn depth_to_judge(world: &mut World, check: &Check) -> u32 {
    locate::held_loop(world).map_or(check.steady_depth, |held| held.depth)
}

/// The agent cuts it short when its moment is over.
fn leg(max_steps: u64, stop: Option<Stop>) -> Resume {
    Resume { max_steps, max_millis: 300, stop, watches: Vec::new(), peeks_per_watch: 0 }
}

/// Copies the frames down to the outermost loop that may be judged, and the footprint if there is one. The thread is
/// released whether that works or not.
fn copy(context: &mut Context, depth: u32, footprint: Option<Footprint>) -> Result<(), Refusal> {
    let copied = copy_held(context, depth, footprint);
    context.world.release(if copied.is_ok() { CONFIRMING_STEPS } else { 0 }).and(copied)
}

fn copy_held(context: &mut Context, depth: u32, footprint: Option<Footprint>) -> Result<(), Refusal> {
    let levels = locate::enclosing_loops(&mut context.world, depth, sampling::FRAME_LIMIT)?;
    let (Some(innermost), stack_depth) = (levels.first(), context.world.held()?.stack.depth) else { return Ok(()) };
    if context.hold().keeps_compiled_code() {
        context.world.copy_answer(Question::Stance)?;
        context.world.copy_answer(Question::MayKeepOldValues)?;
    }
    let near = levels
        .iter()
        .take(all_paths::LEVEL_LIMIT)
        .take_while(|it| innermost.depth - it.depth < all_paths::FRAME_LIMIT as u32);
    let mut copy_down_to =
        |depth: u32| context.world.copy_state(stack_depth - depth + 1, footprint.clone().unwrap_or_default());
    // An older frame may be one that cannot be read.
    copy_down_to(near.last().unwrap_or(innermost).depth).or_else(|_| copy_down_to(innermost.depth))?;
    if footprint.is_some() {
        let invocation = innermost.invocation(&mut context.world)?;
        let mut lookahead = Lookahead::new(HeldState::read(context, &invocation)?.state().clone());
        context.fuel = HELD_INSTRUCTIONS;
        // It is run only for what it reads.
        let _ = lookahead.extend(context, &invocation, u64::MAX, HELD_INSTRUCTIONS);
    }
    Ok(())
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
