//! When no period closes: reason about every path of the loop, and then of each loop around it, for as long as the one
//! inside is proved to end.

use std::rc::Rc;

use hangproof_trace::Verdict;
use hangproof_trace::event::Place;
use hangproof_trace::question::Question;

use super::{Effort, Ruled, ruling};
use crate::prove::Lookahead;
use hangproof_kernel::machine::{Context, State, Subject};
use hangproof_world::ask;
use hangproof_world::{Refusal, refuse};

const LEVEL_LIMIT: usize = 5;
/// How many frames below the held one are searched for loops.
const FRAME_LIMIT: usize = 24;

/// The outermost loop that was decided, and whether a loop around it was not.
pub fn rule_on_all_paths(context: &mut Context, held: &Ruled, effort: Effort) -> Option<(Ruled, bool)> {
    let stack = context.world.held().ok()?.stack.clone();
    let above = stack.depth.saturating_sub(held.subject.depth) as usize;
    let places: Vec<Place> = stack.frames.iter().take(above + FRAME_LIMIT).rev().copied().collect();
    let mut levels = context.world.loops_around(&places[..places.len().saturating_sub(above)]);
    // A suspended thread may be inside a short loop that is of no concern.
    levels.drain(..levels.iter().position(|(.., shape)| shape.head == held.subject.head)?);
    let heads = levels
        .iter()
        .filter_map(|(_, method, shape)| Some(method.place(&*context.world.body(method).ok()?, shape.head)));
    let heads: Vec<Place> = heads.collect();
    let mut rule_on = |level: usize| {
        let (position, method, shape) = &levels[level];
        (context.fuel, context.solver.budget) = (effort.reach.saturating_mul(3), effort.queries);
        let depth = stack.depth - (places.len() - 1 - position) as u32;
        let subject = Rc::new(Subject::new(&mut context.world, method.clone(), depth, shape).ok()?);
        let mut ahead = Lookahead::new(held_state(context, &subject).ok()?);
        let laps_to_exit = held.ruling.laps_to_exit().filter(|_| level == 0);
        let ruling =
            ruling::rule_without_period(context, &subject, &mut ahead, heads.get(..level)?, laps_to_exit).ok()?;
        (ruling.verdict != Verdict::Unknown).then_some((level, Ruled { subject, ahead, ruling }))
    };
    let (mut decided, numbers): (_, Vec<usize>) = (None, (0..levels.len().min(LEVEL_LIMIT)).collect());
    // Of one frame's loops the outermost goes first, since its proof would repeat those of the others.
    for nest in numbers.chunk_by(|&inner, &outer| levels[inner].0 == levels[outer].0) {
        let Some((level, ruled)) = nest.iter().rev().find_map(|&level| rule_on(level)) else { break };
        let goes_on = ruled.ruling.verdict == Verdict::Finite && nest.last() == Some(&level);
        decided = Some((ruled, level + 1 < levels.len() || places.len() < stack.depth as usize));
        if !goes_on {
            break;
        }
    }
    decided
}

/// The state of the held thread, which stands at the head of this loop or somewhere inside it.
pub fn held_state(context: &mut Context, subject: &Subject) -> Result<State, Refusal> {
    let Some(above) = context.world.held()?.stack.depth.checked_sub(subject.depth) else {
        refuse!("the loop has ended")
    };
    let frames = ask!(context.world, Question::Frames(above + 1), Frames)?;
    if context.world.is_sampled {
        let stance = ask!(context.world, Question::Stance, Stance)?;
        return context.suspended_state(subject, &frames, stance);
    }
    let state = context.held_state(subject, &frames)?;
    // A monitor that an iteration took before the hold would look like one from outside the loop.
    let monitors: Vec<_> = frames.into_iter().flat_map(|frame| frame.monitors).collect();
    context.owned_monitors = if state.point.is_none() { monitors } else { Vec::new() };
    Ok(state)
}
