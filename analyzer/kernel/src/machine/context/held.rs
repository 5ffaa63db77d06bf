//! Where the real thread stands in a loop. Every proof starts there.

use std::rc::Rc;

use hangproof_trace::fact::ObjectId;
use hangproof_trace::question::Question;
use hangproof_world::{Refusal, ask, refuse};

use crate::machine::{Context, LoopInvocation, State};

/// It can only be read from the thread, so no search can make one up.
#[derive(Clone)]
pub struct HeldState {
    invocation: Rc<LoopInvocation>,
    state: State,
    owned_monitors: Vec<ObjectId>,
    legs: u32,
}

impl HeldState {
    /// The thread stands at the head of this loop, or somewhere inside it.
    pub fn read(context: &mut Context, invocation: &Rc<LoopInvocation>) -> Result<HeldState, Refusal> {
        let Some(above) = context.world.held()?.stack.depth.checked_sub(invocation.depth) else {
            refuse!("the loop has ended")
        };
        let frames = ask!(context.world, Question::Frames(above + 1), Frames)?;
        let state = context.hold.state(context, invocation, &frames)?;
        let (owned_monitors, legs) = (context.owned_monitors.clone(), context.world.legs());
        Ok(HeldState { invocation: invocation.clone(), state, owned_monitors, legs })
    }

    pub fn invocation(&self) -> &Rc<LoopInvocation> {
        &self.invocation
    }

    pub fn state(&self) -> &State {
        &self.state
    }

    /// Makes the runs that follow start here, unless the thread has moved on.
    pub(crate) fn enter(&self, context: &mut Context) -> Result<(), Refusal> {
        if self.legs != context.world.legs() {
            refuse!("the thread has moved on since its state was read");
        }
        context.owned_monitors.clone_from(&self.owned_monitors);
        Ok(())
    }
}
