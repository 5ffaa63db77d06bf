//! One try at one loop, from the state in which the thread is held.

use std::rc::Rc;

use hangproof_kernel::machine::{Context, HeldState, LoopInvocation, Stop};
use hangproof_trace::event::Place;
use hangproof_world::Refusal;

use super::weigh;
use crate::judgement::{About, Judgement, Outcome, Reason};
use crate::prove::{self, Failure, Lookahead, Outline, Proposal};

/// On an outline, laps repeat soon or never.
const OUTLINE_REACH: u64 = 200_000;
const OUTLINE_QUERIES: u32 = 60;

/// What a check may spend. Counts rather than times, so that a verdict does not depend on the machine's load.
#[derive(Clone, Copy)]
pub struct Effort {
    /// Instructions to run ahead.
    pub reach: u64,
    /// Steps of the real thread in one survey.
    pub window: u64,
    pub queries: u32,
}

impl Effort {
    /// A loop that is still there at its next check deserves more.
    pub fn after(earlier_checks: u32) -> Effort {
        match earlier_checks {
            0 => Effort { reach: 2_000_000, window: 400_000, queries: 400 },
            1 => Effort { reach: 20_000_000, window: 1_500_000, queries: 800 },
            _ => Effort { reach: 40_000_000, window: 6_000_000, queries: 1_500 },
        }
    }
}

pub struct Attempt {
    pub start: HeldState,
    pub lookahead: Lookahead,
    pub outcome: Outcome,
}

impl Attempt {
    /// Looks for a period. The thread is held at the head of the loop, or suspended inside it.
    pub fn by_period(
        context: &mut Context,
        invocation: &Rc<LoopInvocation>,
        effort: Effort,
    ) -> Result<Attempt, Refusal> {
        (context.fuel, context.solver.budget) = (8 * effort.reach, effort.queries);
        let start = HeldState::read(context, invocation)?;
        let mut lookahead = Lookahead::new(start.state().clone());
        // Asked later, this would drop all that the search has read.
        context.world.threads()?;
        let mut found = prove::search(context, invocation, &mut lookahead, effort.reach);
        // What wraps may only be the size of a collection, which is sure to run out of memory first.
        if !found.as_ref().is_ok_and(|proposal| proposal.wraps.is_empty())
            && let Some(outlined) = by_outline(context, &start, effort)
        {
            match (outlined, &mut found) {
                (Ok((proposal, _)), Ok(_)) if !proposal.wraps.is_empty() => {}
                (Ok((proposal, outlined)), _) => (found, lookahead) = (Ok(proposal), outlined),
                // The thread may be in the middle of a call of the collection, and another hold would do.
                (Err(stop @ Stop::Refused(_)), Err(failure))
                    if start.state().point.is_some() && matches!(failure, Failure::Open(_)) =>
                {
                    *failure = Failure::Stopped { stop, lap: 0 };
                }
                (Err(_), _) => {}
            }
        }
        let outcome = match found {
            Ok(proposal) => {
                (context.fuel, context.solver.budget) = (8 * effort.reach, 2 * effort.queries);
                weigh::endless(context, &start, &mut lookahead, proposal)
            }
            Err(failure) => Outcome::Unknown(Reason::NoCertificate(failure)),
        };
        Ok(Attempt { start, lookahead, outcome })
    }

    pub fn invocation(&self) -> &Rc<LoopInvocation> {
        self.start.invocation()
    }

    /// Whether the run ahead left the loop, so that one around it is of more interest.
    pub(super) fn has_left(&self) -> bool {
        match self.outcome.failure() {
            Some(Failure::Stopped { stop: Stop::Exit(..), .. }) => true,
            Some(Failure::Open(Stop::Exit(..))) => self.lookahead.has_guessed,
            _ => false,
        }
    }

    /// The call that stopped it because only the real thread can show what it does.
    pub(super) fn unseen_call(&self) -> Option<Place> {
        match *self.outcome.failure()? {
            Failure::Stopped { stop: Stop::Unseen(place), .. } | Failure::Open(Stop::Unseen(place)) => Some(place),
            _ => None,
        }
    }

    pub(super) fn into_judgement(self) -> Judgement {
        Judgement { about: About::Loop(self.invocation().clone(), Some(self.start)), outcome: self.outcome }
    }
}

/// None if the loop changes nothing large.
fn by_outline(context: &mut Context, start: &HeldState, effort: Effort) -> Option<Result<(Proposal, Lookahead), Stop>> {
    (context.fuel, context.solver.budget) = (4 * OUTLINE_REACH, effort.queries.max(OUTLINE_QUERIES));
    let outline = Outline::new(context, start.invocation(), start.state())?;
    let found = outline.settle(context).and_then(|mut lookahead| {
        context.fuel = 8 * effort.reach;
        match prove::search(context, start.invocation(), &mut lookahead, effort.reach.min(10 * OUTLINE_REACH)) {
            Ok(proposal) => Ok((proposal, lookahead)),
            Err(_) => Err(Stop::OutOfFuel),
        }
    });
    log::debug!("on an outline: {:?}", found.as_ref().map(|(_, lookahead)| &lookahead.rules.summaries));
    Some(found)
}

/// Why no attempt could be made, and the loop if one was seen.
pub type NoAttempt = (Option<Rc<LoopInvocation>>, Reason);
