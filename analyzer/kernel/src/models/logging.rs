//! `java.util.logging`, where every handler, formatter and stream is the JDK's own. With any other, the real code runs.

use super::output::{lets_out, probe_arguments, probe_exception};
use super::{Call, DECLINED, DONE, Modelled};
use crate::machine::{Access, Assumption, Ref, Stop, Value};

const LOGGERS: [&str; 2] = ["java/util/logging/Logger", "java/util/logging/LogManager$RootLogger"];
const HANDLERS: [&str; 3] =
    ["java/util/logging/StreamHandler", "java/util/logging/ConsoleHandler", "java/util/logging/FileHandler"];
const FORMATTERS: [&str; 2] = ["java/util/logging/SimpleFormatter", "java/util/logging/XMLFormatter"];
const PARENT_LIMIT: usize = 64;

/// The constructor reads the clock and a global sequence number, and both are left unknown.
pub fn new_record(machine: &mut Access, call: &Call) -> Modelled {
    let record = machine.require_object(call.arguments[0])?;
    machine.not_null(call.arguments[1])?;
    let given = [("level", call.arguments[1]), ("message", call.arguments[2]), ("needToInferCaller", true.into())];
    let unknown = ["instant", "millis", "sequenceNumber", "threadID", "longThreadID"].map(|name| (name, Value::Any));
    let class = machine.classes().boot_class("java/util/logging/LogRecord")?;
    // Which of them a record has depends on the JDK.
    let unknown = unknown.into_iter().filter(|(name, _)| class.slot(name).is_some());
    for (name, value) in given.into_iter().chain(unknown) {
        machine.write_named(record, name, value)?;
    }
    DONE
}

pub fn publish(machine: &mut Access, call: &Call) -> Modelled {
    let (logger, record) = (machine.require_object(call.arguments[0])?, machine.require_object(call.arguments[1])?);
    let level = machine.follow(record, "level")?;
    if !is_one_of(machine, level, &["java/util/logging/Level"])? || !is_plain(machine, logger)? {
        return DECLINED;
    }
    let (thrown, parameters) = (machine.read_named(record, "thrown")?, machine.read_named(record, "parameters")?);
    probe_exception(machine, thrown)?;
    probe_arguments(machine, parameters)?;
    machine.assume(Assumption::Output);
    DONE
}

fn is_one_of(machine: &mut Access, object: Ref, names: &[&str]) -> Result<bool, Stop> {
    let class = machine.class(object)?;
    Ok(names.iter().any(|name| class.is(name)))
}

/// Follows the way that a record takes, from the logger up through its parents.
fn is_plain(machine: &mut Access, mut logger: Ref) -> Result<bool, Stop> {
    let mut is_passed_on = true;
    for _ in 0..PARENT_LIMIT {
        let (config, bundle) = (machine.follow(logger, "config")?, machine.follow(logger, "loggerBundle")?);
        if !is_one_of(machine, logger, &LOGGERS)?
            || machine.read_named(config, "filter")? != Value::Null
            || machine.read_named(bundle, "resourceBundleName")? != Value::Null
        {
            return Ok(false);
        }
        let handlers = machine.follow(config, "handlers").and_then(|list| machine.follow(list, "array"))?;
        for handler in machine.elements(handlers)?.into_iter().filter(|_| is_passed_on) {
            let handler = machine.require_object(handler)?;
            if !is_plain_handler(machine, handler)? {
                return Ok(false);
            }
        }
        is_passed_on &= machine.read_named(config, "useParentHandlers")? != Value::Bits(0);
        let parent = machine.read_named(logger, "parent")?;
        match machine.object(parent)? {
            Some(parent) => logger = parent,
            None => return Ok(true),
        }
    }
    Ok(false)
}

fn is_plain_handler(machine: &mut Access, handler: Ref) -> Result<bool, Stop> {
    if !is_one_of(machine, handler, &HANDLERS)? || machine.read_named(handler, "filter")? != Value::Null {
        return Ok(false);
    }
    let (formatter, errors) = (machine.follow(handler, "formatter")?, machine.follow(handler, "errorManager")?);
    let stream = machine.read_named(handler, "output")?;
    Ok(is_one_of(machine, formatter, &FORMATTERS)?
        && is_one_of(machine, errors, &["java/util/logging/ErrorManager"])?
        && lets_out(machine, stream)?)
}
