//! What changes from outside the Java program. Frozen, an input keeps the value that the real thread was seen to get.

use hangproof_bytecode::arithmetic::Comparison;
use hangproof_bytecode::{Kind, access};
use hangproof_trace::question::Question;

use super::{Call, Modelled, returned};
use crate::machine::{Access, Input, Ref, Stop, Value};
use hangproof_world::refuse;
use hangproof_world::{Field, wrong_answer};

const TYPICAL_HASH: Value = Value::Bits(0x2f0e_140b);

/// The fields of a boot class that the JVM's own threads change.
pub fn field_input(class: &str, field: &Field) -> Option<Input> {
    let (is_static, is_final) = (field.modifiers & access::STATIC != 0, field.modifiers & access::FINAL != 0);
    let is_changed_by_cleaners = match class {
        "java/lang/Thread" | "java/lang/Thread$FieldHolder" => {
            return matches!(&*field.name, "eetop" | "threadStatus").then_some(Input::Liveness);
        }
        "java/io/PrintWriter" | "java/io/PrintStream" => return (field.name == "trouble").then_some(Input::Device),
        "java/nio/Bits" => field.descriptor.contains("Atomic"),
        "jdk/internal/misc/VM" | "sun/misc/VM" => field.name.ends_with("inalRefCount"),
        "java/util/zip/ZipFile$Source" => field.name == "files",
        "jdk/internal/loader/NativeLibraries" | "java/lang/ClassLoader" => field.name == "loadedLibraryNames",
        "sun/misc/Cleaner" => !is_final,
        _ if class.starts_with("sun/nio/ch/") && class.ends_with("Unmapper") => is_static && !is_final,
        _ => (class.starts_with("java/lang/ref/") || class.starts_with("jdk/internal/ref/")) && !is_final,
    };
    is_changed_by_cleaners.then_some(Input::Collector)
}

pub fn seen_results(machine: &mut Access, call: &Call) -> Result<Vec<i64>, Stop> {
    let place = machine.place();
    let results = machine.seen_results(call.method.signature.result.ok_or_else(wrong_answer)?);
    if results.is_empty() { Err(Stop::Unseen(place)) } else { Ok(results) }
}

pub fn clock(machine: &mut Access, call: &Call) -> Modelled {
    let latest = machine.hold().clock(machine, call)?;
    returned(machine.input(Input::Clock, latest))
}

/// What a clock would give if it were asked now.
pub fn present_time(machine: &mut Access, call: &Call) -> Result<Value, Stop> {
    const FARTHEST_SECONDS: i64 = 1 << 32;
    let ask = |machine: &mut Access, method| machine.constant(Question::Evaluate { method, arguments: Vec::new() });
    let &[offset] = call.arguments else { return Ok(ask(machine, call.method.id)?.into()) };
    // That is `getNanoTimeAdjustment`, which counts from these seconds, and gives -1 if they are too far off.
    let system = machine.classes().boot_class("java/lang/System")?;
    let method = machine.classes().find_method(&system, "currentTimeMillis", "()J")?;
    let (Some(millis), Some(offset)) = (Value::from(ask(machine, method.id)?).bits(), offset.bits()) else {
        return Ok(Value::Any);
    };
    let seconds = (millis / 1000).saturating_sub(offset);
    let is_near = (1 - FARTHEST_SECONDS..FARTHEST_SECONDS).contains(&seconds);
    Ok(Value::Bits(if is_near { (seconds * 1000 + millis % 1000) * 1_000_000 } else { -1 }))
}

/// Where `isAlive` is native, the JVM tests the same field that later JDKs test in Java.
pub fn liveness(machine: &mut Access, call: &Call) -> Modelled {
    let thread = machine.require_object(call.arguments[0])?;
    let native = machine.read_named(thread, "eetop")?;
    returned(machine.test(Kind::Long, Comparison::NotEqual, native, Value::Bits(0))?)
}

/// No hash of a new object has been seen, since each has its own. So a proof may keep it frozen only if the loop polls it.
pub fn identity_hash(machine: &mut Access, call: &Call) -> Modelled {
    match call.arguments[0] {
        Value::Null => returned(Value::Bits(0)),
        Value::Object(Ref::Real(id)) if machine.is_stand_in(id) => returned(Value::Any),
        Value::Object(Ref::Real(id)) => returned(machine.constant(Question::IdentityHash(id))?),
        // It may be an old object, whose hash the loop is looking for.
        Value::Object(object) if machine.is_anonymous(object) => returned(Value::Any),
        Value::Object(Ref::Fresh(_)) => returned(machine.input(Input::IdentityHash, TYPICAL_HASH)),
        _ => returned(Value::Any),
    }
}

/// The time stamp that `get` also keeps matters only to the collector.
pub fn soft_referent(machine: &mut Access, call: &Call) -> Modelled {
    let reference = machine.require_object(call.arguments[0])?;
    returned(machine.read_named(reference, "referent")?)
}

/// Only an empty queue is followed.
pub fn poll_queue(machine: &mut Access, call: &Call) -> Modelled {
    let queue = machine.require_object(call.arguments[0])?;
    let field = machine.named_field(queue, "head")?;
    let is_empty = machine.peek(queue, field.slot)? == Value::Null;
    if !is_empty || machine.are_inputs_free() {
        refuse!("it polls a queue of references, which the collector fills");
    }
    returned(machine.input(Input::Collector, Value::Null))
}
