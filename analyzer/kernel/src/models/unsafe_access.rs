//! The natives of `Unsafe`, on which atomics, `VarHandle`s, heap buffers and reflection rest.

use hangproof_bytecode::arithmetic::{Comparison, wrap};
use hangproof_bytecode::{Kind, Type, access};
use hangproof_trace::fact::Layout;

use super::numbers::raw_bits;
use super::{Call, DECLINED, DONE, Modelled, calendars, returned, sources};
use crate::machine::{Access, Ref, Stop, Value};
use hangproof_world::{Class, FieldRef, wrong_answer};
use hangproof_world::{refusal, refuse};

const COPY_LIMIT: i64 = 1 << 16;

/// What an object and an offset point at.
#[derive(Clone, Copy)]
enum Address {
    /// A static field has no object.
    Field(Option<Ref>, FieldRef),
    Element(Ref, u32),
    /// Bytes of a primitive array that are not exactly one element: the first byte, and the type of the elements.
    Bytes(Ref, i64, Type),
}

pub fn get(machine: &mut Access, call: &Call) -> Modelled {
    let (Some(accessed), &[_, base, offset]) = (call.method.signature.result, call.arguments) else {
        return unknown(call);
    };
    if call.method.signature.parameters != [Type::Reference, Type::Long] {
        return unknown(call);
    }
    if base == Value::Null && accessed != Type::Reference {
        return sources::native_memory(machine, call, offset);
    }
    let address = locate(machine, base, offset, accessed)?;
    returned(read(machine, address, accessed, call.method.name.ends_with("Volatile"))?)
}

pub fn put(machine: &mut Access, call: &Call) -> Modelled {
    let (&[_, _, accessed], &[_, base, offset, value]) = (&call.method.signature.parameters[..], call.arguments) else {
        return unknown(call);
    };
    let address = locate(machine, base, offset, accessed)?;
    write(machine, address, accessed, value)?;
    DONE
}

/// Also `compareAndExchange`, which gives the value that it found.
pub fn compare_and_set(machine: &mut Access, call: &Call) -> Modelled {
    let (&[.., accessed], &[_, base, offset, expected, new]) = (&call.method.signature.parameters[..], call.arguments)
    else {
        return unknown(call);
    };
    let address = locate(machine, base, offset, accessed)?;
    let found = read(machine, address, accessed, true)?;
    let is_expected = match accessed.kind() {
        Kind::Reference => machine.is_same(found, expected)?,
        kind => machine.test(kind, Comparison::Equal, found, expected)?,
    };
    if is_expected {
        write(machine, address, accessed, new)?;
    }
    returned(if call.method.name.starts_with("compareAndExchange") { found } else { is_expected.into() })
}

/// Compiled code may let it fail for no reason. Where `Unsafe` calls it, that is only tried again.
pub fn weak_compare_and_set(machine: &mut Access, call: &Call) -> Modelled {
    if machine.caller().class.id != call.method.class.id && machine.fork()? { returned(false) } else { DECLINED }
}

pub fn copy(machine: &mut Access, call: &Call) -> Modelled {
    let &[_, source, from, target, to, count] = call.arguments else { return unknown(call) };
    let (from, to, count) = (machine.require_bits(from)?, machine.require_bits(to)?, machine.require_bits(count)?);
    if count > COPY_LIMIT {
        refuse!("it copies more than {COPY_LIMIT} bytes at once through Unsafe");
    }
    machine.spend(4 * count.unsigned_abs())?;
    let mut bytes = Vec::new();
    for step in 0..count {
        let address = locate(machine, source, Value::Bits(from.wrapping_add(step)), Type::Byte)?;
        bytes.push(read(machine, address, Type::Byte, false)?);
    }
    for (step, byte) in (0..).zip(bytes) {
        let address = locate(machine, target, Value::Bits(to.wrapping_add(step)), Type::Byte)?;
        write(machine, address, Type::Byte, byte)?;
    }
    DONE
}

fn unknown(call: &Call) -> Modelled {
    refuse!("it calls the native method {}, whose effects are not known", call.method)
}

