//! Printing through the JDK's own streams, which is assumed to return.
//!
//! A model here stands only for a call that is given good arguments. What a bad one throws depends on the chain of
//! streams and on the JDK, so the real code runs. Whatever the JDK would call on a printed object is run as well.

use hangproof_trace::question::FileName;
use hangproof_world::refuse;

use super::streams::Chain;
use super::{Call, DECLINED, DONE, Modelled, arrays, formats, inherits, returned, settings};
use crate::machine::{Access, Ref, Stop, Value};

const THROWABLE: &str = "java/lang/Throwable";
const CAUSE_LIMIT: usize = 16;

/// `write(int)`, `write(byte[], int, int)` and `flush()` of a `PrintStream`.
pub fn print_bytes(machine: &mut Access, call: &Call) -> Modelled {
    let Some(chain) = Chain::of(machine, call.arguments[0])? else { return DECLINED };
    if let [_, bytes, start, count] = *call.arguments {
        let Some(bytes) = machine.object(bytes)? else { return DECLINED };
        if !arrays::has_range(machine, bytes, start, count)? {
            return DECLINED;
        }
    }
    chain.write(machine)?;
    DONE
}

/// The private methods in which every `print` and `println` ends. They throw for null, which a `toString` may give.
pub fn print_text(machine: &mut Access, call: &Call) -> Modelled {
    if call.arguments.get(1).is_some_and(|text| text.object().is_none()) {
        return DECLINED;
    }
    let Some(chain) = Chain::for_text(machine, call.arguments[0])? else { return DECLINED };
    chain.write(machine)?;
    DONE
}

/// Besides its arguments and the stream, a `Formatter` calls only the providers of its locale.
pub fn format(machine: &mut Access, call: &Call) -> Modelled {
    let [stream, .., pattern, values] = *call.arguments else { return DECLINED };
    let Some(chain) = Chain::for_text(machine, stream)? else { return DECLINED };
    if !settings::has_stock_locales(machine)? {
        return DECLINED;
    }
    chain.write(machine)?;
    formats::run_arguments(machine, pattern, values)?;
    returned(stream)
}

/// The natives of `FileOutputStream`. Unlike a `PrintStream`, they throw once the file is closed.
pub fn write_file(machine: &mut Access, call: &Call) -> Modelled {
    let stream = machine.require_object(call.arguments[0])?;
    machine.require_writable(Some(stream))?;
    arrays::check_range(machine, call)?;
    let descriptor = machine.follow(stream, "fd")?;
    write_to(machine, descriptor)?;
    DONE
}

pub(super) fn write_to(machine: &mut Access, descriptor: Ref) -> Result<(), Stop> {
    let Value::Bits(number @ 0..) = machine.read_named(descriptor, "fd")? else {
        refuse!("it writes to a file that may be closed");
    };
    machine.note_written(FileName::Descriptor(number as i32));
    machine.write_to_device(number as i32)
}

pub fn print_stack_trace(machine: &mut Access, call: &Call) -> Modelled {
    let Some(chain) = Chain::for_text(machine, call.arguments[1])? else { return DECLINED };
    chain.write(machine)?;
    run_exception(machine, call.arguments[0])?;
    DONE
}

/// Runs what printing a stack trace calls on an exception and on its causes: `toString`, which may give null here, and
/// `getCause`. All else that it calls is private or final.
pub fn run_exception(machine: &mut Access, exception: Value) -> Result<(), Stop> {
    run_causes(machine, exception).map(drop)
}

/// The same for a library, which takes each exception apart, keeps it in a set, and may not expect a ring of causes.
pub fn run_logged_exception(machine: &mut Access, exception: Value) -> Result<(), Stop> {
    const LEFT_ALONE: [(&str, &str, &str); 4] = [
        (THROWABLE, "printStackTrace", "(Ljava/io/PrintWriter;)V"),
        (THROWABLE, "getStackTrace", "()[Ljava/lang/StackTraceElement;"),
        ("java/lang/Object", "hashCode", "()I"),
        ("java/lang/Object", "equals", "(Ljava/lang/Object;)Z"),
    ];
    let (exceptions, is_ring) = run_causes(machine, exception)?;
    if is_ring {
        refuse!("it logs an exception that is among its own causes");
    }
    for exception in exceptions {
        for (owner, name, descriptor) in LEFT_ALONE {
            if !inherits(machine, exception, owner, name, descriptor)? {
                refuse!("it logs a {}, which has its own {name}", machine.class(exception)?.java_name());
            }
        }
        for name in ["getMessage", "getLocalizedMessage"] {
            machine.call_pure(exception, name, "()Ljava/lang/String;")?;
        }
    }
    Ok(())
}

/// A library may take the last parameter of a message for its exception.
pub fn ends_in_exception(machine: &mut Access, parameters: &[Value]) -> Result<bool, Stop> {
    let last = parameters.last().map(|&last| machine.object(last)).transpose()?.flatten();
    Ok(last.map(|last| machine.class(last)).transpose()?.is_some_and(|class| class.extends(THROWABLE)))
}

pub fn run_last_if_exception(machine: &mut Access, parameters: &[Value]) -> Result<(), Stop> {
    match parameters.last() {
        Some(&last) if ends_in_exception(machine, parameters)? => run_logged_exception(machine, last),
        _ => Ok(()),
    }
}

/// Gives the exception and its causes, and whether they lead back to one of them.
fn run_causes(machine: &mut Access, exception: Value) -> Result<(Vec<Ref>, bool), Stop> {
    let (mut seen, mut next) = (Vec::new(), exception);
    while let Some(exception) = machine.object(next)?.filter(|exception| !seen.contains(exception)) {
        let suppressed = machine.read_named(exception, "suppressedExceptions")?;
        let has_suppressed = match machine.object(suppressed)? {
            Some(list) => !machine.class(list)?.is("java/util/Collections$EmptyList"),
            None => false,
        };
        if has_suppressed || seen.len() == CAUSE_LIMIT {
            refuse!("it prints a {} that has more to print than its causes", machine.class(exception)?.java_name());
        }
        formats::text_of(machine, exception)?;
        next = machine.call_pure(exception, "getCause", "()Ljava/lang/Throwable;")?;
        seen.push(exception);
    }
    Ok((seen, next != Value::Null))
}
