//! What the machine does in place of native methods, a few families of the JDK's own, and logging. Models are trusted,
//! like the instructions: each must cover all that the real method can do, or refuse.

mod arrays;
mod calendars;
mod chance;
mod checksums;
mod classes;
mod collections;
mod formats;
mod fuzzing;
mod growth;
mod handles;
mod inputs;
mod keys;
mod libraries;
mod log4j;
mod logback;
mod logging;
mod numbers;
mod objects;
mod output;
mod partial_text;
mod paths;
mod records;
mod settings;
mod sources;
mod streams;
mod table;
mod text;
mod threads;
mod throwing;
mod unfinished;
mod unsafe_access;
mod unseen;
mod untested;
mod wiring;
mod writers;
mod zlib;

use std::rc::Rc;

pub(crate) use handles::exact_target;
use hangproof_bytecode::access;
use hangproof_trace::fact::Loader;
use hangproof_world::{Class, Field, Method, Refusal};
pub(crate) use inputs::{present_time, seen_results};
pub use sources::END_OF_INPUT;
pub(crate) use sources::{next_read, seen_reads};
pub(crate) use unseen::{call_site, variable_access};
pub use untested::NEWEST_TESTED_JDK;

use crate::machine::{
    Access, Call, Condition, Family, Input, Model, Modelled, Models, Outcome, Ref, Stop, Unfinished, Value,
    is_immutable,
};

/// The models that can be trusted on this release of the JDK.
pub(crate) fn of(java_version: u32) -> &'static dyn Models {
    if java_version <= NEWEST_TESTED_JDK { &Jdk } else { &untested::UntestedJdk }
}

/// The models of the JDK's methods.
struct Jdk;

impl Models for Jdk {
    fn find(&self, method: &Method) -> Option<&'static Model> {
        find(method)
    }

    fn of_summaries(&self) -> Option<&'static Model> {
        Some(&Model { family: Family::Growth, classes: &[], methods: &[], run: collections::run })
    }

    fn knows_internals(&self) -> bool {
        true
    }

    fn field_input(&self, class: &Class, field: &Field) -> Result<Option<Input>, Refusal> {
        Ok(inputs::field_input(&class.name, field))
    }

    fn concatenation(
        &self,
        machine: &mut Access,
        index: u16,
        descriptor: &str,
        arguments: &[Value],
    ) -> Result<Option<Value>, Stop> {
        text::concatenation(machine, index, descriptor, arguments)
    }

    fn member_method(&self, machine: &mut Access, member: Ref) -> Result<Rc<Method>, Stop> {
        handles::member_method(machine, member)
    }

    fn is_sure_to_throw(&self, machine: &mut Access, method: &Method, index: u32) -> bool {
        if let Some(&known) = machine.learned().sure_throws.get(&(method.id, index)) {
            return known;
        }
        let is_sure = throwing::is_sure(machine, method, index) == Ok(true);
        machine.learned().sure_throws.insert((method.id, index), is_sure);
        is_sure
    }

    fn unfinished(&self, native: &Method) -> Option<Unfinished> {
        unfinished::of(native)
    }

    fn finish(&self, machine: &mut Access, native: Unfinished) -> Result<(), Stop> {
        unfinished::finish(machine, native)
    }
}

const DONE: Modelled = Ok(Outcome::Returned(Value::Any));
const DECLINED: Modelled = Ok(Outcome::Declined);

fn returned(value: impl Into<Value>) -> Modelled {
    Ok(Outcome::Returned(value.into()))
}

/// Whether a primitive or a box has a known value, or a string a known length.
fn is_known_text(machine: &mut Access, value: Value) -> Result<bool, Stop> {
    Ok(match value {
        Value::Object(object @ Ref::Fresh(_)) => match machine.read_named(object, "value")? {
            Value::Object(letters) => machine.length(letters)?.is_known(),
            number => number.is_known(),
        },
        _ => value.is_known(),
    })
}

/// Whether the object has this method from that class of the JDK's.
fn inherits(machine: &mut Access, object: Ref, owner: &str, name: &str, descriptor: &str) -> Result<bool, Stop> {
    let class = machine.class(object)?;
    Ok(machine.classes().find_method(&class, name, descriptor)?.class.is(owner))
}

fn nothing(_: &mut Access, _: &Call) -> Modelled {
    DONE
}

fn find(method: &Method) -> Option<&'static Model> {
    let class = &method.class;
    let models = if class.loader == Loader::Boot { table::MODELS } else { table::LIBRARY_MODELS };
    let matches = |pattern: &&str| {
        let (needs_native, start) = pattern.strip_prefix("native ").map_or((false, *pattern), |start| (true, start));
        let is_named = match start.strip_prefix(&*method.name) {
            Some(descriptor) if method.descriptor.starts_with(descriptor) => true,
            _ => method.name.starts_with(start),
        };
        is_named && (!needs_native || method.modifiers & access::NATIVE != 0)
    };
    models.iter().find(|model| model.classes.contains(&&*class.name) && model.methods.iter().any(matches))
}
