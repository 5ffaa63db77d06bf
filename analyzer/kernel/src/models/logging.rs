//! `java.util.logging`, where every handler, formatter and stream is the JDK's own. With any other, the real code runs.
//!
//! A handler catches what its formatter or its stream throws, and tells its `ErrorManager`, which prints to whatever
//! `System.err` is. So the model stands only for a record that cannot fail in that way. A `SimpleFormatter` has tried
//! its format when it was made, and `formatMessage` itself catches what a bad pattern throws.
//!
//! Nothing reads back what the model leaves stale. The record is the logger's own, and is dropped. A handler's writer
//! only holds bytes on their way out.

use hangproof_trace::question::FileName;
use hangproof_world::refuse;

use super::streams::{Chain, has_stock_encoder};
use super::{Call, DECLINED, DONE, Modelled, formats, inherits, is_immutable, output, settings, threads};
use crate::machine::{Access, Ref, Stop, Value};

const ROOT_LOGGER: &str = "java/util/logging/LogManager$RootLogger";
const FILE_HANDLER: &str = "java/util/logging/FileHandler";
const XML_FORMATTER: &str = "java/util/logging/XMLFormatter";
const HANDLERS: [&str; 3] = ["java/util/logging/StreamHandler", "java/util/logging/ConsoleHandler", FILE_HANDLER];
const LEVEL_BUNDLE: &str = "sun.util.logging.resources.logging";
/// `LogManager.STATE_INITIALIZED`. In any other state, asking the root for its handlers may make them.
const HAS_GLOBAL_HANDLERS: Value = Value::Bits(0);
const PARENT_LIMIT: usize = 64;

