//! Finding the loop in the real thread's steps, and holding the thread at its head.

use std::collections::BTreeSet;
use std::rc::Rc;

use hangproof_bytecode::{Dispatch, Instruction};
use hangproof_trace::event::{Check, Place, Resume, Run, Stop};
use hangproof_trace::fact::Fact;
use hangproof_trace::question::Question;

use hangproof_kernel::machine::Subject;
use hangproof_world::{Refusal, refusal, refuse};
use hangproof_world::{World, wrong_answer};

const FIRST_WINDOW: u64 = 12_000;
/// A thread that pauses in each iteration takes few steps, and is not waited for longer than this at a time.
const LEG_MILLIS: u32 = 300;
const STEPS_PER_MILLI: u64 = 2_000;
/// Enough to tell a native that keeps giving one result from one that does not.
const PEEKS_PER_WATCH: u32 = 3;

/// Watches the thread for ever longer windows, until one shows a loop that does not end.
pub struct Survey {
    window: u64,
    limit: u64,
    steady_depth: u32,
    runs: Vec<Run>,
    /// The loop that was last chosen, while there is no need to look further.
    chosen: Option<Rc<Subject>>,
    /// The last loop that was seen to iterate.
    pub outermost: Option<Rc<Subject>>,
}

impl Survey {
    pub fn new(limit: u64, steady_depth: u32) -> Survey {
        Survey { window: FIRST_WINDOW, limit, steady_depth, runs: Vec::new(), chosen: None, outermost: None }
    }

    pub fn hold_at_loop(&mut self, world: &mut World) -> Result<Rc<Subject>, Refusal> {
        loop {
            if is_held_at_jump_to_itself(world)? {
                return held_loop(world);
            }
            if self.chosen.is_none() {
                self.runs = world.resume(self.leg(None))?;
                self.chosen = iterating_loop(world, &self.runs)?;
                self.outermost = self.chosen.clone().or(self.outermost.take());
            }
            // The watchdog saw any deeper frame come and go.
            let is_steady = |subject: &Rc<Subject>| subject.depth <= self.steady_depth || self.window >= self.limit;
            if let Some(subject) = self.chosen.clone().filter(is_steady) {
                if !is_held_at(world, &subject)? {
                    world.resume(self.leg(Some(Stop { place: subject.place(), depth: subject.depth, arrivals: 1 })))?;
                }
                if is_held_at(world, &subject)? {
                    return Ok(subject);
                }
            }
            if !self.look_further(0) {
                match self.outermost {
                    Some(_) => refuse!(
                        "each loop that was seen ended, and no loop around it came round in {} steps",
                        self.window
                    ),
                    None => refuse!("no loop came round twice in {} steps", self.window),
                }
            }
        }
    }

    /// Gives up the chosen loop, which ends within this many steps. False if no window is left to show an outer one.
    pub fn look_further(&mut self, steps: u64) -> bool {
        if self.window >= self.limit || steps >= self.limit {
            return false;
        }
        (self.window, self.chosen) = ((4 * self.window.max(steps)).min(self.limit), None);
        true
    }

    /// Lets the thread show what this call does, and every call site that it was seen to pass. False if it has had
    /// its chance.
    pub fn watch(&mut self, world: &mut World, place: Place) -> bool {
        if world.was_watched(place) {
            return false;
        }
        let mut watches = linked_sites(world, &self.runs);
        watches.extend(world.call_after(place).into_iter().chain([place]));
        let is_load = world.is_computed_load(place);
        if is_load {
            let methods: BTreeSet<_> = self.runs.iter().map(|run| run.method).collect();
            watches.extend(methods.into_iter().flat_map(|method| world.computed_loads(method).unwrap_or_default()));
        }
        watches.retain(|&place| !world.was_watched(place));
        let is_linked_once = is_load || matches!(is_linked_site(world, place), Ok(true));
        let peeks_per_watch = if is_linked_once { 1 } else { PEEKS_PER_WATCH };
        let leg = Resume { watches: watches.into_iter().collect(), peeks_per_watch, ..self.leg(None) };
        // Unlike a survey by probes, these steps show every call site.
        world.resume(leg).map(|runs| self.runs = runs).is_ok()
    }

