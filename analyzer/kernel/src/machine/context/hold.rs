//! The ways to hold a thread. Nothing that uses this trait asks which one it has.

use std::rc::Rc;

use hangproof_trace::event::Place;
use hangproof_trace::fact::FrameValues;
use hangproof_world::{Method, Refusal, World};

use crate::machine::{Access, Call, Context, HeldState, LoopInvocation, Ref, Rules, State, Stop, Value};

pub trait Hold {
    /// The thread's state, from the values in its frames. Those are newest first, down to the loop's.
    fn state(
        &self,
        context: &mut Context,
        invocation: &LoopInvocation,
        frames: &[FrameValues],
    ) -> Result<State, Refusal>;

    /// Whether the thread can still be made to show what the call at this place does.
    fn can_watch(&self, world: &World, place: Place) -> bool;

    /// What the `invokedynamic` at this index of the pool gives, where its adapter cannot be seen.
    fn call_site(&self, machine: &mut Access, index: u16, arguments: &[Value]) -> Result<Option<Value>, Stop>;

    /// The method to which a call of a handle is passed on, where its adapter cannot be seen.
    fn handle_target(
        &self,
        machine: &mut Access,
        handle: Ref,
        name: &str,
        index: u16,
    ) -> Result<Option<Rc<Method>>, Stop>;

    /// The latest time that a clock gave.
    fn clock(&self, machine: &mut Access, call: &Call) -> Result<Value, Stop>;

    /// What a read from outside gives, at least once.
    fn reads(&self, machine: &mut Access, call: &Call) -> Result<Vec<i64>, Stop>;

    /// Whether the thread goes on in its compiled code, which may have kept an old value of a field.
    fn keeps_compiled_code(&self) -> bool;

    /// The last test of a proof that `endless` never ends, or with `None` of a proof that a loop does. The real thread
    /// runs on from `held`, the innermost loop that it is held in, and must do as the machine foresees under these rules.
    fn confirm(
        &self,
        context: &mut Context,
        held: &HeldState,
        rules: &Rules,
        endless: Option<&LoopInvocation>,
    ) -> Result<(), Refusal>;

    /// After the thread has run freely, brings it to where its state in `invocation` can be read again.
    fn restart(
        &self,
        context: &mut Context,
        invocation: &Rc<LoopInvocation>,
        innermost: &LoopInvocation,
    ) -> Result<HeldState, Refusal>;
}
