//! `arraycopy`, and arrays through reflection.

use hangproof_bytecode::arithmetic::{Binary, Comparison};
use hangproof_bytecode::step::Fault;
use hangproof_bytecode::{Kind, Type};

use super::{Call, DONE, Modelled, returned};
use crate::machine::{Access, Ref, Stop, Value};
use hangproof_world::refuse;
use hangproof_world::wrong_answer;

/// A longer copy leaves the elements of its target unknown.
const TRACKED_COPY: i64 = 1 << 16;

pub fn copy(machine: &mut Access, call: &Call) -> Modelled {
    let [source, from, target, to, count] = *call.arguments else { return Err(wrong_answer().into()) };
    let (source, target) = (machine.not_null(source)?, machine.not_null(target)?);
    let (source_class, target_class) = (machine.class(source)?, machine.class(target)?);
    if source_class.element.is_none() || source_class.element != target_class.element {
        return Err(machine.fault(Fault::ArrayStore));
    }
    let (source_length, target_length) = (machine.length(source)?, machine.length(target)?);
    let numbers = [from, to, count, source_length, target_length];
    let is_symbolic = !numbers.contains(&Value::Any) && !numbers.iter().all(|number| number.is_known());
    if is_symbolic && source_class.element != Some(Type::Reference) {
        if !has_range(machine, source, from, count)? || !has_range(machine, target, to, count)? {
            return Err(machine.fault(Fault::ArrayIndex));
        }
        machine.scribble(target, Value::Any)?;
        return DONE;
    }
    let [from, to, count, source_length, target_length] = numbers.map(|number| machine.require_bits(number));
    let (from, to, count) = (from?, to?, count?);
    if from < 0 || to < 0 || count < 0 || from + count > source_length? || to + count > target_length? {
        return Err(machine.fault(Fault::ArrayIndex));
    }
    let always_fits = machine.classes().is_subtype(source_class.id, target_class.id)?;
    if count > TRACKED_COPY {
        if !always_fits {
            refuse!("it copies more than {TRACKED_COPY} objects to an array of another class");
        }
        machine.scribble(target, Value::Any)?;
        return DONE;
    }
    machine.spend(count as u64 / 2)?;
    let values = (from..from + count).map(|index| machine.read_element(source, index as u32, false));
    for (index, value) in (to..).zip(values.collect::<Result<Vec<_>, _>>()?) {
        if !always_fits && !machine.accepts(target, value)? {
            return Err(machine.fault(Fault::ArrayStore));
        }
        machine.write_element(target, index as u32, value)?;
    }
    DONE
}

/// Throws as the natives of the file streams do for a wrong array or range. That is no failure of the stream.
pub fn check_range(machine: &mut Access, call: &Call) -> Result<(), Stop> {
    let (true, &[_, array, start, count, ..]) = (call.method.descriptor.starts_with("([BII"), call.arguments) else {
        return Ok(());
    };
    let array = machine.not_null(array)?;
    if has_range(machine, array, start, count)? {
        return Ok(());
    }
    Err(machine.raise("java/lang/IndexOutOfBoundsException"))
}

pub fn has_range(machine: &mut Access, array: Ref, start: Value, count: Value) -> Result<bool, Stop> {
    let length = machine.length(array)?;
    let room = machine.binary(Kind::Int, Binary::Subtract, length, start);
    for (smaller, larger) in [(start, Value::Bits(0)), (count, Value::Bits(0)), (room, count)] {
        if machine.test(Kind::Int, Comparison::Less, smaller, larger)? {
            return Ok(false);
        }
    }
    Ok(true)
}

pub fn duplicate(machine: &mut Access, array: Ref) -> Result<Ref, Stop> {
    machine.may_fail_to_copy(array.into())?;
    let (class, length) = (machine.class_of(array)?, machine.length(array)?);
    if length.bits().is_none_or(|length| length > TRACKED_COPY) {
        return Ok(machine.allocate_blurred(class, length));
    }
    let elements = machine.elements(array)?;
    machine.allocate(class, elements)
}

fn reflected(machine: &mut Access, value: Value) -> Result<(Ref, Type), Stop> {
    let array = machine.not_null(value)?;
    match machine.class(array)?.element {
        Some(element) => Ok((array, element)),
        None => Err(machine.raise("java/lang/IllegalArgumentException")),
    }
}

pub fn length(machine: &mut Access, call: &Call) -> Modelled {
    let (array, _) = reflected(machine, call.arguments[0])?;
    returned(machine.length(array)?)
}

pub fn new_array(machine: &mut Access, call: &Call) -> Modelled {
    let component = machine.mirrored(call.arguments[0])?;
    machine.check_length(call.arguments[1])?;
    let class = machine.classes().array_of(&component)?;
    returned(machine.allocate_array(class.id, call.arguments[1])?)
}

pub fn get(machine: &mut Access, call: &Call) -> Modelled {
    let (array, element) = reflected(machine, call.arguments[0])?;
    machine.check_bounds(array, call.arguments[1])?;
    let value = machine.load(array, call.arguments[1])?;
    if element == Type::Reference {
        return returned(value);
    }
    // HotSpot makes a new box, and never takes one from the cache.
    let class = machine.classes().boot_class(&format!("java/lang/{}", element.names().2))?;
    let wrapper = machine.instantiate(class.id)?;
    machine.write_named(wrapper, "value", value)?;
    returned(wrapper)
}

pub fn set(machine: &mut Access, call: &Call) -> Modelled {
    let (array, element) = reflected(machine, call.arguments[0])?;
    let mut value = call.arguments[2];
    let fits = if element == Type::Reference {
        machine.accepts(array, value)?
    } else {
        let wrapper = machine.require_object(value)?;
        value = machine.read_named(wrapper, "value")?;
        machine.class(wrapper)?.is(&format!("java/lang/{}", element.names().2))
    };
    if !fits {
        refuse!("it stores a value of another type in an array, through reflection");
    }
    machine.store_element(array, call.arguments[1], value)?;
    DONE
}
