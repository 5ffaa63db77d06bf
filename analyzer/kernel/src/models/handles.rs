//! Method handles. Their lambda forms are ordinary code; only the jump to a `MemberName` is not.

use std::rc::Rc;

use super::{Call, Modelled, returned};
use crate::machine::{Access, Ref, Stop, Value};
use hangproof_bytecode::split_descriptor;
use hangproof_world::{Method, class_name, refuse};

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

/// Where a call of a handle goes, if it names just the handle's own types. The JVM's adapter then only tests for that.
pub fn exact_target(machine: &mut Access, handle: Ref, descriptor: &str) -> Result<Option<Rc<Method>>, Stop> {
    let (own_type, caller) = (machine.follow(handle, "type")?, machine.caller().class.clone());
    let parameters = machine.follow(own_type, "ptypes")?;
    let mut own = machine.elements(parameters)?;
    own.push(machine.read_named(own_type, "rtype")?);
    let (mut named, result) = split_descriptor(descriptor)?;
    named.push(result);
    if own.len() != named.len() {
        return Ok(None);
    }
    for (mirror, name) in own.into_iter().zip(named) {
        let is_same = type_descriptor(machine, mirror)? == name
            && (name.len() == 1 || machine.resolve(&caller, class_name(name))?.id == machine.mirrored(mirror)?.id);
        if !is_same {
            return Ok(None);
        }
    }
    machine.require_linkable(&caller, "java/lang/invoke/MethodHandle", &[descriptor])?;
    let entry = machine.follow(handle, "form").and_then(|form| machine.follow(form, "vmentry"))?;
    member_method(machine, entry).map(Some)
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
