//! A recursion whose stack only grows. From one call of its method to the next is one lap of a loop.

use std::rc::Rc;

use hangproof_kernel::machine::{Context, LoopInvocation};
use hangproof_trace::event::Check;
use hangproof_trace::fact::MethodId;
use hangproof_world::{Refusal, Sight, refusal};

use super::attempt::{Attempt, Effort};
use super::brief::copy_stance;
use super::confirm::Judged;
use crate::judgement::Outcome;

const HOLDS: u32 = 6;
const EFFORT: Effort = Effort { reach: 1_000_000, window: 0, queries: 100 };

/// None unless it is proved never to end, or has earned a long hold.
pub fn judge(context: &mut Context, check: &Check, method: MethodId) -> Option<Judged> {
    let attempts = (0..HOLDS).map(|_| attempt(context, method).inspect_err(|it| log::debug!("no descent: {it}")));
    let is_decided = |it: &Attempt| matches!(it.outcome, Outcome::Proved(..)) || it.outcome.needs_long_hold();
    let attempt = attempts.flatten().find(|it| is_decided(it) || it.has_left()).filter(is_decided)?;
    Some(Judged::new(context, check, Ok(attempt), EFFORT))
}

fn attempt(context: &mut Context, method: MethodId) -> Result<Attempt, Refusal> {
    context.world.glance(1, Sight::Everything)?;
    let copied = copy(context, method);
    if context.world.setting().is_brief {
        context.world.release(0)?;
    }
    Attempt::by_period(context, &copied?, EFFORT)
}

/// From the newest call of the method on.
fn copy(context: &mut Context, method: MethodId) -> Result<Rc<LoopInvocation>, Refusal> {
    // In a long hold this must come before anything is read.
    context.world.threads()?;
    copy_stance(context)?;
    let world = &mut context.world;
    let stack = &world.held()?.stack;
    let above =
        stack.frames.iter().position(|place| place.method == method).ok_or_else(|| refusal!("it has ended"))? as u32;
    let (depth, method) = (stack.depth - above, world.classes.method(method)?);
    world.copy_state(above + 1, Default::default())?;
    LoopInvocation::of_recursion(world, method, depth).map(Rc::new)
}
