//! Method handles. Their lambda forms are ordinary code; only the jump to a `MemberName` is not.

use std::rc::Rc;

use super::{Call, Modelled, returned};
use crate::machine::{Access, Ref, Stop, Value};
use hangproof_world::Method;
use hangproof_world::refuse;

/// The method that a resolved `MemberName` names.
pub fn member_method(machine: &mut Access, member: Ref) -> Result<Rc<Method>, Stop> {
    let Ref::Real(id) = member else { refuse!("it makes a new method handle") };
    if let Some(method) = machine.learned().members.get(&id) {
        return Ok(method.clone());
    }
    let owner = machine.read_named(member, "clazz")?;
    let owner = machine.mirrored(owner)?;
    let (name, method_type) = (machine.follow(member, "name")?, machine.follow(member, "type")?);
    let (name, descriptor) = (string(machine, name)?, descriptor(machine, method_type)?);
    let method = machine.classes().find_method(&owner, &name, &descriptor)?;
    machine.learned().members.insert(id, method.clone());
    Ok(method)
}

/// A `MemberName` keeps its type in one of three forms, until it is asked for.
fn descriptor(machine: &mut Access, method_type: Ref) -> Result<String, Stop> {
    let class = machine.class(method_type)?;
    let (result, parameters) = if class.is("java/lang/String") {
        return string(machine, method_type);
    } else if class.element.is_some() {
        let [first, second] = machine.elements(method_type)?[..] else {
            refuse!("a method handle's type is not known")
        };
        (first, machine.require_object(second)?)
    } else {
        (machine.read_named(method_type, "rtype")?, machine.follow(method_type, "ptypes")?)
    };
    let mut descriptor = String::from("(");
    for parameter in machine.elements(parameters)? {
        descriptor += &type_descriptor(machine, parameter)?;
    }
    Ok(format!("{descriptor}){}", type_descriptor(machine, result)?))
}

fn type_descriptor(machine: &mut Access, mirror: Value) -> Result<String, Stop> {
    let class = machine.mirrored(mirror)?;
    Ok(if class.is_primitive || class.element.is_some() { class.name.clone() } else { format!("L{};", class.name) })
}

fn string(machine: &mut Access, string: Ref) -> Result<String, Stop> {
    let Some(units) = machine.string_units(string)? else { refuse!("a method handle's name is not known") };
    Ok(String::from_utf16_lossy(&units))
}

/// The counts only guide the compiler.
pub fn profiled(_: &mut Access, call: &Call) -> Modelled {
    returned(call.arguments[0])
}
