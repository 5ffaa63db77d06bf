//! A thread that was suspended wherever it happened to be. None of its steps is ever seen, so models stand in for them.

use std::rc::Rc;

use hangproof_trace::event::{Place, Resume};
use hangproof_trace::fact::FrameValues;
use hangproof_trace::question::Question;
use hangproof_world::{Method, Refusal, World, ask, refuse};

use crate::machine::{Access, Call, Context, HeldState, Hold, LoopInvocation, Ref, Rules, State, Stop, Value};
use crate::models;

/// For how long a thread runs on before a proof counts.
const CONFIRMING_MILLIS: u32 = 30;
/// How many holds are tried for one that can be read.
const RESTARTS: u32 = 40;

pub struct Suspended;

impl Hold for Suspended {
    fn state(
        &self,
        context: &mut Context,
        invocation: &LoopInvocation,
        frames: &[FrameValues],
    ) -> Result<State, Refusal> {
        let stance = ask!(context.world, Question::Stance, Stance)?;
        context.suspended_state(invocation, frames, stance)
    }

    fn can_watch(&self, _: &World, _: Place) -> bool {
        false
    }

    fn call_site(&self, machine: &mut Access, index: u16, arguments: &[Value]) -> Result<Option<Value>, Stop> {
        models::call_site(machine, index, arguments)
    }

    fn handle_target(
        &self,
        machine: &mut Access,
        handle: Ref,
        name: &str,
        index: u16,
    ) -> Result<Option<Rc<Method>>, Stop> {
        let caller = machine.caller();
        let pool = machine.classes().pool(&caller.class)?;
        let descriptor = pool.member(index)?.descriptor;
        match name {
            "invokeExact" | "invoke" => models::exact_target(machine, handle, descriptor),
            _ => models::variable_access(machine, handle, name, descriptor),
        }
    }

    fn clock(&self, machine: &mut Access, call: &Call) -> Result<Value, Stop> {
        models::present_time(machine, call)
    }

    fn reads(&self, machine: &mut Access, call: &Call) -> Result<Vec<i64>, Stop> {
        Ok(vec![models::next_read(machine, call)?])
    }

    fn keeps_compiled_code(&self) -> bool {
        true
    }

    fn confirm(
        &self,
        context: &mut Context,
        _: &HeldState,
        _: &Rules,
        endless: Option<&LoopInvocation>,
    ) -> Result<(), Refusal> {
        endless.map_or(Ok(()), |invocation| require_stay(&mut context.world, invocation))
    }

    fn restart(
        &self,
        context: &mut Context,
        invocation: &Rc<LoopInvocation>,
        _: &LoopInvocation,
    ) -> Result<HeldState, Refusal> {
        for _ in 0..RESTARTS {
            match HeldState::read(context, invocation) {
                Ok(start) => return Ok(start),
                Err(_) => context.world.resume(run_for(0))?,
            };
        }
        HeldState::read(context, invocation)
    }
}

/// The real thread must stay in the loop.
fn require_stay(world: &mut World, invocation: &LoopInvocation) -> Result<(), Refusal> {
    let from_loop = |world: &World| {
        let stack = &world.held()?.stack;
        let above = stack.depth.checked_sub(invocation.depth).map_or(usize::MAX, |above| above as usize);
        Ok::<_, Refusal>(stack.frames.get(above..).unwrap_or_default().to_vec())
    };
    let before = from_loop(world)?;
    world.resume(run_for(CONFIRMING_MILLIS))?;
    let after = from_loop(world)?;
    let index = after
        .first()
        .filter(|own| own.method == invocation.method.id)
        .and_then(|own| invocation.body.code.index_at(own.pc));
    let has_same_callers = before.iter().zip(&after).skip(1).all(|(before, after)| before == after);
    if !index.is_some_and(|index| invocation.is_member[index as usize]) || !has_same_callers {
        refuse!("the thread left the loop");
    }
    Ok(())
}

/// Lets the thread run for this long, or for a moment if that is 0.
pub fn run_for(max_millis: u32) -> Resume {
    Resume { max_steps: 0, max_millis, stop: None, watches: Vec::new(), peeks_per_watch: 0 }
}
