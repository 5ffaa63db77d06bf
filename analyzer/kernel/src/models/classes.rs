//! The natives of `Class`.

use super::{Call, Modelled, returned};
use crate::machine::{Access, Ref, Value};
use hangproof_world::refuse;

/// JVMTI may report this flag of a class file, and reflection does not.
const SUPER: u16 = 0x20;

pub fn get_class(machine: &mut Access, call: &Call) -> Modelled {
    let object = machine.require_object(call.arguments[0])?;
    let class = machine.class(object)?;
    // Such a lambda's class only stands for one that does the same.
    let is_stand_in = matches!(object, Ref::Fresh(_)) && machine.classes().stand_in_lambdas.contains(&class.id);
    returned(if is_stand_in { Value::Any } else { class.mirror.into() })
}

pub fn relate(machine: &mut Access, call: &Call) -> Modelled {
    let target = machine.mirrored(call.arguments[0])?.id;
    let class = match &*call.method.name {
        "isInstance" => match machine.object(call.arguments[1])? {
            Some(object) => machine.class_of(object)?,
            None => return returned(false),
        },
        _ => machine.mirrored(call.arguments[1])?.id,
    };
    returned(machine.classes().is_subtype(class, target)?)
}

pub fn describe(machine: &mut Access, call: &Call) -> Modelled {
    let class = machine.mirrored(call.arguments[0])?;
    match &*call.method.name {
        "isInterface" => returned(class.is_interface()),
        "isArray" => returned(class.element.is_some()),
        "isPrimitive" => returned(class.is_primitive),
        "isHidden" => returned(class.is_hidden() && class.element.is_none()),
        "getComponentType" => match class.component {
            Some(component) => returned(machine.classes().class(component)?.mirror),
            None => returned(Value::Null),
        },
        "getModifiers" => returned(Value::Bits((class.modifiers & !SUPER).into())),
        "getSuperclass" if class.element.is_some() => {
            returned(machine.classes().boot_class("java/lang/Object")?.mirror)
        }
        "getSuperclass" => {
            let superclass = class.superclass.as_ref().filter(|_| !class.is_interface());
            returned(superclass.map_or(Value::Null, |superclass| superclass.mirror.into()))
        }
        _ => returned(machine.interned_text(class.java_name().encode_utf16().collect())?),
    }
}

pub fn caller(machine: &mut Access, _: &Call) -> Modelled {
    // The JVM looks past the frames of reflection and of method handles.
    let is_plain = |package: &str| {
        !matches!(package, "java/lang/invoke" | "java/lang/reflect" | "jdk/internal/reflect" | "sun/reflect")
    };
    match machine.callers_caller().as_ref().map(|method| &method.class) {
        Some(class) if is_plain(class.package()) && !class.is_hidden() => returned(class.mirror),
        _ => refuse!("{} asks who called it", machine.caller()),
    }
}
