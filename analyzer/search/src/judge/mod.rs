//! One check, from the first hold to the judgement.

mod all_paths;
mod attempt;
mod confirm;
mod locate;
mod polling;
mod sampling;
mod timing;
mod weigh;

pub use all_paths::by_all_paths;
use attempt::NoAttempt;
pub use attempt::{Attempt, Effort};
pub use confirm::Judged;
use hangproof_kernel::machine::Context;
use hangproof_trace::event::{Check, Recorder};
use hangproof_world::link::Leg;
use sampling::Steady;

use crate::judgement::Reason;

/// Judges the thread that the agent has just held. It is left at the hold that the judgement speaks of.
pub fn live(context: &mut Context, check: &Check) -> Judged {
    let effort = Effort::after(check.earlier_checks);
    let attempt = match check.recorder {
        Recorder::Ahead => sampling::attempt(context, &mut Steady::new(check.steady_depth), effort),
        Recorder::Step | Recorder::Probes => locate::attempt(context, check.steady_depth, effort),
    };
    Judged::new(context, check, attempt, effort)
}

/// Judges the last hold of these legs, without letting the thread go anywhere.
pub fn saved(context: &mut Context, check: &Check, legs: Vec<Leg>) -> Judged {
    let (effort, mut steady) = (Effort::after(check.earlier_checks), Steady::new(check.steady_depth));
    legs.iter().flat_map(|leg| &leg.hold).for_each(|hold| steady.note(&hold.stack));
    let runs: Vec<_> = legs.into_iter().flat_map(|leg| context.world.advance(leg)).collect();
    let attempt: Result<Attempt, NoAttempt> = match check.recorder {
        Recorder::Ahead => sampling::attempt_here(context, &steady, effort).map_err(|reason| (None, reason)),
        Recorder::Step | Recorder::Probes => match locate::held_loop(&mut context.world) {
            Ok(held) => Attempt::by_period(context, &held, effort).map_err(|it| (Some(held), it.into())),
            Err(it) => Err((locate::iterating_loop(&mut context.world, &runs).ok().flatten(), Reason::from(it))),
        },
    };
    Judged::new(context, check, attempt, effort)
}
