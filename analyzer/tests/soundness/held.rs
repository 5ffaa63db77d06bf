//! One loop of the oracle's batch, held at its head and ready to be judged.

use std::cell::RefCell;
use std::rc::Rc;

use hangproof_kernel::machine::{Context, State, Subject};
use hangproof_search::judge::{Effort, Ruling, rule_on_all_paths, rule_on_held};
use hangproof_trace::Verdict;
use hangproof_trace::fact::Fact;
use hangproof_trace::question::Question;
use hangproof_world::World;

use crate::oracle::{Fate, Oracle};
use crate::stand_in::{Company, StandIn, leg_to_head};
use crate::start::Start;

/// In instructions. The run ahead sees few loops end, so it is the provers and the checker that must not be fooled.
pub const REACH: u64 = 6_000;

pub struct Held {
    pub context: Context,
    pub subject: Rc<Subject>,
    start: Rc<RefCell<Start>>,
}

impl Held {
    pub fn new(oracle: &Rc<RefCell<Oracle>>, number: usize, start: &Start, company: Company) -> Held {
        let start = Rc::new(RefCell::new(start.clone()));
        let mut world = World::new(Box::new(StandIn::new(oracle.clone(), number, start.clone(), company)));
        world.advance(leg_to_head());
        let method = world.method(world.held().unwrap().stack.frames[0].method).unwrap();
        let loops = world.loops(&method).unwrap();
        let shape = loops.1.iter().find(|shape| shape.head == 0).expect("the method opens with its loop");
        let subject = Rc::new(Subject::new(&mut world, method, 1, shape).unwrap());
        Held { context: Context::new(world), subject, start }
    }

    pub fn rule(&mut self, queries: u32) -> Ruling {
        self.rule_with(Effort { reach: REACH, window: 0, queries })
    }

    pub fn rule_with(&mut self, effort: Effort) -> Ruling {
        let held = rule_on_held(&mut self.context, &self.subject, effort).unwrap();
        let wider = held.ruling.evidence.is_none().then(|| rule_on_all_paths(&mut self.context, &held, effort));
        wider.flatten().map_or(held.ruling, |(wider, _)| wider.ruling)
    }

    /// Holds the same loop in another state. Ids and terms keep their meaning, so certificates still apply.
    pub fn move_to(&mut self, start: &Start) -> State {
        self.start.replace(start.clone());
        self.context.world.advance(leg_to_head());
        let facts = self.context.world.ask(Question::Frames(1)).unwrap();
        let [Fact::Frames(frames)] = &facts[..] else { panic!("no frames") };
        self.context.held_state(&self.subject, frames).unwrap()
    }
}

/// Whether the real JVM has shown the verdict to be false.
pub fn is_refuted(verdict: Verdict, fate: Fate) -> bool {
    match verdict {
        Verdict::Infinite | Verdict::Stuck | Verdict::Waiting => fate.ends,
        Verdict::Overflow => fate.ends && !fate.has_wrapped,
        Verdict::Finite | Verdict::Unknown => false,
    }
}
