//! Finding the loop in a few of the thread's steps. The thread runs while they are read.

use std::rc::Rc;

use hangproof_kernel::holds::is_held_at_jump_to_itself;
use hangproof_kernel::machine::LoopInvocation;
use hangproof_trace::event::{Check, Place, Resume, Run, Stop};
use hangproof_world::{Refusal, World};

use crate::judge::{locate, sampling};
use crate::judgement::Reason;

/// The steps of the surveys. The longer one takes about 8 ms.
pub const WINDOWS: [u64; 2] = [12_000, 40_000];
/// An iteration may be longer than one moment can step, and then only some legs come to the head.
const LEGS_TO_HEAD: u32 = 6;

#[derive(Default)]
pub struct Survey {
    runs: Vec<Run>,
    pub target: Option<Rc<LoopInvocation>>,
    /// The target cannot be followed from the middle of an iteration.
    needs_head: bool,
    /// The leg to take before the next copy.
    watch: Option<Resume>,
}

impl Survey {
    /// Plans to see what this call does before the next hold, unless it has had its chance.
    pub fn watch(&mut self, world: &mut World, place: Place, earlier_tries: u32) -> bool {
        self.watch = locate::watching(world, &self.runs, place, leg(WINDOWS[0] << earlier_tries.min(2), None));
        self.watch.is_some()
    }

    pub fn insist_on_head(&mut self, target: Rc<LoopInvocation>) {
        (self.target, self.needs_head) = (Some(target), true);
    }

    pub fn next_hold(&mut self, world: &mut World, check: &Check) -> Result<(), Reason> {
        if let Some(watch) = self.watch.take() {
            self.record(world, watch)?;
        }
        let target = match self.target.clone() {
            Some(target) => target,
            None => self.choose(world, check)?,
        };
        self.target = Some(target.clone());
        let (window, legs) = if self.needs_head { (WINDOWS[1], LEGS_TO_HEAD) } else { (WINDOWS[0], 1) };
        for _ in 0..legs {
            // Each leg starts a moment of its own.
            if self.needs_head {
                world.release(0)?;
            }
            world.resume(leg(window, Some(Stop { place: target.place(), depth: target.depth, arrivals: 1 })))?;
            if locate::is_held_at(world, &target)? {
                break;
            }
        }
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
