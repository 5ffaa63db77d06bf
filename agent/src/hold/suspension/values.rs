//! The values in the frames of a thread that stands still.

use hangproof_bytecode::{Code, Instruction, access};
use hangproof_trace::fact::Stance;

use super::raw::{RawFrame, RawSlot};
use super::walk::{Newest, Walk};
use crate::jdk::Jdk;
use crate::jdk::frames::{LiveFrame, Slot};
use crate::jdk::structs::{Vm, unreadable};
use crate::jvm::{Env, Frame, Object, Result, StackRoot};

/// One frame of a sleeping thread, without its references. It is only evidence, since the thread may wake meanwhile.
pub fn numbers_in_frame(env: Env, jdk: &Jdk, thread: &Object, index: usize) -> Result<LiveFrame> {
    let (vm, places) = (Vm::open()?, env.frames(thread, index + 1)?);
    let place = *places.get(index).ok_or("the thread has left that frame")?;
    let (mut walk, _) = start_walk(env, jdk, &vm, thread, &places)?;
    while walk.frames.len() <= index {
        walk.pass_caller()?;
    }
    join(env, place, walk.frames.swap_remove(index), &[])
}

pub(super) fn start_walk<'v>(
    env: Env,
    jdk: &Jdk,
    vm: &'v Vm,
    thread: &Object,
    places: &[Frame],
) -> Result<(Walk<'v>, Stance)> {
    let newest = places.first().ok_or("the thread runs no Java code")?;
    let newest = if env.describe_method(newest.method)?.modifiers & access::NATIVE != 0 {
        Newest::Native
    } else if let None | Some(Instruction::Invoke(..)) =
        Code::decode(&env.bytecodes(newest.method)?)?.instruction_at(newest.pc)
    {
        Newest::AtCall
    } else {
        Newest::Elsewhere
    };
    Walk::start(vm, env.java_version(), jdk.address_of_thread(env, thread)?, newest)
}

/// Joins what was read from memory with the references that JVMTI shows. They must agree wherever they overlap.
pub(super) fn join(env: Env, place: Frame, raw: RawFrame, roots: &[StackRoot]) -> Result<LiveFrame> {
    let max_locals = env.max_locals(place.method).map_or(0, usize::from);
    let (roots, of_native): (Vec<_>, Vec<_>) = roots.iter().partition(|root| root.slot.is_some());
    if (raw.pc, raw.locals.len()) != (place.pc.into(), max_locals) || roots.iter().any(|root| root.frame != place) {
        return Err("the JVM's two views of the stack differ".into());
    }
    let convert = |(slot, &value): (usize, &RawSlot)| match (value, roots.iter().find(|root| root.slot == Some(slot))) {
        (RawSlot::Reference { is_null: false } | RawSlot::Untyped(..=-1 | 1..), Some(root)) => {
            env.global(&root.object).map(Slot::Object)
        }
        (RawSlot::Reference { is_null: false } | RawSlot::Unknown, None) => Ok(Slot::Unread),
        (RawSlot::Reference { is_null: true }, None) => Ok(Slot::Null),
        (RawSlot::Primitive(bits) | RawSlot::Untyped(bits), None) => Ok(Slot::Bits(bits)),
        (_, Some(_)) => Err(unreadable()),
    };
    let mut locals = raw.locals.iter().chain(&raw.operands).enumerate().map(convert).collect::<Result<Vec<_>>>()?;
    let mut operands = locals.split_off(max_locals);
    // HotSpot reports the constants of a compiled method in the same way.
    let is_native = env.describe_method(place.method)?.modifiers & access::NATIVE != 0;
    for root in of_native.into_iter().filter(|root| is_native && root.frame == place) {
        operands.push(Slot::Object(env.global(&root.object)?));
    }
    Ok(LiveFrame { frame: place, is_compiled: true, locals, operands, monitors: Vec::new() })
}

/// For a frame that could not be read from memory.
pub(super) fn references(env: Env, place: Frame, roots: &[StackRoot]) -> Result<LiveFrame> {
    let local = |slot| match roots.iter().find(|root| (root.frame, root.slot) == (place, Some(slot))) {
        Some(root) => env.global(&root.object).map(Slot::Object),
        None => Ok(Slot::Unread),
    };
    let locals = (0..env.max_locals(place.method).map_or(0, usize::from)).map(local).collect::<Result<_>>()?;
    Ok(LiveFrame { frame: place, is_compiled: true, locals, operands: Vec::new(), monitors: Vec::new() })
}