/// The constructor reads the clock and a global sequence number, and both are left unknown. Until JDK 18 it also calls
/// `Thread.getId`, which can be overridden.
pub fn new_record(machine: &mut Access, call: &Call) -> Modelled {
    if call.arguments[1].object().is_none() || !threads::has_stock_id(machine)? {
        return DECLINED;
    }
    let record = machine.require_object(call.arguments[0])?;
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

/// The private `Logger.doLog`.
pub fn publish(machine: &mut Access, call: &Call) -> Modelled {
    let (logger, record) = (machine.require_object(call.arguments[0])?, machine.require_object(call.arguments[1])?);
    let level = machine.follow(record, "level")?;
    let Some(handlers) = handlers_taking(machine, logger, level)? else { return DECLINED };
    if handlers.is_empty() {
        return DONE;
    }
    if !is_stock_level(machine, level)?
        || settings::may_have_security_manager(machine)?
        || !settings::has_stock_locales(machine)?
    {
        return DECLINED;
    }
    let mut chains = Vec::new();
    for &handler in &handlers {
        let Some(chain) = chain_of(machine, handler, record)? else { return DECLINED };
        chains.push(chain);
    }
    for (handler, chain) in handlers.into_iter().zip(chains) {
        chain.write(machine)?;
        rotate(machine, handler)?;
    }
    run_parameters(machine, record)?;
    run_thrown(machine, record)?;
    DONE
}

fn is_one_of(machine: &mut Access, object: Ref, names: &[&str]) -> Result<bool, Stop> {
    let class = machine.class(object)?;
    Ok(names.iter().any(|name| class.is(name)))
}

/// A level looks its name up in its bundle, which may be a class of the application's.
fn is_stock_level(machine: &mut Access, level: Ref) -> Result<bool, Stop> {
    let bundle = machine.read_named(level, "resourceBundleName")?;
    let has_stock_bundle = match machine.object(bundle)? {
        Some(bundle) => machine.text(bundle)?.as_deref() == Some(LEVEL_BUNDLE),
        None => true,
    };
    Ok(has_stock_bundle && is_one_of(machine, level, &["java/util/logging/Level"])?)
}

/// Follows the way that a record takes, from the logger up through its parents. None if anything on it is not stock.
fn handlers_taking(machine: &mut Access, mut logger: Ref, level: Ref) -> Result<Option<Vec<Ref>>, Stop> {
    let (mut takers, mut is_passed_on) = (Vec::new(), true);
    for _ in 0..PARENT_LIMIT {
        let (config, bundle) = (machine.follow(logger, "config")?, machine.follow(logger, "loggerBundle")?);
        if !is_one_of(machine, logger, &["java/util/logging/Logger", ROOT_LOGGER])?
            || machine.read_named(config, "filter")? != Value::Null
            || machine.read_named(bundle, "resourceBundleName")? != Value::Null
        {
            return Ok(None);
        }
        if is_passed_on && is_one_of(machine, logger, &[ROOT_LOGGER])? {
            let manager = machine.follow(logger, "manager")?;
            if machine.read_named(manager, "globalHandlersState")? != HAS_GLOBAL_HANDLERS {
                return Ok(None);
            }
        }
        let handlers = machine.follow(config, "handlers").and_then(|list| machine.follow(list, "array"))?;
        for handler in machine.elements(handlers)?.into_iter().filter(|_| is_passed_on) {
            let handler = machine.require_object(handler)?;
            if !is_one_of(machine, handler, &HANDLERS)? || machine.read_named(handler, "filter")? != Value::Null {
                return Ok(None);
            }
            takers.extend(takes(machine, handler, level)?.then_some(handler));
        }
        is_passed_on &= machine.read_named(config, "useParentHandlers")? != Value::Bits(0);
        let parent = machine.read_named(logger, "parent")?;
        match machine.object(parent)? {
            Some(parent) => logger = parent,
            None => return Ok(Some(takers)),
        }
    }
    Ok(None)
}

/// False only if the handler drops a record of this level unread.
fn takes(machine: &mut Access, handler: Ref, level: Ref) -> Result<bool, Stop> {
    let least = machine.follow(handler, "logLevel")?;
    Ok(match (machine.read_named(level, "value")?, machine.read_named(least, "value")?) {
        (Value::Bits(level), Value::Bits(least)) => level >= least && least != i32::MAX.into(),
        _ => true,
    })
}

/// Where the handler writes the record, if that runs only the JDK's code and cannot fail but in the device.
fn chain_of(machine: &mut Access, handler: Ref, record: Ref) -> Result<Option<Chain>, Stop> {
    let (errors, stream) = (machine.follow(handler, "errorManager")?, machine.read_named(handler, "output")?);
    let Some(chain) = Chain::of(machine, stream)? else { return Ok(None) };
    let (formatter, writer) = (machine.follow(handler, "formatter")?, machine.follow(handler, "writer")?);
    let is_stock = is_one_of(machine, errors, &["java/util/logging/ErrorManager"])?
        && chain.is_open(machine)?
        && has_stock_encoder(machine, writer)?
        && has_stock_encoding(machine, handler, writer)?
        && can_format(machine, formatter, record)?;
    Ok(is_stock.then_some(chain))
}

/// A handler looks its encoding up anew for a header or a new file, and an unknown name goes to the charset providers.
fn has_stock_encoding(machine: &mut Access, handler: Ref, writer: Ref) -> Result<bool, Stop> {
    let encoding = machine.read_named(handler, "encoding")?;
    let Some(encoding) = machine.object(encoding)? else { return Ok(true) };
    let charset = machine.follow(writer, "se").and_then(|encoder| machine.follow(encoder, "cs"))?;
    let name = machine.follow(charset, "name")?;
    let plain = |name: Option<String>| name.map(|name| name.replace(['-', '_'], "").to_uppercase());
    let (given, own) = (plain(machine.text(encoding)?), plain(machine.text(name)?));
    Ok(given.is_some() && given == own)
}

fn can_format(machine: &mut Access, formatter: Ref, record: Ref) -> Result<bool, Stop> {
    if !is_one_of(machine, formatter, &[XML_FORMATTER])? {
        let is_simple = is_one_of(machine, formatter, &["java/util/logging/SimpleFormatter"])?;
        return Ok(is_simple && settings::has_stock_time_zone(machine)?);
    }
    // It searches the message if there are parameters. Those may be put as dates, and so may the record's own time.
    let has_parameters = machine.read_named(record, "parameters")? != Value::Null;
    if has_parameters && machine.read_named(record, "message")?.object().is_none() {
        return Ok(false);
    }
    let uses_zone = machine.read_named(formatter, "useInstant")? != Value::Bits(1)
        || (has_parameters && may_mention(machine, record, &["date", "time"])?);
    Ok(!uses_zone || settings::has_stock_time_zone(machine)?)
}

/// Whether the record's message may name one of these types of `MessageFormat`.
fn may_mention(machine: &mut Access, record: Ref, types: &[&str]) -> Result<bool, Stop> {
    let Value::Object(message) = machine.read_named(record, "message")? else { return Ok(true) };
    // Quotes may split a word, and a choice may hold another pattern.
    let message = machine.text(message)?.map(|it| it.replace('\'', "").to_uppercase().to_lowercase());
    Ok(message.is_none_or(|it| it.contains(',') && types.iter().any(|name| it.contains(name))))
}

/// A `FileHandler` with a limit goes on to rename, delete and make its files.
fn rotate(machine: &mut Access, handler: Ref) -> Result<(), Stop> {
    if !is_one_of(machine, handler, &[FILE_HANDLER])? || machine.read_named(handler, "limit")? == Value::Bits(0) {
        return Ok(());
    }
    let files = machine.follow(handler, "files")?;
    for file in machine.elements(files)? {
        let path = machine.require_object(file).and_then(|file| machine.follow(file, "path"))?;
        let Some(path) = machine.text(path)? else { refuse!("it logs to a file whose name is not known") };
        machine.note_written(FileName::Path(path));
    }
    Ok(())
}

/// `MessageFormat` calls `toString`, but asks more of a number, a date or, under the type `list`, a list or an array.
fn run_parameters(machine: &mut Access, record: Ref) -> Result<(), Stop> {
    let parameters = machine.read_named(record, "parameters")?;
    let Some(parameters) = machine.object(parameters)? else { return Ok(()) };
    for parameter in machine.elements(parameters)? {
        let Some(parameter) = machine.object(parameter)? else { continue };
        let class = machine.class(parameter)?;
        if is_immutable(&class) {
            continue;
        }
        let interfaces = if class.element.is_some() { Vec::new() } else { machine.classes().all_interfaces(&class)? };
        let implements = |name: &str| interfaces.iter().any(|it| it.is(name));
        let is_list = class.element.is_some() || implements("java/util/List");
        if class.extends("java/lang/Number")
            || class.extends("java/util/Date")
            || implements("java/time/temporal/TemporalAccessor")
            || (is_list && may_mention(machine, record, &["list"])?)
        {
            refuse!("it formats a {}", class.java_name());
        }
        formats::text_of(machine, parameter)?;
    }
    Ok(())
}

/// A `SimpleFormatter` has the exception print itself, and an `XMLFormatter` asks it for its frames.
fn run_thrown(machine: &mut Access, record: Ref) -> Result<(), Stop> {
    let thrown = machine.read_named(record, "thrown")?;
    let Some(exception) = machine.object(thrown)? else { return Ok(()) };
    for (name, descriptor) in
        [("printStackTrace", "(Ljava/io/PrintWriter;)V"), ("getStackTrace", "()[Ljava/lang/StackTraceElement;")]
    {
        if !inherits(machine, exception, "java/lang/Throwable", name, descriptor)? {
            refuse!("it logs a {}, which has its own {name}", machine.class(exception)?.java_name());
        }
    }
    output::run_exception(machine, thrown)
}
