//! Printing through the JDK's own streams, which is assumed to return. The state of such a stream is not tracked, but
//! whatever the JDK would call on the printed objects is run.

use super::{Call, DECLINED, DONE, Modelled, arrays, formats, is_immutable, returned};
use crate::machine::{Access, Assumption, Ref, Stop, Value};
use hangproof_world::Location;
use hangproof_world::refuse;

const WRAPPERS: [&str; 3] =
    ["java/io/PrintStream", "java/io/BufferedOutputStream", "java/util/logging/FileHandler$MeteredStream"];
/// The last is `OutputStream.nullOutputStream()`.
const SINKS: [&str; 3] = ["java/io/FileOutputStream", "java/lang/System$Out", "java/io/OutputStream$1"];
const CHAIN_LIMIT: usize = 16;
const TO_STRING: &str = "()Ljava/lang/String;";

/// Whether all that is written to the stream leaves the JVM through the JDK's code alone. If so, its buffers are
/// blurred. Only closing changes where one of these streams leads, and a closed one prints nothing.
pub fn lets_out(machine: &mut Access, stream: Value) -> Result<bool, Stop> {
    let (mut chain, mut next) = (Vec::new(), stream);
    while let (Value::Object(stream @ Ref::Real(_)), true) = (next, chain.len() < CHAIN_LIMIT) {
        let class = machine.class(stream)?;
        if SINKS.iter().any(|sink| class.is(sink)) {
            for wrapper in chain {
                machine.blur(wrapper)?;
            }
            machine.assume(Assumption::Output);
            return Ok(true);
        }
        if !WRAPPERS.iter().any(|wrapper| class.is(wrapper)) {
            break;
        }
        let field = machine.named_field(stream, "out")?;
        next = machine.peek(stream, field.slot)?;
        if let Ref::Real(id) = stream
            && next != machine.at_hold(Location::of(id, field.slot))?
        {
            break;
        }
        chain.push(stream);
    }
    Ok(false)
}

pub fn print(machine: &mut Access, call: &Call) -> Modelled {
    if !lets_out(machine, call.arguments[0])? {
        return DECLINED;
    }
    arrays::check_range(machine, call)?;
    DONE
}

pub fn format(machine: &mut Access, call: &Call) -> Modelled {
    let [stream, .., pattern, values] = *call.arguments else { return DECLINED };
    if !lets_out(machine, stream)? {
        return DECLINED;
    }
    formats::require_fitting(machine, pattern, values)?;
    probe_arguments(machine, values)?;
    returned(stream)
}

/// Unlike a `PrintStream`, this throws once the file is closed.
pub fn write_file(machine: &mut Access, call: &Call) -> Modelled {
    let stream = machine.require_object(call.arguments[0])?;
    machine.require_writable(Some(stream))?;
    arrays::check_range(machine, call)?;
    let descriptor = machine.follow(stream, "fd")?;
    write_to(machine, descriptor)?;
    DONE
}

pub(super) fn write_to(machine: &mut Access, descriptor: Ref) -> Result<(), Stop> {
    match machine.read_named(descriptor, "fd")? {
        Value::Bits(number @ 0..) => machine.write_to_device(number as i32),
        _ => refuse!("it writes to a file that may be closed"),
    }
}

pub fn print_stack_trace(machine: &mut Access, call: &Call) -> Modelled {
    if !lets_out(machine, call.arguments[1])? {
        return DECLINED;
    }
    probe_exception(machine, call.arguments[0])?;
    DONE
}

/// Runs what formatting may call on each element of an array, which may be null.
pub fn probe_arguments(machine: &mut Access, values: Value) -> Result<(), Stop> {
    let Some(values) = machine.object(values)? else { return Ok(()) };
    for value in machine.elements(values)? {
        let Some(object) = machine.object(value)? else { continue };
        let class = machine.class(object)?;
        if is_immutable(&class) {
            continue;
        }
        // A formatter asks these for more than their text.
        let interfaces = machine.classes().all_interfaces(&class)?;
        let is_special =
            ["java/lang/Number", "java/util/Date", "java/util/Calendar"].iter().any(|name| class.extends(name))
                || interfaces
                    .iter()
                    .any(|it| it.is("java/util/Formattable") || it.is("java/time/temporal/TemporalAccessor"));
        if is_special {
            refuse!("it formats a {}", class.java_name());
        }
        machine.call_pure(object, "toString", TO_STRING)?;
        machine.call_pure(object, "hashCode", "()I")?;
    }
    Ok(())
}

/// Runs what printing a stack trace calls on an exception and on its causes.
pub fn probe_exception(machine: &mut Access, exception: Value) -> Result<(), Stop> {
    let (mut seen, mut next) = (Vec::new(), exception);
    while let Some(exception) = machine.object(next)?.filter(|exception| !seen.contains(exception)) {
        let class = machine.class(exception)?;
        let printer = machine.classes().find_method(&class, "printStackTrace", "(Ljava/io/PrintWriter;)V")?;
        let suppressed = machine.read_named(exception, "suppressedExceptions")?;
        let has_suppressed = match machine.object(suppressed)? {
            Some(list) => !machine.class(list)?.is("java/util/Collections$EmptyList"),
            None => false,
        };
        if has_suppressed || seen.len() == CHAIN_LIMIT || !printer.class.is("java/lang/Throwable") {
            refuse!("it prints a {} that has more to print than its causes", class.java_name());
        }
        machine.call_pure(exception, "toString", TO_STRING)?;
        next = machine.call_pure(exception, "getCause", "()Ljava/lang/Throwable;")?;
        seen.push(exception);
    }
    Ok(())
}