    fn leg(&self, stop: Option<Stop>) -> Resume {
        let max_millis = LEG_MILLIS + (self.window / STEPS_PER_MILLI) as u32;
        Resume { max_steps: self.window, max_millis, stop, watches: Vec::new(), peeks_per_watch: 0 }
    }
}

/// The check, naming the recorder of the loop's own frame in place of the one that was expected.
pub fn with_recorder_of(world: &mut World, check: &Check, subject: &Subject) -> Check {
    let recorder = match world.ask(Question::Recorder(subject.method.id)).as_deref() {
        Ok(&[Fact::Recorder(recorder)]) => recorder,
        _ => check.recorder,
    };
    Check { recorder, ..check.clone() }
}

pub fn is_held_at(world: &World, subject: &Subject) -> Result<bool, Refusal> {
    let stack = &world.held()?.stack;
    Ok(stack.depth == subject.depth && stack.frames.first() == Some(&subject.place()))
}

/// The JVM reports no step for such a jump.
pub fn is_held_at_jump_to_itself(world: &mut World) -> Result<bool, Refusal> {
    let place = *world.held()?.stack.frames.first().ok_or_else(wrong_answer)?;
    let (_, body, index) = world.instruction_at(place)?;
    Ok(body.code.instructions[index as usize] == Instruction::Goto(index))
}

/// The loop at whose head the thread is held.
pub fn held_loop(world: &mut World) -> Result<Rc<Subject>, Refusal> {
    let stack = &world.held()?.stack;
    let (depth, place) = (stack.depth, *stack.frames.first().ok_or_else(wrong_answer)?);
    let (method, _, index) = world.instruction_at(place)?;
    let loops = world.loops(&method)?;
    let shape = loops
        .1
        .iter()
        .find(|shape| shape.head == index)
        .ok_or_else(|| refusal!("the thread was not held at a loop"))?;
    Subject::new(world, method, depth, shape).map(Rc::new)
}

/// The outermost loop that came round twice in these steps, and that the thread has not left since.
pub fn iterating_loop(world: &mut World, mut runs: &[Run]) -> Result<Option<Rc<Subject>>, Refusal> {
    while let Some(depth) = runs.iter().map(|run| run.depth).min() {
        let last = runs.iter().rposition(|run| run.depth == depth).unwrap_or(0);
        let method = world.method(runs[last].method)?;
        let own = runs.iter().rev().filter(|run| run.depth == depth).take_while(|run| run.method == method.id);
        let newest_first = own.flat_map(|run| run.pcs.iter().rev().copied());
        let mut distinct = BTreeSet::new();
        if newest_first.clone().any(|pc| !distinct.insert(pc)) {
            let (body, loops) = (world.body(&method)?, world.loops(&method)?);
            for shape in &loops.1 {
                let inside =
                    newest_first.clone().map_while(|pc| body.code.index_at(pc).filter(|&index| shape.contains(index)));
                if inside.filter(|&index| index == shape.head).nth(1).is_some() {
                    return Subject::new(world, method, depth, shape).map(|subject| Some(Rc::new(subject)));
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
    let (method, body, index) = world.instruction_at(place)?;
    Ok(match body.code.instructions[index as usize] {
        Instruction::Invoke(Dispatch::Dynamic, _) => true,
        Instruction::Invoke(Dispatch::Virtual, member) => {
            world.pool(&method.class)?.member(member)?.class.starts_with("java/lang/invoke/")
                && world
                    .link_method(&method.class, member)
                    .map(|it| it.polymorphic.is_some() && it.method.name != "invokeBasic")?
        }
        _ => false,
    })
}
