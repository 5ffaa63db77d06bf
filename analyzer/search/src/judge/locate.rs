//! Finding the loop in the real thread's steps, and holding the thread at its head.

use std::collections::BTreeSet;
use std::rc::Rc;

use hangproof_bytecode::flow::Loop;
use hangproof_bytecode::{Dispatch, Instruction};
use hangproof_kernel::holds::is_held_at_jump_to_itself;
use hangproof_kernel::machine::{Context, LoopInvocation};
use hangproof_trace::event::{Check, Place, Recorder, Resume, Run, Stack, Stop};
use hangproof_trace::question::Question;
use hangproof_world::{Method, Refusal, World, ask, wrong_answer};

use super::attempt::{Attempt, Effort, NoAttempt};
use crate::judgement::Reason;

/// How often the thread may be let go to watch a call that the machine could not follow.
pub const WATCH_LIMIT: u32 = 12;
const FIRST_WINDOW: u64 = 12_000;
/// A thread that pauses in each iteration takes few steps, and is not waited for longer than this at a time.
const LEG_MILLIS: u32 = 300;
const STEPS_PER_MILLI: u64 = 1_000;
/// Enough to tell a native that keeps giving one result from one that does not.
const PEEKS_PER_WATCH: u32 = 3;

/// Watches the thread for ever longer windows, until one shows a loop that does not end.
struct Survey {
    window: u64,
    limit: u64,
    steady_depth: u32,
    runs: Vec<Run>,
    /// The loop that was last chosen, while there is no need to look further.
    chosen: Option<Rc<LoopInvocation>>,
    /// The last loop that was seen to iterate.
    outermost: Option<Rc<LoopInvocation>>,
}

impl Survey {
    fn new(limit: u64, steady_depth: u32) -> Survey {
        Survey { window: FIRST_WINDOW, limit, steady_depth, runs: Vec::new(), chosen: None, outermost: None }
    }

    fn hold_at_loop(&mut self, world: &mut World) -> Result<Rc<LoopInvocation>, Reason> {
        loop {
            if is_held_at_jump_to_itself(world)? {
                return Ok(held_loop(world)?);
            }
            if self.chosen.is_none() {
                self.runs = world.resume(self.leg(None))?;
                self.chosen = iterating_loop(world, &self.runs)?;
                self.outermost = self.chosen.clone().or(self.outermost.take());
            }
            // The watchdog saw any deeper frame come and go.
            let is_steady =
                |invocation: &Rc<LoopInvocation>| invocation.depth <= self.steady_depth || self.window >= self.limit;
            if let Some(invocation) = self.chosen.clone().filter(is_steady) {
                if !is_held_at(world, &invocation)? {
                    world.resume(self.leg(Some(Stop {
                        place: invocation.place(),
                        depth: invocation.depth,
                        arrivals: 1,
                    })))?;
                }
                if is_held_at(world, &invocation)? {
                    return Ok(invocation);
                }
            }
            if !self.look_further(0) {
                let has_seen_a_loop = self.outermost.is_some();
                return Err(if has_seen_a_loop {
                    Reason::OnlyShortLoops(self.window)
                } else {
                    Reason::NoLoop(self.window)
                });
            }
        }
    }

    /// Gives up the chosen loop, which ends within this many steps. False if no window is left to show an outer one.
    fn look_further(&mut self, steps: u64) -> bool {
        if self.window >= self.limit || steps >= self.limit {
            return false;
        }
        (self.window, self.chosen) = ((4 * self.window.max(steps)).min(self.limit), None);
        true
    }

    /// False if the call has had its chance.
    fn watch(&mut self, world: &mut World, place: Place) -> bool {
        let leg = watching(world, &self.runs, place, self.leg(None));
        // Unlike a survey by probes, these steps show every call site.
        leg.is_some_and(|leg| world.resume(leg).map(|runs| self.runs = runs).is_ok())
    }

    fn leg(&self, stop: Option<Stop>) -> Resume {
        let max_millis = LEG_MILLIS + (self.window / STEPS_PER_MILLI) as u32;
        Resume { max_steps: self.window, max_millis, stop, watches: Vec::new(), peeks_per_watch: 0 }
    }
}

/// Makes the leg show what this call does, and every call site that these steps passed. None if it has had its chance.
pub fn watching(world: &mut World, runs: &[Run], place: Place, leg: Resume) -> Option<Resume> {
    if world.was_watched(place) {
        return None;
    }
    let mut watches = linked_sites(world, runs);
    watches.extend(world.classes.call_after(place).into_iter().chain([place]));
    let is_load = world.classes.is_computed_load(place);
    if is_load {
        let methods: BTreeSet<_> = runs.iter().map(|run| run.method).collect();
        watches.extend(methods.into_iter().flat_map(|method| world.classes.computed_loads(method).unwrap_or_default()));
    }
    watches.retain(|&place| !world.was_watched(place));
    let is_linked_once = is_load || matches!(is_linked_site(world, place), Ok(true));
    let peeks_per_watch = if is_linked_once { 1 } else { PEEKS_PER_WATCH };
    Some(Resume { watches: watches.into_iter().collect(), peeks_per_watch, ..leg })
}

