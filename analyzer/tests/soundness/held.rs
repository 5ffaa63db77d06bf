//! One loop of the oracle's batch, held at its head and ready to be judged.

use std::cell::RefCell;
use std::rc::Rc;

use hangproof_kernel::machine::{Context, HeldState, LoopInvocation};
use hangproof_search::judge::{Attempt, Effort, by_all_paths};
use hangproof_search::judgement::{Evidence, Outcome};
use hangproof_trace::Verdict;
use hangproof_world::World;

use crate::oracle::{Fate, Oracle};
use crate::stand_in::{Company, StandIn, check, leg_to_head};
use crate::start::Start;

/// In instructions. The run ahead sees few loops end, so it is the provers and the checker that must not be fooled.
pub const REACH: u64 = 6_000;

pub struct Held {
    pub context: Context,
    pub invocation: Rc<LoopInvocation>,
    start: Rc<RefCell<Start>>,
}

impl Held {
    pub fn new(oracle: &Rc<RefCell<Oracle>>, number: usize, start: &Start, company: Company) -> Held {
        let start = Rc::new(RefCell::new(start.clone()));
        let mut world = World::new(Box::new(StandIn::new(oracle.clone(), number, start.clone(), company)));
        world.advance(leg_to_head());
        let method = world.classes.method(world.held().unwrap().stack.frames[0].method).unwrap();
        let invocation = Rc::new(LoopInvocation::new(&mut world, method, 1, 0).unwrap());
        Held { context: hangproof_kernel::context(world, &check()), invocation, start }
    }

    pub fn judge(&mut self, queries: u32) -> Outcome {
        self.judge_with(Effort { reach: REACH, window: 0, queries })
    }

    pub fn judge_with(&mut self, effort: Effort) -> Outcome {
        let held = Attempt::by_period(&mut self.context, &self.invocation, effort).unwrap();
        let wider = held.outcome.evidence().is_none().then(|| by_all_paths(&mut self.context, &held, effort));
        wider.flatten().map_or(held.outcome, |(wider, _)| wider.outcome)
    }

    /// Holds the same loop in another state. Ids and terms keep their meaning, so certificates still apply.
    pub fn move_to(&mut self, start: &Start) -> HeldState {
        self.start.replace(start.clone());
        self.context.world.advance(leg_to_head());
        HeldState::read(&mut self.context, &self.invocation).unwrap()
    }
}

pub fn proved(outcome: Outcome) -> Option<Evidence> {
    if let Outcome::Proved(evidence, _) = outcome { Some(evidence) } else { None }
}

/// Whether the real JVM has shown the verdict to be false.
pub fn is_refuted(verdict: Verdict, fate: Fate) -> bool {
    match verdict {
        Verdict::Infinite | Verdict::Stuck | Verdict::Waiting => fate.ends,
        Verdict::Overflow => fate.ends && !fate.has_wrapped,
        Verdict::Finite | Verdict::Unknown | Verdict::LikelyFinite | Verdict::LikelyInfinite => false,
        Verdict::Deadlock | Verdict::Blocked => unreachable!("a loop has no such verdict"),
    }
}
