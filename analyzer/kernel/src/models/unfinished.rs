//! The natives in which a thread may be suspended. Its arguments are gone, and it may be at the start of the native or
//! at its end, so each is finished in a way that covers both. Its result may be anything. One that can throw must show
//! that it is past that: no exception is pending yet while the JVM makes one.

use hangproof_trace::fact::Loader;

use super::{END_OF_INPUT, objects, output, sources, threads};
use crate::machine::{Access, Ref, Stop, Unfinished, Value};
use hangproof_world::Method;
use hangproof_world::refuse;

pub fn of(native: &Method) -> Option<Unfinished> {
    Some(match (&*native.class.name, &*native.name) {
        _ if native.class.loader != Loader::Boot => return None,
        ("java/lang/Thread", "sleep" | "sleep0" | "sleepNanos0") | ("java/lang/Object", "wait" | "wait0") => {
            Unfinished::Sleep
        }
        ("java/lang/Thread", "yield" | "yield0") | ("jdk/internal/misc/Unsafe", "park") => Unfinished::Pause,
        ("java/io/FileOutputStream", "write" | "writeBytes") => Unfinished::Write(None),
        ("java/io/FileInputStream" | "java/io/RandomAccessFile", "read0" | "readBytes" | "readBytes0") => {
            Unfinished::Read(None)
        }
        ("java/lang/Throwable", "fillInStackTrace") => Unfinished::StackTrace,
        ("java/lang/Object", "hashCode")
        | ("java/lang/System", "identityHashCode" | "nanoTime" | "currentTimeMillis") => Unfinished::Query,
        _ => return None,
    })
}

pub fn finish(machine: &mut Access, native: Unfinished) -> Result<(), Stop> {
    match native {
        Unfinished::Sleep => threads::interruptible_pause(machine, Value::Bits(0)).map(drop)?,
        Unfinished::Pause => machine.note_pause(),
        Unfinished::Write(Some(descriptor)) => output::write_to(machine, Ref::Real(descriptor))?,
        Unfinished::Write(None) => refuse!("it is in a write that may be about to throw"),
        // The native is private, and its one caller passes its own receiver.
        Unfinished::StackTrace => match machine.callers_receiver() {
            Some(exception) => objects::forget_stack_trace(machine, exception)?,
            None => refuse!("the exception that it is making could not be read"),
        },
        Unfinished::Read(_) if machine.are_inputs_free() => refuse!("it reads from outside"),
        Unfinished::Read(descriptor) => {
            let descriptor = match descriptor.map(Ref::Real) {
                Some(descriptor) if sources::is_at_end(machine, descriptor)? => descriptor,
                _ => refuse!("it is in a read from outside, whose result is not known"),
            };
            let result = sources::keep_frozen(machine, descriptor, Value::Bits(END_OF_INPUT))?;
            machine.set_result(result);
        }
        Unfinished::Query => {}
    }
    Ok(())
}
