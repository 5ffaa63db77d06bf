//! The natives in which a thread may be suspended. Its arguments are gone, and it may be at the start of the native or
//! at its end, so each is finished in a way that covers both. Its result may be anything.

use hangproof_bytecode::step::Domain;
use hangproof_trace::fact::Loader;

use super::{END_OF_INPUT, Input, objects, threads};
use crate::machine::{Assumption, Freedom, Machine, Stop, Value};
use crate::refusal::refuse;
use crate::world::Method;

#[derive(Clone, Copy, PartialEq)]
pub enum Unfinished {
    Sleep,
    Pause,
    Write,
    /// It is taken to find the end of its input. That counts only if the next read from the same place would too.
    Read,
    StackTrace,
    /// It only has a result.
    Query,
}

impl Unfinished {
    pub fn of(native: &Method) -> Option<Unfinished> {
        Some(match (&*native.class.name, &*native.name) {
            _ if native.class.loader != Loader::Boot => return None,
            ("java/lang/Thread", "sleep" | "sleep0" | "sleepNanos0") | ("java/lang/Object", "wait" | "wait0") => {
                Unfinished::Sleep
            }
            ("java/lang/Thread", "yield" | "yield0") | ("jdk/internal/misc/Unsafe", "park") => Unfinished::Pause,
            ("java/io/FileOutputStream", "write" | "writeBytes") => Unfinished::Write,
            ("java/io/FileInputStream" | "java/io/RandomAccessFile", "read0" | "readBytes" | "readBytes0") => {
                Unfinished::Read
            }
            ("java/lang/Throwable", "fillInStackTrace") => Unfinished::StackTrace,
            ("java/lang/Object", "hashCode")
            | ("java/lang/System", "identityHashCode" | "nanoTime" | "currentTimeMillis") => Unfinished::Query,
            _ => return None,
        })
    }

    /// The newest frame is the native's caller.
    pub fn finish(self, machine: &mut Machine) -> Result<(), Stop> {
        match self {
            Unfinished::Sleep => threads::interruptible_pause(machine, Value::Bits(0)).map(drop)?,
            Unfinished::Pause => machine.notes.pauses = true,
            Unfinished::Write => drop(machine.notes.assumptions.insert(Assumption::Output)),
            // The native is private, and its one caller passes its own receiver.
            Unfinished::StackTrace => match machine.slots().first().and_then(|receiver| receiver.object()) {
                Some(exception) => objects::forget_stack_trace(machine, exception)?,
                None => refuse!("the exception that it is making could not be read"),
            },
            Unfinished::Read if machine.rules.freedom == Freedom::All => refuse!("it reads from outside"),
            Unfinished::Read => {
                let result = machine.input(Input::Stream, Value::Bits(END_OF_INPUT));
                machine.operands().last_mut().into_iter().for_each(|slot| *slot = result);
            }
            Unfinished::Query => {}
        }
        Ok(())
    }
}
