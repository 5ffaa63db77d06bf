//! How far the thread may go before it is held again, and where it peeks on the way.

use rustc_hash::FxHashMap;

use super::tracker::Step;
use crate::jvm::{Frame, Method};

pub struct Plan {
    steps_left: u64,
    goal: Option<Goal>,
    peeks_left: FxHashMap<Frame, u32>,
    due_peek: Option<Frame>,
    may_use_probes: bool,
}

pub struct Goal {
    pub frame: Frame,
    pub depth: u32,
    pub arrivals: u32,
}

impl Plan {
    pub fn new(most_steps: u64, goal: Option<Goal>, watches: Vec<Frame>, peeks_per_watch: u32) -> Plan {
        let peeks_left = watches.into_iter().map(|watch| (watch, peeks_per_watch)).collect();
        Plan { steps_left: most_steps, goal, peeks_left, due_peek: None, may_use_probes: false }
    }

    /// Lets probes record the middle of the leg, unless it needs every step: to peek, to see a loop that has no probes,
    /// or to go round from the goal to the goal, by which the analyzer confirms a proof.
    pub fn allow_probes(&mut self, held_at: (Frame, u32), has_probes: impl FnOnce(Method) -> bool) {
        let suits = |goal: &Goal| (goal.frame, goal.depth) != held_at && has_probes(goal.frame.method);
        self.may_use_probes = self.peeks_left.is_empty() && self.goal.as_ref().is_none_or(suits);
    }

    pub(super) fn may_use_probes(&self) -> bool {
        self.may_use_probes && self.steps_left > 0
    }

    /// Counts the steps that a probe has told of, and the one after it. From the goal on, the thread is stepped.
    pub(super) fn note_probe(&mut self, steps: usize, next: Option<Frame>, depth: u32) {
        self.steps_left = self.steps_left.saturating_sub(steps as u64 + u64::from(next.is_some()));
        self.may_use_probes &= self.goal.as_ref().is_none_or(|goal| (Some(goal.frame), goal.depth) != (next, depth));
    }

    pub(super) fn hold_at_once() -> Plan {
        Plan::new(0, None, Vec::new(), 0)
    }

    pub(super) fn cut_short(&mut self) {
        self.steps_left = 0;
    }

    /// Whether the thread is to be held before this step. A limit does not hold it at a call, where HotSpot would
    /// leave the arguments out of the operand stack.
    pub(super) fn ends_at(&mut self, step: &Step) -> bool {
        if let Some(goal) = &mut self.goal
            && (goal.frame, goal.depth) == (step.frame, step.depth)
        {
            goal.arrivals = goal.arrivals.saturating_sub(1);
            if goal.arrivals == 0 {
                return true;
            }
        }
        self.steps_left == 0 && (!step.is_call || step.frame.pc == 0)
    }

    /// Counts a step that the thread is about to take.
    pub(super) fn note(&mut self, step: &Step) {
        self.steps_left = self.steps_left.saturating_sub(1);
        if let Some(left @ 1..) = self.peeks_left.get_mut(&step.frame) {
            *left -= 1;
            self.due_peek = Some(step.frame);
        }
    }

    /// The previous step, if it was watched.
    pub(super) fn take_due_peek(&mut self) -> Option<Frame> {
        self.due_peek.take()
    }
}
