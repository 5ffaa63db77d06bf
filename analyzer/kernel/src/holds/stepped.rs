//! A thread that waits between two of its steps. Whatever the machine cannot know, the thread can be made to show.

use std::rc::Rc;

use hangproof_trace::event::{self, Place, Resume};
use hangproof_trace::fact::FrameValues;
use hangproof_world::{Method, Refusal, World};

use super::steps;
use super::suspended::Suspended;
use crate::machine::{Access, Call, Context, HeldState, Hold, LoopInvocation, Ref, Rules, State, Stop, Value};
use crate::models;

pub struct Stepped;

impl Hold for Stepped {
    fn state(
        &self,
        context: &mut Context,
        invocation: &LoopInvocation,
        frames: &[FrameValues],
    ) -> Result<State, Refusal> {
        context.stepped_state(invocation, frames)
    }

    fn can_watch(&self, world: &World, place: Place) -> bool {
        !world.was_watched(place)
    }

    fn call_site(&self, machine: &mut Access, index: u16, arguments: &[Value]) -> Result<Option<Value>, Stop> {
        if machine.was_missed() { Suspended.call_site(machine, index, arguments) } else { Ok(None) }
    }

    fn handle_target(
        &self,
        machine: &mut Access,
        handle: Ref,
        name: &str,
        index: u16,
    ) -> Result<Option<Rc<Method>>, Stop> {
        if machine.was_missed() { Suspended.handle_target(machine, handle, name, index) } else { Ok(None) }
    }

    fn clock(&self, machine: &mut Access, call: &Call) -> Result<Value, Stop> {
        match models::seen_results(machine, call) {
            Ok(mut seen) => Ok(seen.pop().map_or(Value::Any, Value::Bits)),
            // A trace of an earlier release has only what was seen.
            Err(unseen) => models::present_time(machine, call).or(Err(unseen)),
        }
    }

    fn reads(&self, machine: &mut Access, call: &Call) -> Result<Vec<i64>, Stop> {
        models::seen_reads(machine, call)
    }

    /// Stepping throws the compiled code away.
    fn keeps_compiled_code(&self) -> bool {
        false
    }

    fn confirm(
        &self,
        context: &mut Context,
        held: &HeldState,
        rules: &Rules,
        _: Option<&LoopInvocation>,
    ) -> Result<(), Refusal> {
        held.enter(context)?;
        steps::confirm(context, held.invocation(), rules, held.state())
    }

    fn restart(
        &self,
        context: &mut Context,
        invocation: &Rc<LoopInvocation>,
        innermost: &LoopInvocation,
    ) -> Result<HeldState, Refusal> {
        let stop = Some(event::Stop { place: innermost.place(), depth: innermost.depth, arrivals: 1 });
        context.world.resume(Resume {
            max_steps: 200_000,
            max_millis: 200,
            stop,
            watches: Vec::new(),
            peeks_per_watch: 0,
        })?;
        HeldState::read(context, invocation)
    }
}
