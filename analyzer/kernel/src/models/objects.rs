//! Natives that make or change one object.

use super::{Call, DECLINED, DONE, Input, Modelled, arrays, returned};
use crate::machine::{Access, Ref, Stop, Value};
use hangproof_world::refuse;

pub fn clone(machine: &mut Access, call: &Call) -> Modelled {
    let original = machine.require_object(call.arguments[0])?;
    let class = machine.class(original)?;
    if class.element.is_some() {
        return returned(arrays::duplicate(machine, original)?);
    }
    let cloneable = machine.classes().boot_class("java/lang/Cloneable")?;
    if !machine.classes().is_subtype(class.id, cloneable.id)? || class.extends("java/lang/ref/Reference") {
        refuse!("it clones a {}, which is not Cloneable", class.java_name());
    }
    machine.require_no_finalizer(&class)?;
    let cells = class.slots.iter().map(|field| machine.read_field(Some(original), field.reference, false));
    let cells = cells.collect::<Result<_, _>>()?;
    returned(machine.allocate(class.id, cells)?)
}

pub fn allocate_instance(machine: &mut Access, call: &Call) -> Modelled {
    let class = machine.mirrored(call.arguments[1])?;
    if class.is("java/lang/Class") {
        refuse!("it would make a Class");
    }
    returned(machine.instantiate(class.id)?)
}

pub fn fill_in_stack_trace(machine: &mut Access, call: &Call) -> Modelled {
    let exception = machine.require_object(call.arguments[0])?;
    forget_stack_trace(machine, exception)?;
    returned(exception)
}

pub fn forget_stack_trace(machine: &mut Access, exception: Ref) -> Result<(), Stop> {
    machine.write_named(exception, "backtrace", Value::Any)?;
    // JDK 8 has no such field, though a subclass may.
    if machine.classes().boot_class("java/lang/Throwable")?.slot("depth").is_some() {
        machine.write_named(exception, "depth", Value::Any)?;
    }
    machine.write_named(exception, "stackTrace", Value::Null)
}

/// One of the JVM's own exceptions takes a cause or a suppressed one if it is new, and not if compiled code reuses it.
pub fn amend_exception(machine: &mut Access, call: &Call) -> Modelled {
    let exception = machine.require_object(call.arguments[0])?;
    if machine.is_anonymous(exception) {
        refuse!("{} adds to an exception that the JVM may reuse", machine.caller());
    }
    DECLINED
}

/// The collector cannot clear a reference to an object that the caller still has in hand.
pub fn refers_to(machine: &mut Access, call: &Call) -> Modelled {
    let (reference, candidate) = (machine.require_object(call.arguments[0])?, call.arguments[1]);
    let field = machine.named_field(reference, "referent")?;
    let input = candidate.object().is_none().then_some(Input::Collector);
    let referent = machine.read_field_as(Some(reference), field, input, false)?;
    returned(machine.is_same(referent, candidate)?)
}

pub fn clear(machine: &mut Access, call: &Call) -> Modelled {
    let reference = machine.require_object(call.arguments[0])?;
    machine.write_named(reference, "referent", Value::Null)?;
    DONE
}