fn locate(machine: &mut Access, base: Value, offset: Value, accessed: Type) -> Result<Address, Stop> {
    let Some(object) = machine.object(base)? else { refuse!("it uses memory outside the heap") };
    let (offset, class) = (machine.require_bits(offset)?, machine.class(object)?);
    let stray = || refusal!("it uses Unsafe on a {} at an offset that fits no field or element", class.java_name());
    if let Some(element) = class.element {
        let Layout::Elements { base, scale: scale @ 1.. } = *machine.classes().layout(&class)? else {
            return Err(wrong_answer().into());
        };
        let (start, length) = (offset.saturating_sub(base), machine.length(object)?);
        let size = accessed.bytes().map_or(scale, i64::from);
        return match (element, accessed) {
            _ if start < 0 || start > machine.require_bits(length)? * scale - size => Err(stray().into()),
            _ if element == accessed && start % scale == 0 => Ok(Address::Element(object, (start / scale) as u32)),
            (Type::Reference | Type::Boolean, _) | (_, Type::Reference | Type::Boolean) => Err(stray().into()),
            _ => Ok(Address::Bytes(object, start, element)),
        };
    }
    // Once it is interned, nothing tells whether a change to it is also one to an equal string.
    if class.is("java/lang/String") && matches!(object, Ref::Fresh(_)) {
        refuse!("it reaches into a new string");
    }
    let mut found = None;
    for owner in class.lineage() {
        found = found.or(field_at(machine, owner, offset, false)?.map(|field| Address::Field(Some(object), field)));
    }
    if let Some(Address::Field(_, field)) = found.filter(|_| class.extends("java/util/Calendar"))
        && calendars::RENUMBERED.iter().any(|name| class.slot(name) == Some(field))
    {
        refuse!("it reaches into a Calendar");
    }
    if found.is_none() && class.is("java/lang/Class") {
        let owner = machine.mirrored(base)?;
        machine.require_initialized(owner.id)?;
        found = field_at(machine, &owner, offset, true)?.map(|field| Address::Field(None, field));
    }
    Ok(found
        .filter(|address| matches!(address, Address::Field(_, field) if field.declared == accessed))
        .ok_or_else(stray)?)
}

fn field_at(machine: &mut Access, owner: &Class, offset: i64, is_static: bool) -> Result<Option<FieldRef>, Stop> {
    if owner.declared_fields.is_empty() {
        return Ok(None);
    }
    let Layout::Fields(offsets) = &*machine.classes().layout(owner)? else { return Err(wrong_answer().into()) };
    let mut placed = owner.declared_fields.iter().map(|field| field.reference).zip(offsets);
    Ok(placed.find(|&(field, &at)| field.is_static == is_static && at == Some(offset)).map(|(field, _)| field))
}

/// For each byte of an access, from the least significant: the element that holds it, and its shift in there.
fn bytes_of(start: i64, element: Type, accessed: Type) -> Result<impl Iterator<Item = (u32, i64)>, Stop> {
    let (Some(scale), Some(size), true) = (element.bytes(), accessed.bytes(), cfg!(target_endian = "little")) else {
        refuse!("it uses Unsafe across the elements of an array");
    };
    let scale = i64::from(scale);
    Ok((start..start + i64::from(size)).map(move |byte| ((byte / scale) as u32, 8 * (byte % scale))))
}

/// Gives bits the width and the sign of a type.
fn fit(machine: &mut Access, declared: Type, bits: Option<i64>) -> Value {
    let kind = if declared.kind().slots() == 1 { Kind::Int } else { Kind::Long };
    bits.map_or(Value::Any, |bits| machine.narrow(declared, Value::Bits(wrap(kind, bits))))
}

fn read(machine: &mut Access, address: Address, accessed: Type, is_atomic: bool) -> Result<Value, Stop> {
    match address {
        Address::Field(object, field) => machine.read_field(object, field, is_atomic),
        Address::Element(array, index) => machine.read_element(array, index, is_atomic),
        Address::Bytes(array, start, element) => {
            let mut bits = Some(0);
            for (byte, (index, shift)) in bytes_of(start, element, accessed)?.enumerate() {
                let whole = raw_bits(element, machine.read_element(array, index, is_atomic)?).bits();
                bits = bits.zip(whole).map(|(bits, whole)| bits | ((whole >> shift) & 0xff) << (8 * byte));
            }
            Ok(fit(machine, accessed, bits))
        }
    }
}

fn write(machine: &mut Access, address: Address, accessed: Type, value: Value) -> Result<(), Stop> {
    let value = machine.narrow(accessed, value);
    match address {
        Address::Field(object, field) => {
            // Compiled code may have taken such a field for a constant.
            if !matches!(object, Some(Ref::Fresh(_))) && machine.classes().field(field)?.has(access::FINAL) {
                refuse!("it rewrites a final field");
            }
            machine.write_field(object, field, value)
        }
        Address::Element(array, index) => machine.write_element(array, index, value),
        Address::Bytes(array, start, element) => {
            let bits = raw_bits(accessed, value).bits();
            for (byte, (index, shift)) in bytes_of(start, element, accessed)?.enumerate() {
                let whole = raw_bits(element, machine.read_element(array, index, false)?).bits();
                let merged = bits
                    .zip(whole)
                    .map(|(bits, whole)| whole & !(0xff << shift) | ((bits >> (8 * byte)) & 0xff) << shift);
                let merged = fit(machine, element, merged);
                machine.write_element(array, index, merged)?;
            }
            Ok(())
        }
    }
}
