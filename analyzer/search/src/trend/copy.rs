//! A glance that copies enough for the machine to run from.

use std::rc::Rc;

use hangproof_kernel::machine::{Context, HeldState, LoopInvocation};
use hangproof_trace::question::Question;
use hangproof_world::{Footprint, Refusal, Sight, ask, refusal};

use crate::judge::brief::copy_stance;

const DEEPEST: u32 = 400;

/// Lets the thread run for this long first. Also gives the time of the hold. The thread is still held after a success.
pub fn hold(
    context: &mut Context,
    invocation: &Rc<LoopInvocation>,
    millis: u32,
    footprint: &Footprint,
) -> Result<(HeldState, f64), Refusal> {
    context.world.glance(millis, Sight::Everything)?;
    let mut copy = || {
        let above = context.world.held()?.stack.depth.checked_sub(invocation.depth).filter(|&it| it < DEEPEST);
        let above = above.ok_or_else(|| refusal!("it has ended, or is more than {DEEPEST} calls deep"))?;
        let clocks = ask!(context.world, Question::Clocks, Clocks)?;
        copy_stance(context)?;
        context.world.copy_state(above + 1, footprint.clone())?;
        Ok((HeldState::read(context, invocation)?, clocks.free_micros as f64 / 1e6))
    };
    copy().inspect_err(|_| release(context))
}

pub fn release(context: &mut Context) {
    if context.world.setting().is_brief {
        // If the JVM is gone, the next question finds that out.
        let _ = context.world.release(0);
    }
}
