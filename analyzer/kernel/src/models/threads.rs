//! The current thread, its monitors and its pauses.

use hangproof_bytecode::Kind;
use hangproof_bytecode::arithmetic::Comparison;

use super::{Call, DECLINED, DONE, Modelled, inherits, returned};
use crate::machine::{Access, Ref, Stop, Value};
use hangproof_world::refuse;

pub fn current(machine: &mut Access, call: &Call) -> Modelled {
    let threads = machine.threads()?;
    match &*call.method.name {
        "currentThread" => returned(threads.current),
        _ if threads.carrier == threads.current => returned(threads.carrier),
        // A virtual thread may be on another carrier after any pause.
        _ => returned(Value::Any),
    }
}

/// Whether the thread's class leaves `getId` as it is.
pub fn has_stock_id(machine: &mut Access) -> Result<bool, Stop> {
    let thread = Ref::Real(machine.threads()?.current);
    inherits(machine, thread, "java/lang/Thread", "getId", "()J")
}

/// The frames below the loop's may hold monitors that are not known.
fn require_monitor(machine: &mut Access, value: Value) -> Result<(), Stop> {
    let object = machine.require_object(value)?;
    if !machine.holds_monitor(object) {
        refuse!("{} relies on a monitor that was taken outside the loop's method", machine.caller());
    }
    Ok(())
}

pub fn holds_lock(machine: &mut Access, call: &Call) -> Modelled {
    let object = machine.require_object(call.arguments[0])?;
    returned(if machine.holds_monitor(object) { true.into() } else { Value::Any })
}

pub fn notify(machine: &mut Access, call: &Call) -> Modelled {
    require_monitor(machine, call.arguments[0])?;
    DONE
}

pub fn count_lock(machine: &mut Access, call: &Call) -> Modelled {
    machine.count_lock(if call.method.name == "unlock" { -1 } else { 1 });
    DECLINED
}

pub fn pause(machine: &mut Access, _: &Call) -> Modelled {
    machine.note_pause();
    DONE
}

pub fn sleep(machine: &mut Access, call: &Call) -> Modelled {
    interruptible_pause(machine, call.arguments[0])
}

pub fn wait(machine: &mut Access, call: &Call) -> Modelled {
    require_monitor(machine, call.arguments[0])?;
    machine.note_unlock();
    interruptible_pause(machine, call.arguments[1])
}

pub fn interruptible_pause(machine: &mut Access, millis: Value) -> Modelled {
    if machine.test(Kind::Long, Comparison::Less, millis, Value::Bits(0))? {
        return Err(machine.raise("java/lang/IllegalArgumentException"));
    }
    throw_if_interrupted(machine)?;
    machine.note_pause();
    DONE
}

pub fn throw_if_interrupted(machine: &mut Access) -> Result<(), Stop> {
    let thread = Ref::Real(machine.threads()?.current);
    // A subclass's field of that name must not stand in for it.
    if machine.classes().boot_class("java/lang/Thread")?.slot("interrupted").is_none() {
        refuse!("it sleeps or waits, and before JDK 14 the JVM keeps the interrupt flag to itself");
    }
    let flag = machine.read_named(thread, "interrupted")?;
    if machine.test(Kind::Int, Comparison::NotEqual, flag, Value::Bits(0))? {
        machine.write_named(thread, "interrupted", false.into())?;
        return Err(machine.raise("java/lang/InterruptedException"));
    }
    Ok(())
}

/// Each of the thread's `ThreadLocal`s that holds an object, with that object. No other thread changes them. None if
/// one is not known.
pub fn local_values(machine: &mut Access) -> Result<Option<Vec<(Value, Ref)>>, Stop> {
    let (thread, mut values) = (Ref::Real(machine.threads()?.current), Vec::new());
    let map = machine.peek_named(thread, "threadLocals")?;
    let Some(map) = machine.object(map)? else { return Ok(Some(values)) };
    let table = machine.peek_named(map, "table").and_then(|table| machine.require_object(table))?;
    let length = machine.length(table).and_then(|length| machine.require_bits(length))?;
    machine.spend(length as u64)?;
    for slot in 0..length as u32 {
        let Some(entry) = machine.peek(table, slot).and_then(|entry| machine.object(entry))? else { continue };
        match machine.peek_named(entry, "value")? {
            Value::Object(value) => values.push((machine.peek_named(entry, "referent")?, value)),
            Value::Null | Value::Text(_) => {}
            _ => return Ok(None),
        }
    }
    Ok(Some(values))
}
