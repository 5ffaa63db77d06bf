//! What changes from outside the Java program. Frozen, an input keeps the value that the real thread was seen to get.

use hangproof_bytecode::arithmetic::Comparison;
use hangproof_bytecode::{Kind, access};
use hangproof_trace::fact::Datum;
use hangproof_trace::question::Question;

use super::{Call, Modelled, arrays, returned};
use crate::machine::{Access, Input, Ref, Stop, Value};
use hangproof_world::refuse;
use hangproof_world::{Field, wrong_answer};

/// What `read` returns at the end of its input.
pub const END_OF_INPUT: i64 = -1;
/// What NIO's natives return if nothing has come yet.
const UNAVAILABLE: i64 = -2;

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

/// An input that gave one value whenever it was seen.
pub fn steady(machine: &mut Access, call: &Call, input: Input) -> Modelled {
    let results = seen_results(machine, call)?;
    let is_steady = results.iter().all(|&result| result == results[0]);
    returned(machine.input(input, if is_steady { Value::Bits(results[0]) } else { Value::Any }))
}

pub fn clock(machine: &mut Access, call: &Call) -> Modelled {
    let latest = machine.hold().clock(machine, call)?;
    returned(machine.input(Input::Clock, latest))
}

pub fn liveness(machine: &mut Access, call: &Call) -> Modelled {
    require_one_source(machine, call)?;
    steady(machine, call, Input::Liveness)
}

pub fn file_state(machine: &mut Access, call: &Call) -> Modelled {
    steady(machine, call, Input::Files)
}

/// A stream that is free to change may fill a buffer or throw, and nothing is proved across that.
fn require_frozen(machine: &mut Access, call: &Call) -> Result<(), Stop> {
    if machine.are_inputs_free() {
        refuse!("it reads from outside through {}", call.method);
    }
    require_one_source(machine, call)
}

/// One call serves every stream or thread, but what it was seen to return speaks of one of them, at one position.
fn require_one_source(machine: &mut Access, call: &Call) -> Result<(), Stop> {
    let position = call.arguments.last().filter(|_| call.method.name.starts_with("pread"));
    let source = call.arguments[0].real().zip(position.map_or(Some(0), |position| position.bits()));
    let place = machine.place();
    if source.is_none_or(|source| *machine.learned().sources.entry(place).or_insert(source) != source) {
        refuse!("it uses {} on more than one source", call.method);
    }
    Ok(())
}

pub fn available(machine: &mut Access, call: &Call) -> Modelled {
    require_frozen(machine, call)?;
    steady(machine, call, Input::Stream)
}

pub fn read(machine: &mut Access, call: &Call) -> Modelled {
    require_frozen(machine, call)?;
    arrays::check_range(machine, call)?;
    if call.method.descriptor.starts_with("([BII)")
        && machine.test(Kind::Int, Comparison::Equal, call.arguments[3], Value::Bits(0))?
    {
        return returned(Value::Bits(0));
    }
    let results = machine.hold().reads(machine, call)?;
    if results.iter().any(|&result| result != results[0] || !matches!(result, END_OF_INPUT | UNAVAILABLE)) {
        refuse!("it reads from outside through {}, and input is still coming", call.method);
    }
    returned(machine.input(Input::Stream, Value::Bits(results[0])))
}

/// What a read would return, by the state of its descriptor: the end of input, or else some count.
pub fn next_read(machine: &mut Access, call: &Call) -> Result<i64, Stop> {
    // A read of no bytes never reports the end, and one at a position ignores the descriptor's own.
    let has_length = call.arguments.len() == 1 || call.arguments.last().is_some_and(|it| it.bits() > Some(0));
    if !has_length || call.method.name.starts_with("pread") {
        return Err(Stop::Unseen(machine.place()));
    }
    let mut descriptor = machine.require_object(call.arguments[0])?;
    if !call.method.has(access::STATIC) {
        descriptor = machine.follow(descriptor, "fd")?;
    }
    Ok(if is_at_end(machine, descriptor)? { END_OF_INPUT } else { 1 })
}

pub(super) fn is_at_end(machine: &mut Access, descriptor: Ref) -> Result<bool, Stop> {
    let number = machine.read_named(descriptor, "fd")?;
    let question = Question::IsAtEnd(machine.require_bits(number)? as i32);
    Ok(machine.constant(question)? == Datum::Bits(1))
}

pub fn identity_hash(machine: &mut Access, call: &Call) -> Modelled {
    match call.arguments[0] {
        Value::Null => returned(Value::Bits(0)),
        Value::Object(Ref::Real(id)) if machine.is_stand_in(id) => returned(Value::Any),
        Value::Object(Ref::Real(id)) => returned(machine.constant(Question::IdentityHash(id))?),
        Value::Object(Ref::Fresh(_)) => returned(machine.input(Input::IdentityHash, Value::Bits(1))),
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
