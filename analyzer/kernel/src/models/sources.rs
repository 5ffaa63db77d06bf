//! Files, streams and native memory. One native serves them all, so what it was seen to return speaks only of the
//! source that it was seen with. Each source that is kept at a value is noted, since the loop must not write to it.

use hangproof_bytecode::arithmetic::{Comparison, wrap};
use hangproof_bytecode::{Kind, access};
use hangproof_trace::fact::{Datum, FrameValues};
use hangproof_trace::question::{FileName, Question};
use hangproof_world::refuse;

use super::inputs::seen_results;
use super::{Call, Modelled, arrays, returned};
use crate::machine::{Access, Input, Ref, Stop, Value};

/// What `read` returns at the end of its input.
pub const END_OF_INPUT: i64 = -1;
/// What NIO's natives return if nothing has come yet.
const UNAVAILABLE: i64 = -2;
/// No mapping is finer than this.
const PAGE: u64 = 4096;

/// The natives of `UnixFileSystem` that ask about a path. They read the `File`'s field, and throw nothing.
pub fn file_state(machine: &mut Access, call: &Call) -> Modelled {
    let file = machine.require_object(call.arguments[1])?;
    // The kind of access is a constant, unless the caller was given it.
    let mode = call.arguments.get(2).map(|&mode| (Kind::Int, mode));
    let mode = mode.filter(|_| machine.callers_arguments().iter().any(|&(_, kind, _)| kind == Kind::Int));
    let source: Vec<_> = [(Kind::Reference, file.into())].into_iter().chain(mode).collect();
    let result = steady(&seen_with(machine, call, &source)?);
    let result = machine.input(Input::Files, result);
    if result.is_known() {
        let Some(path) = path_of(machine, file)? else { return returned(Value::Any) };
        machine.note_frozen(FileName::Path(path));
    }
    returned(result)
}

/// A read through `Unsafe` outside the heap. It throws an `InternalError`, at some later moment, if the address is in a
/// mapped file that has been cut short. An address that is in no buffer may be anywhere.
pub fn native_memory(machine: &mut Access, call: &Call, address: Value) -> Modelled {
    let seen = seen_with(machine, call, &[(Kind::Long, address)])?;
    let within = match machine.receiver_extending("java/nio/Buffer") {
        Some(buffer) => machine.peek_named(buffer, "address")?,
        None if seen.is_empty() => Value::Any,
        None => address,
    };
    let within = within.bits().map(|address| address as u64 / PAGE * PAGE);
    if !within.is_some_and(|page| machine.constant(Question::IsAllocated(page)) == Ok(Datum::Bits(1))) {
        machine.input(Input::Mapping, Value::Any);
        if (seen.is_empty() || machine.are_inputs_free()) && machine.fork()? {
            return Err(machine.leave_by("java/lang/InternalError"));
        }
    }
    let result = machine.input(Input::NativeMemory, within.map_or(Value::Any, |_| steady(&seen)));
    within.filter(|_| result.is_known()).into_iter().for_each(|it| machine.note_frozen(FileName::Mapping(it)));
    returned(result)
}

/// It throws only if the stream is closed, which counts as a change.
pub fn available(machine: &mut Access, call: &Call) -> Modelled {
    require_frozen(machine, call)?;
    let result = steady(&seen_reads(machine, call)?);
    let descriptor = descriptor_of(machine, call)?;
    returned(keep_frozen(machine, descriptor, result)?)
}

/// Only a read that gives nothing is followed. It leaves its buffer and the position alone.
pub fn read(machine: &mut Access, call: &Call) -> Modelled {
    require_frozen(machine, call)?;
    arrays::check_range(machine, call)?;
    if call.method.descriptor.starts_with("([BII)")
        && machine.test(Kind::Int, Comparison::Equal, call.arguments[3], Value::Bits(0))?
    {
        return returned(Value::Bits(0));
    }
    let result = steady(&machine.hold().reads(machine, call)?);
    let descriptor = descriptor_of(machine, call)?;
    let gives_nothing = match result {
        // The thread has run on since it was watched, and may have gone back in the file.
        Value::Bits(END_OF_INPUT) => is_at_position(call) || is_at_end(machine, descriptor) != Ok(false),
        _ => result == Value::Bits(UNAVAILABLE),
    };
    if !gives_nothing {
        refuse!("it reads from outside through {}, and input is still coming", call.method);
    }
    returned(keep_frozen(machine, descriptor, result)?)
}

/// What the real thread was seen to get from this stream, at this position.
pub fn seen_reads(machine: &mut Access, call: &Call) -> Result<Vec<i64>, Stop> {
    let position = call.arguments.last().filter(|_| is_at_position(call)).map(|&position| (Kind::Long, position));
    let source: Vec<_> = [(Kind::Reference, call.arguments[0])].into_iter().chain(position).collect();
    let results = seen_with(machine, call, &source)?;
    if results.is_empty() {
        refuse!("it uses {} on another source than the one that was seen", call.method);
    }
    Ok(results)
}

