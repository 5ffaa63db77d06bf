//! Collections that only grow. Appending to a well-formed one succeeds, short of memory, and leaves it well-formed,
//! so its contents need not be tracked. Whatever else reads such a collection gets `Any`.
//!
//! The modelled methods call only private ones, so a subclass has no hook in them. One that writes a protected field
//! leaves the collection no longer grown, and the real code runs.

use hangproof_bytecode::Kind;
use hangproof_bytecode::arithmetic::{Binary, Comparison};

use super::{Call, DECLINED, DONE, Modelled, is_known_text, returned};
use crate::machine::{Access, Assumption, Condition, Container, Ref, Stop, Value};

/// Runs `append` in place of the real method if the receiver has grown out of sight.
fn if_grown(machine: &mut Access, call: &Call, append: impl FnOnce(&mut Access, Ref) -> Modelled) -> Modelled {
    let receiver = machine.require_object(call.arguments[0])?;
    // A quick look first: this runs for every element that any list gets.
    let class = machine.class(receiver)?;
    let first = Container::of(&class).and_then(|container| container.storage_slot(&class));
    let Some(first) = first else { return DECLINED };
    if machine.peek(receiver, first)? != Value::Grown || machine.condition(receiver)? != Condition::Grown {
        return DECLINED;
    }
    machine.assume(Assumption::Memory);
    machine.require_writable(Some(receiver))?;
    append(machine, receiver)
}

pub fn add(machine: &mut Access, call: &Call) -> Modelled {
    if_grown(machine, call, |machine, list| count_change(machine, list).and(returned(true)))
}

/// Only the front of a list is sure to be a place in it.
pub fn insert(machine: &mut Access, call: &Call) -> Modelled {
    if call.arguments[1] == Value::Bits(0) { add(machine, call) } else { DECLINED }
}

/// An `ArrayList` asks the other collection for its array, and copies that. It does nothing else with it.
pub fn add_all(machine: &mut Access, call: &Call) -> Modelled {
    if_grown(machine, call, |machine, list| {
        let other = machine.not_null(call.arguments[1])?;
        let elements = machine.call_pure(other, "toArray", "()[Ljava/lang/Object;")?;
        let elements = machine.require_object(elements)?;
        count_change(machine, list)?;
        let length = machine.length(elements)?;
        returned(machine.test(Kind::Int, Comparison::NotEqual, length, Value::Bits(0))?)
    })
}

fn count_change(machine: &mut Access, list: Ref) -> Result<(), Stop> {
    let count = machine.read_named(list, "modCount")?;
    let count = machine.binary(Kind::Int, Binary::Add, count, Value::Bits(1));
    machine.write_named(list, "modCount", count)
}

pub fn add_not_null(machine: &mut Access, call: &Call) -> Modelled {
    if_grown(machine, call, |machine, _| machine.not_null(call.arguments[1]).and(DONE))
}

pub fn write(machine: &mut Access, call: &Call) -> Modelled {
    if_grown(machine, call, |machine, _| {
        let &[_, bytes, start, count] = call.arguments else { return DONE };
        machine.may_fail_to_copy(bytes)?;
        let bytes = machine.require_object(bytes)?;
        match [machine.length(bytes)?, start, count].map(Value::bits) {
            [Some(length), Some(start @ 0..), Some(count @ 0..)] if start + count <= length => DONE,
            _ => DECLINED,
        }
    })
}

/// A builder that is given text that is not known stops being tracked.
pub fn append(machine: &mut Access, call: &Call) -> Modelled {
    let builder = machine.require_object(call.arguments[0])?;
    if !is_known_text(machine, call.arguments[1])?
        && let Condition::WellFormed(storage) = machine.condition(builder)?
    {
        lose_sight(machine, builder, storage)?;
    }
    if_grown(machine, call, |machine, builder| machine.may_fail_to_copy(call.arguments[1]).and(returned(builder)))
}

/// Stops tracking a well-formed collection.
pub fn lose_sight(machine: &mut Access, collection: Ref, storage: Ref) -> Result<(), Stop> {
    let class = machine.class(collection)?;
    machine.scribble(storage, Value::Any)?;
    let mut slots = Container::of(&class).map(|container| container.slots(&class)).unwrap_or_default().into_iter();
    slots.try_for_each(|slot| machine.write_field(Some(collection), class.slots[slot as usize].reference, Value::Grown))
}