/// Tries the loops that the thread's steps show, from the inside out, until one does not end soon.
pub fn attempt(context: &mut Context, steady_depth: u32, effort: Effort) -> Result<Attempt, NoAttempt> {
    let (mut survey, mut watches) = (Survey::new(effort.window, steady_depth), 0);
    loop {
        let invocation =
            survey.hold_at_loop(&mut context.world).map_err(|reason| (survey.outermost.clone(), reason))?;
        let attempt = Attempt::by_period(context, &invocation, effort).map_err(|it| (Some(invocation), it.into()))?;
        match attempt.unseen_call() {
            _ if attempt.has_left() && survey.look_further(attempt.lookahead.steps) => {}
            Some(place) if watches < WATCH_LIMIT && survey.watch(&mut context.world, place) => {
                watches += 1;
            }
            _ => return Ok(attempt),
        }
    }
}

/// A loop around the place of the hold.
pub struct Level {
    pub method: Rc<Method>,
    pub depth: u32,
    pub head: u32,
    pub place: Place,
}

impl Level {
    pub fn invocation(&self, world: &mut World) -> Result<Rc<LoopInvocation>, Refusal> {
        LoopInvocation::new(world, self.method.clone(), self.depth, self.head).map(Rc::new)
    }
}

/// The loops that the thread is in, innermost first, in this many frames from the one at `depth` down.
pub fn enclosing_loops(world: &mut World, depth: u32, frames: usize) -> Result<Vec<Level>, Refusal> {
    let stack = world.held()?.stack.clone();
    loops_in(world, &stack, depth, frames)
}

/// The same in any stack.
pub fn loops_in(world: &mut World, stack: &Stack, depth: u32, frames: usize) -> Result<Vec<Level>, Refusal> {
    let depth = depth.min(stack.depth);
    let places: Vec<Place> =
        stack.frames.iter().skip((stack.depth - depth) as usize).take(frames).rev().copied().collect();
    let around = world.classes.loops_around(&places);
    let level = |(position, method, shape): (usize, Rc<Method>, Loop)| {
        let place = method.place(&*world.classes.body(&method)?, shape.head);
        Ok(Level { method, depth: depth - (places.len() - 1 - position) as u32, head: shape.head, place })
    };
    around.into_iter().map(level).collect()
}

/// The innermost loop in the frames that the watchdog saw stay put.
pub fn steady_loop(world: &mut World, check: &Check) -> Option<Rc<LoopInvocation>> {
    loops_in(world, &check.stack, check.steady_depth, usize::MAX).ok()?.first()?.invocation(world).ok()
}

/// What has recorded the loop's own frame.
pub fn recorder_of(world: &mut World, invocation: &LoopInvocation) -> Option<Recorder> {
    ask!(world, Question::Recorder(invocation.method.id), Recorder).ok()
}

pub fn is_held_at(world: &World, invocation: &LoopInvocation) -> Result<bool, Refusal> {
    let stack = &world.held()?.stack;
    Ok(stack.depth == invocation.depth && stack.frames.first() == Some(&invocation.place()))
}

/// The loop at whose head the thread is held.
pub fn held_loop(world: &mut World) -> Result<Rc<LoopInvocation>, Refusal> {
    let stack = &world.held()?.stack;
    let (depth, place) = (stack.depth, *stack.frames.first().ok_or_else(wrong_answer)?);
    let (method, _, index) = world.classes.instruction_at(place)?;
    LoopInvocation::new(world, method, depth, index).map(Rc::new)
}

/// The outermost loop that came round twice in these steps, and that the thread has not left since.
pub fn iterating_loop(world: &mut World, mut runs: &[Run]) -> Result<Option<Rc<LoopInvocation>>, Refusal> {
    while let Some(depth) = runs.iter().map(|run| run.depth).min() {
        let last = runs.iter().rposition(|run| run.depth == depth).unwrap_or(0);
        let method = world.classes.method(runs[last].method)?;
        let own = runs.iter().rev().filter(|run| run.depth == depth).take_while(|run| run.method == method.id);
        let newest_first = own.flat_map(|run| run.pcs.iter().rev().copied());
        let mut distinct = BTreeSet::new();
        if newest_first.clone().any(|pc| !distinct.insert(pc)) {
            let (body, loops) = (world.classes.body(&method)?, world.classes.loops(&method)?);
            for shape in &loops.1 {
                let inside =
                    newest_first.clone().map_while(|pc| body.code.index_at(pc).filter(|&index| shape.contains(index)));
                if inside.filter(|&index| index == shape.head).nth(1).is_some() {
                    return LoopInvocation::new(world, method, depth, shape.head)
                        .map(|invocation| Some(Rc::new(invocation)));
                }
            }
        }
        runs = &runs[last + 1..];
    }
    Ok(None)
}

/// The calls among these steps that the JVM links to an adapter.
fn linked_sites(world: &mut World, runs: &[Run]) -> BTreeSet<Place> {
    // Each has a callee with steps of its own, so it ends a run.
    let calls: BTreeSet<Place> =
        runs.iter().filter_map(|run| Some(Place { method: run.method, pc: *run.pcs.last()? })).collect();
    calls.into_iter().filter(|&place| matches!(is_linked_site(world, place), Ok(true))).collect()
}

fn is_linked_site(world: &mut World, place: Place) -> Result<bool, Refusal> {
    let (method, body, index) = world.classes.instruction_at(place)?;
    Ok(match body.code.instructions[index as usize] {
        Instruction::Invoke(Dispatch::Dynamic, _) => true,
        Instruction::Invoke(Dispatch::Virtual, member) => {
            world.classes.pool(&method.class)?.member(member)?.class.starts_with("java/lang/invoke/")
                && world
                    .link_method(&method.class, member)
                    .map(|it| it.polymorphic.is_some() && it.method.name != "invokeBasic")?
        }
        _ => false,
    })
}
