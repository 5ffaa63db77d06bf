//! What stands in for the models on a JDK that is newer than any they were tested on. Bytecode means the same on every
//! JDK, so it still runs. Whatever would need to know more of the JDK than its bytecode is refused.

use std::rc::Rc;

use hangproof_bytecode::access;
use hangproof_world::{Class, Field, Method, Refusal, refusal};

use super::{Call, Family, Input, Model, Modelled, Models, Unfinished, find, is_immutable};
use crate::machine::{Access, Ref, Stop, Value};

/// The newest of the releases that the differential tests run on. Those tests fail if it is another.
pub const NEWEST_TESTED_JDK: u32 = 25;

/// Libraries that are written in plain Java. The JVM itself may write a field of any other class.
const PLAIN_PACKAGES: [&str; 6] =
    ["java/util", "java/util/regex", "java/util/concurrent", "java/util/concurrent/atomic", "java/math", "java/text"];

/// Even where such a method has bytecode, the JVM may run other code in its place.
static REFUSED: Model = Model { family: Family::Pure, classes: &[], methods: &[], run: refuse_call };

pub(super) struct UntestedJdk;

impl Models for UntestedJdk {
    fn find(&self, method: &Method) -> Option<&'static Model> {
        find(method).filter(|model| !model.family.is_shortcut()).map(|_| &REFUSED)
    }

    fn of_summaries(&self) -> Option<&'static Model> {
        None
    }

    fn knows_internals(&self) -> bool {
        false
    }

    fn field_input(&self, class: &Class, field: &Field) -> Result<Option<Input>, Refusal> {
        let is_plain = PLAIN_PACKAGES.contains(&class.package())
            || is_immutable(class)
            || class.is("java/lang/AbstractStringBuilder")
            || (field.reference.is_static && field.has(access::FINAL));
        if is_plain { Ok(None) } else { Err(untested(format_args!("uses {}.{}", class.java_name(), field.name))) }
    }

    /// Every `invokedynamic` comes here first.
    fn concatenation(&self, _: &mut Access, _: u16, _: &str, _: &[Value]) -> Result<Option<Value>, Stop> {
        Err(untested(format_args!("makes a call that the JVM links at run time")).into())
    }

    fn member_method(&self, _: &mut Access, _: Ref) -> Result<Rc<Method>, Stop> {
        Err(untested(format_args!("calls a method handle")).into())
    }

    fn is_sure_to_throw(&self, _: &mut Access, _: &Method, _: u32) -> bool {
        false
    }

    fn unfinished(&self, _: &Method) -> Option<Unfinished> {
        None
    }

    fn finish(&self, _: &mut Access, _: Unfinished) -> Result<(), Stop> {
        Err(untested(format_args!("is in a native method")).into())
    }
}

fn refuse_call(_: &mut Access, call: &Call) -> Modelled {
    Err(untested(format_args!("calls {}", call.method)).into())
}

fn untested(what: std::fmt::Arguments) -> Refusal {
    refusal!("it {what}, and hangproof knows what that does only up to JDK {NEWEST_TESTED_JDK}")
}
