//! The state of a thread that is held between two steps.

use hangproof_trace::fact::{Datum, FrameValues};
use hangproof_world::{Refusal, refuse};

use super::point::{require_plain_call, slot_values};
use super::{Context, LoopInvocation, State};

impl Context {
    /// The state of a held thread whose newest frames these are, down to the loop's.
    pub(crate) fn stepped_state(
        &mut self,
        invocation: &LoopInvocation,
        frames: &[FrameValues],
    ) -> Result<State, Refusal> {
        for pair in frames.windows(2) {
            let callee = self.world.classes.method(pair[0].place.method)?;
            require_plain_call(&mut self.world, pair[1].place, &callee)?;
        }
        let point = self.point(invocation, frames.iter().rev().map(|frame| frame.place).collect())?;
        let mut state = State { point, ..State::default() };
        let starts = state.point.as_ref().map_or(vec![0], |point| point.frames.iter().map(|it| it.base).collect());
        let (mut raw, mut is_readable) = (Vec::new(), frames.first().is_some_and(|newest| !newest.is_compiled));
        for (frame, start) in frames.iter().rev().zip(starts) {
            let (method, body, index) = self.world.classes.instruction_at(frame.place)?;
            let is_in_loop = start > 0 || (method.id == invocation.method.id && invocation.is_member[index as usize]);
            is_readable &= is_in_loop && raw.len() == start && frame.locals.len() == body.max_locals;
            // A compiled frame shows an object that the compiler took apart as null.
            let known = |&datum: &Datum| (!frame.is_compiled || datum != Datum::Null).then_some(datum);
            raw.extend(frame.locals.iter().chain(&frame.operands).map(known));
        }
        let kinds = state.kinds(invocation);
        if !is_readable || raw.len() != kinds.len() {
            refuse!("the values in the loop's frame could not be read");
        }
        state.slots = slot_values(kinds, &raw);
        // A monitor that an iteration took before the hold would look like one from outside the loop.
        let monitors = frames.iter().flat_map(|frame| &frame.monitors).filter(|_| state.point.is_none());
        self.owned_monitors = monitors.copied().collect();
        Ok(state)
    }
}
