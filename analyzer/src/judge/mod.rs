//! One check, from the first hold to the finding.

mod confirm;
mod locate;
mod polling;
mod ruling;

use std::rc::Rc;

use hangproof_trace::Verdict;
use hangproof_trace::event::Check;
use hangproof_trace::question::Question;
use locate::Survey;
pub use ruling::{Evidence, Ruling};

use crate::explain::{self, Finding};
use crate::link::Leg;
use crate::machine::{Context, Stop, Subject};
use crate::prove::{Failure, Lookahead};
use crate::refusal::{Refusal, refusal};
use crate::world::{World, ask, wrong_answer};

/// How often the thread may be let go to watch a call that the machine could not follow.
const WATCH_LIMIT: u32 = 12;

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

/// Judges the thread that the agent has just held.
pub fn live(world: World, check: &Check) -> Finding {
    let (mut context, effort) = (Context::new(world), Effort::after(check.earlier_checks));
    let mut survey = Survey::new(effort.window, check.steady_depth);
    let mut watches = 0;
    loop {
        let subject = match survey.hold_at_loop(&mut context.world) {
            Ok(subject) => subject,
            Err(reason) => return explain::unlocated(&mut context.world, check, survey.outermost.as_deref(), &reason),
        };
        let (ahead, ruling) = match rule_on_held(&mut context, &subject, effort) {
            Ok(ruled) => ruled,
            Err(reason) => return explain::unlocated(&mut context.world, check, Some(&subject), &reason),
        };
        match ruling.failure {
            Some(Failure::Stopped { stop: Stop::Exit(..), .. }) if survey.look_further(ahead.steps) => {}
            Some(Failure::Stopped { stop: Stop::Unseen(place), .. } | Failure::Open(Stop::Unseen(place)))
                if watches < WATCH_LIMIT && survey.watch(&mut context.world, place) =>
            {
                watches += 1;
            }
            _ => return conclude(&mut context, check, &subject, &ahead, &ruling),
        }
    }
}

/// Judges the last hold of these legs, without letting the thread go anywhere but on to confirm a proof.
pub fn saved(mut world: World, check: &Check, legs: Vec<Leg>) -> Finding {
    let runs: Vec<_> = legs.into_iter().flat_map(|leg| world.advance(leg)).collect();
    let mut context = Context::new(world);
    let subject = match locate::held_loop(&mut context.world) {
        Ok(subject) => subject,
        Err(reason) => {
            let seen = locate::iterating_loop(&mut context.world, &runs).ok().flatten();
            return explain::unlocated(&mut context.world, check, seen.as_deref(), &reason);
        }
    };
    match rule_on_held(&mut context, &subject, Effort::after(check.earlier_checks)) {
        Ok((ahead, ruling)) => conclude(&mut context, check, &subject, &ahead, &ruling),
        Err(reason) => explain::unlocated(&mut context.world, check, Some(&subject), &reason),
    }
}

/// The thread is held at the head of the loop.
pub fn rule_on_held(
    context: &mut Context,
    subject: &Rc<Subject>,
    effort: Effort,
) -> Result<(Lookahead, Ruling), Refusal> {
    let frames = ask!(context.world, Question::Frames(1), Frames)?;
    let frame = frames.first().ok_or_else(wrong_answer)?;
    context.owned_monitors = frame.monitors.clone();
    (context.fuel, context.solver.budget) = (8 * effort.reach, effort.queries);
    let mut ahead = Lookahead::new(subject.state(frame)?);
    let ruling = ruling::rule(context, subject, &mut ahead, effort)?;
    Ok((ahead, ruling))
}

/// The explanation is written while the heap is still that of the proof. Only then does the thread move on.
fn conclude(context: &mut Context, check: &Check, subject: &Subject, ahead: &Lookahead, ruling: &Ruling) -> Finding {
    let finding = explain::explain(context, check, subject, ahead, ruling);
    // What a thread waits for may come at any moment, and take it another way.
    let Some(evidence) =
        ruling.evidence.as_ref().filter(|_| !matches!(ruling.verdict, Verdict::Waiting | Verdict::Unknown))
    else {
        return finding;
    };
    match confirm::confirm(context, subject, &evidence.rules, ahead.held()) {
        Ok(()) => finding,
        Err(reason) => {
            let reason = refusal!("a proof was found and withdrawn: {reason}");
            explain::unlocated(&mut context.world, check, Some(subject), &reason)
        }
    }
}