/// What a read would return, by the state of its descriptor: the end of input, or else some count.
pub fn next_read(machine: &mut Access, call: &Call) -> Result<i64, Stop> {
    // A read of no bytes never reports the end, and one at a position ignores the descriptor's own.
    let has_length = call.arguments.len() == 1 || call.arguments.last().is_some_and(|it| it.bits() > Some(0));
    if !has_length || is_at_position(call) {
        return Err(Stop::Unseen(machine.place()));
    }
    let descriptor = descriptor_of(machine, call)?;
    Ok(if is_at_end(machine, descriptor)? { END_OF_INPUT } else { 1 })
}

pub(super) fn is_at_end(machine: &mut Access, descriptor: Ref) -> Result<bool, Stop> {
    let number = number_of(machine, descriptor)?;
    Ok(machine.constant(Question::IsAtEnd(number))? == Datum::Bits(1))
}

pub(super) fn keep_frozen(machine: &mut Access, descriptor: Ref, result: Value) -> Result<Value, Stop> {
    // A trace of an earlier release may lack the descriptor. One that does not exist passes for any file.
    let number = number_of(machine, descriptor).unwrap_or(-1);
    machine.note_frozen(FileName::Descriptor(number));
    Ok(machine.input(Input::Stream, result))
}

/// A stream that is free to change may fill a buffer or throw, and nothing is proved across that.
fn require_frozen(machine: &mut Access, call: &Call) -> Result<(), Stop> {
    if machine.are_inputs_free() {
        refuse!("it reads from outside through {}", call.method);
    }
    Ok(())
}

fn is_at_position(call: &Call) -> bool {
    call.method.name.starts_with("pread")
}

fn descriptor_of(machine: &mut Access, call: &Call) -> Result<Ref, Stop> {
    let first = machine.require_object(call.arguments[0])?;
    if call.method.has(access::STATIC) {
        return Ok(first);
    }
    let descriptor = machine.peek_named(first, "fd")?;
    machine.require_object(descriptor)
}

/// Another thread may close it, which is a change of the input like any other.
fn number_of(machine: &mut Access, descriptor: Ref) -> Result<i32, Stop> {
    let number = machine.peek_named(descriptor, "fd")?;
    Ok(machine.require_bits(number)? as i32)
}

fn steady(results: &[i64]) -> Value {
    match results {
        [first, rest @ ..] if rest.iter().all(|result| result == first) => Value::Bits(*first),
        _ => Value::Any,
    }
}

/// The results of those watched calls that had the same source. The JVM shows only the caller's frame, so each part of
/// the source must be one of the caller's own arguments, as it is in the JDK's wrappers.
fn seen_with(machine: &mut Access, call: &Call, source: &[(Kind, Value)]) -> Result<Vec<i64>, Stop> {
    seen_results(machine, call)?;
    let mut arguments = machine.callers_arguments();
    arguments.retain(|&(_, kind, value)| source.contains(&(kind, value)));
    if !source.iter().all(|&part| arguments.iter().any(|&(_, kind, value)| part == (kind, value))) {
        return Ok(Vec::new());
    }
    let kind =
        if call.method.signature.result.is_some_and(|it| it.kind().slots() == 2) { Kind::Long } else { Kind::Int };
    let mut results = Vec::new();
    for frame in machine.seen_returns() {
        if let Some(&Datum::Bits(result)) = frame.operands.last()
            && arguments.iter().all(|&argument| had_argument(machine, &frame, argument))
        {
            results.push(wrap(kind, result));
        }
    }
    Ok(results)
}

fn had_argument(machine: &mut Access, frame: &FrameValues, (slot, kind, value): (usize, Kind, Value)) -> bool {
    // The JVM shows a `long` in the second of its slots.
    match (frame.locals.get(slot + kind.slots() - 1), value) {
        (Some(&Datum::Bits(seen)), Value::Bits(bits)) => wrap(kind, seen) == bits,
        (Some(&Datum::Object(seen)), Value::Object(object)) if object == Ref::Real(seen) => true,
        // A loop may make a new `File` for the same path in each iteration.
        (Some(&Datum::Object(seen)), Value::Object(object)) => {
            matches!(path_of(machine, object), Ok(path @ Some(_)) if path_of(machine, Ref::Real(seen)).as_ref() == Ok(&path))
        }
        _ => false,
    }
}

/// None for any object but a `File` whose path is known.
fn path_of(machine: &mut Access, file: Ref) -> Result<Option<String>, Stop> {
    if !machine.class(file)?.extends("java/io/File") {
        return Ok(None);
    }
    let Value::Object(path) = machine.peek_named(file, "path")? else { return Ok(None) };
    machine.text(path)
}
