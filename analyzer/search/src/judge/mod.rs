//! One check, from the first hold to the judgement.

mod all_paths;
mod attempt;
pub(crate) mod brief;
mod confirm;
mod descent;
pub(crate) mod locate;
mod polling;
pub(crate) mod purpose;
mod sampling;
mod timing;
mod weigh;

pub use all_paths::by_all_paths;
use attempt::NoAttempt;
pub use attempt::{Attempt, Effort};
pub use confirm::Judged;
pub(crate) use confirm::{RECURSIVE_FRAMES, recursion_depth};
pub use descent::judge as descent;
use hangproof_kernel::machine::Context;
use hangproof_trace::event::{Check, Recorder};
use hangproof_world::link::Leg;
pub use purpose::is_by_design;
use sampling::Steady;

use crate::judgement::Reason;

/// Judges a live thread. Unless the check is brief, the thread is left at the hold that the judgement speaks of.
pub fn live(context: &mut Context, check: &Check) -> Judged {
    let effort = Effort::after(check.earlier_checks);
    if let Some(invocation) = purpose::evident(&mut context.world, check) {
        return Judged::new(context, check, Err((Some(invocation), Reason::ByDesign)), effort);
    }
    let attempt = match check.recorder {
        // The threads are counted before the first hold.
        _ if context.world.setting().is_brief && context.world.threads().is_ok() => {
            return brief::judge(context, check, effort);
        }
        Recorder::Ahead => sampling::attempt(context, check.steady_depth, effort),
        // A brief check can prove a loop whose laps are too long for the first window.
        Recorder::Step | Recorder::Probes => {
            let window = effort.window.max(Effort::after(1).window);
            locate::attempt(context, check.steady_depth, Effort { window, ..effort })
        }
    };
    Judged::new(context, check, attempt, effort)
}

/// Judges the last hold of these legs, without letting the thread go anywhere.
pub fn saved(context: &mut Context, check: &Check, legs: Vec<Leg>) -> Judged {
    let (effort, mut steady) = (Effort::after(check.earlier_checks), Steady::new(check.steady_depth));
    legs.iter().flat_map(|leg| &leg.hold).for_each(|hold| steady.note(&hold.stack));
    let runs: Vec<_> = legs.into_iter().flat_map(|leg| context.world.advance(leg)).collect();
    if let Some(invocation) = purpose::evident(&mut context.world, check) {
        return Judged::new(context, check, Err((Some(invocation), Reason::ByDesign)), effort);
    }
    let depth = if check.recorder == Recorder::Ahead {
        steady.depth()
    } else {
        brief::depth_to_judge(&mut context.world, check)
    };
    let attempt: Result<Attempt, NoAttempt> = match check.recorder {
        _ if context.world.setting().is_brief && context.world.threads().is_ok() => {
            brief::attempt_again(context, check, depth, effort)
        }
        Recorder::Ahead => sampling::attempt_here(context, depth, effort),
        Recorder::Step | Recorder::Probes => match locate::held_loop(&mut context.world) {
            Ok(held) => Attempt::by_period(context, &held, effort).map_err(|it| (Some(held), it.into())),
            Err(it) => Err((locate::iterating_loop(&mut context.world, &runs).ok().flatten(), Reason::from(it))),
        },
    };
    Judged::new(context, check, attempt, effort)
}
