//! Log4j 2, from where a logger has decided to log, and so after the filters of its context have run.
//!
//! Whatever fails on the way is told to the status logger, which has listeners and a stream of its own. So the model
//! stands only for a call that cannot fail but in the device: its appenders are started and not in use by this thread,
//! its pattern fits its parameters, and no converter looks anything up.
//!
//! The library reuses a message for each thread and a buffer for each stream, and both are left unknown.

use hangproof_bytecode::Type;
use hangproof_trace::fact::Datum;
use hangproof_trace::question::Question;
use hangproof_world::{Class, refuse};

use super::libraries::{self, Jars};
use super::wiring::{self, Library, Wiring};
use super::{Call, DECLINED, DONE, Modelled, formats, inherits, is_immutable, output, threads};
use crate::machine::{Access, Ref, Stop, Value};

pub const LOGGER: &str = "org/apache/logging/log4j/spi/AbstractLogger";
/// Every `logMessage` that makes its own message starts so.
const FIRST_PARAMETERS: &str = "(Ljava/lang/String;Lorg/apache/logging/log4j/Level;Lorg/apache/logging/log4j/Marker;";

const JARS: &[Jars] = &[Jars {
    package: LOG4J.package,
    name: "log4j-",
    releases: &["2.17.", "2.18.", "2.19.", "2.20.", "2.21.", "2.22.", "2.23.", "2.24."],
}];

/// What it asks for each event, besides what the logger leads to.
const STATICS: [(&str, &str); 6] = [
    ("ThreadContext", "contextMap"),
    ("ThreadContext", "contextStack"),
    ("core/impl/ContextDataFactory", "EMPTY_STRING_MAP"),
    ("core/impl/Log4jLogEvent", "CLOCK"),
    ("core/impl/Log4jLogEvent", "CONTEXT_DATA_INJECTOR"),
    ("core/impl/Log4jLogEvent", "nanoClock"),
];

const LOG4J: Library = Library {
    package: "org/apache/logging/log4j/",
    parts: &[
        "core/appender/ConsoleAppender",
        "core/appender/FileAppender",
        "core/appender/FileManager",
        "core/appender/OutputStreamManager",
        "core/config/AppenderControl",
        "core/config/AppenderControlArraySet",
        "core/config/AwaitCompletionReliabilityStrategy",
        "core/config/DefaultReliabilityStrategy",
        "core/config/LoggerConfig",
        "core/config/LoggerConfig$RootLogger",
        "core/filter/CompositeFilter",
        "core/impl/DefaultLogEventFactory",
        "core/impl/ReusableLogEventFactory",
        "core/impl/ThreadContextDataInjector$ForCopyOnWriteThreadContextMap",
        "core/impl/ThreadContextDataInjector$ForDefaultThreadContextMap",
        "core/impl/ThreadContextDataProvider",
        "core/layout/PatternLayout$NoFormatPatternSerializer",
        "core/layout/PatternLayout$PatternFormatterPatternSerializer",
        "core/layout/StringBuilderEncoder",
        "core/pattern/ClassNamePatternConverter",
        "core/pattern/DatePatternConverter",
        "core/pattern/DatePatternConverter$",
        "core/pattern/ExtendedThrowablePatternConverter",
        "core/pattern/FileLocationPatternConverter",
        "core/pattern/FormattingInfo",
        "core/pattern/LevelPatternConverter$SimpleLevelPatternConverter",
        "core/pattern/LineLocationPatternConverter",
        "core/pattern/LineSeparatorPatternConverter",
        "core/pattern/LiteralPatternConverter",
        "core/pattern/LoggerPatternConverter",
        "core/pattern/MdcPatternConverter",
        "core/pattern/MessagePatternConverter$SimpleMessagePatternConverter",
        "core/pattern/MethodLocationPatternConverter",
        "core/pattern/NameAbbreviator$",
        "core/pattern/PatternFormatter",
        "core/pattern/RelativeTimePatternConverter",
        "core/pattern/SimpleLiteralPatternConverter$",
        "core/pattern/ThreadIdPatternConverter",
        "core/pattern/ThreadNamePatternConverter",
        "core/pattern/ThrowablePatternConverter",
        "core/util/CloseShieldOutputStream",
        "core/util/DummyNanoClock",
        "core/util/SystemClock",
        "core/util/datetime/FixedDateFormat",
        "core/util/datetime/FixedDateFormat$",
        "message/ParameterizedMessageFactory",
        "message/ReusableMessageFactory",
        "spi/CopyOnWriteSortedArrayThreadContextMap",
        "spi/DefaultThreadContextMap",
        "spi/DefaultThreadContextStack",
    ],
    narrow_parts: &[
        ("core/Logger", &["privateConfig", "messageFactory"]),
        ("core/Logger$PrivateConfig", &["loggerConfig"]),
        ("core/appender/DefaultErrorHandler", &[]),
        ("core/filter/ThresholdFilter", &[]),
        ("core/impl/ThrowableFormatOptions", &["textRenderer", "ignorePackages"]),
        ("core/layout/PatternLayout", &["eventSerializer", "textEncoder", "charset"]),
        ("core/pattern/PlainTextRenderer", &[]),
        ("core/util/datetime/FastDateFormat", &["printer"]),
        ("core/util/datetime/FastDatePrinter", &["mTimeZone"]),
        ("util/SortedArrayStringMap", &[]),
    ],
    idle_fields: &[
        "advertisement",
        "advertiser",
        "appenderRefs",
        "config",
        "filePermissions",
        "level",
        "loggerContext",
        "propertiesMap",
        "propertyArray",
        "state",
        "target",
    ],
    switches: &[("ignoreExceptions", true), ("isLocking", false), ("substitute", false)],
    consoles: &[
        ("core/appender/ConsoleAppender$SystemOutStream", "out"),
        ("core/appender/ConsoleAppender$SystemErrStream", "err"),
    ],
};

/// What a call hands over to be printed.
struct Message {
    values: Vec<Value>,
    thrown: Value,
}

/// The protected `AbstractLogger.logMessage`, for a text, an object, or a pattern with its parameters.
pub fn log_message(machine: &mut Access, call: &Call) -> Modelled {
    let (&[logger, _, Value::Object(_), Value::Null, ..], entry) = (call.arguments, &*call.method.class) else {
        return DECLINED;
    };
    if !libraries::is_genuine(machine, entry, JARS)? {
        return DECLINED;
    }
    let (Some(message), Some(own)) = (message_of(machine, call)?, threads::local_values(machine)?) else {
        return DECLINED;
    };
    let (mut roots, mut reused) = (shared_roots(machine, entry)?, Vec::new());
    roots.push(logger);
    for (_, value) in own {
        let class = machine.class(value)?;
        match LOG4J.name_of(&class) {
            // The thread is inside this appender, which would refuse to be called again.
            "core/config/AppenderControl" => return DECLINED,
            name if name.starts_with("message/Reusable") => reused.push(value),
            name if name.starts_with("core/pattern/DatePatternConverter$") => roots.push(value.into()),
            // The thread's context may hold any object, which a converter would print.
            "util/SortedArrayStringMap" => roots.push(machine.read_named(value, "values")?),
            _ => {}
        }
    }
    let Some(wiring) = Wiring::of(machine, &LOG4J, entry, roots)? else {
        return DECLINED;
    };
    let has_exception = message.thrown != Value::Null || output::ends_in_exception(machine, &message.values)?;
    if !are_started(machine, &wiring)?
        || reused.iter().any(|message| matches!(message, Ref::Fresh(_)))
        || (has_exception && may_ask_own_loader(machine, &wiring)?)
    {
        return DECLINED;
    }
    wiring.write(machine)?;
    reused.into_iter().try_for_each(|message| machine.blur(message))?;
    for buffer in wiring.parts_extending("java/nio/HeapByteBuffer") {
        machine.follow(buffer, "hb").and_then(|bytes| machine.scribble(bytes, Value::Any))?;
        machine.blur(buffer)?;
    }
    message.values.iter().try_for_each(|&value| run_value(machine, value))?;
    output::run_last_if_exception(machine, &message.values)?;
    output::run_logged_exception(machine, message.thrown)?;
    DONE
}

/// None for suppliers, and for a pattern that may not fit.
fn message_of(machine: &mut Access, call: &Call) -> Result<Option<Message>, Stop> {
    const OBJECT: &str = "Ljava/lang/Object;";
    let kinds = call.method.descriptor.strip_prefix(FIRST_PARAMETERS).and_then(|it| it.strip_suffix(")V"));
    let (Some(kinds), &[_, _, _, _, first, ref rest @ ..]) = (kinds, call.arguments) else { return Ok(None) };
    let values = match (kinds.split_once(';'), rest) {
        (Some(("Ljava/lang/String", "")), []) => return Ok(Some(Message { values: Vec::new(), thrown: Value::Null })),
        (Some(("Ljava/lang/String", "Ljava/lang/Throwable;")), &[thrown]) => {
            return Ok(Some(Message { values: Vec::new(), thrown }));
        }
        (Some(("Ljava/lang/Object" | "Ljava/lang/CharSequence", "Ljava/lang/Throwable;")), &[thrown]) => {
            return Ok(Some(Message { values: vec![first], thrown }));
        }
        (Some(("Ljava/lang/String", "[Ljava/lang/Object;")), &[Value::Object(array)]) => machine.elements(array)?,
        (Some(("Ljava/lang/String", kinds)), _) if kinds == OBJECT.repeat(rest.len()) => rest.to_vec(),
        _ => return Ok(None),
    };
    let pattern = first.object().map(|pattern| machine.text(pattern)).transpose()?.flatten();
    let Some(places) = pattern.filter(|it| !it.contains('\\')).map(|it| it.matches("{}").count()) else {
        return Ok(None);
    };
    let fits = places == values.len() || (places + 1 == values.len() && output::ends_in_exception(machine, &values)?);
    Ok(fits.then_some(Message { values, thrown: Value::Null }))
}

/// A thread's first event gets a date format of its own, with the default time zone.
fn shared_roots(machine: &mut Access, entry: &Class) -> Result<Vec<Value>, Stop> {
    let mut roots = vec![wiring::read_static(machine, entry, "java/util/TimeZone", "defaultTimeZone")?];
    for (class, field) in STATICS {
        roots.push(wiring::read_static(machine, entry, &format!("{}{class}", LOG4J.package), field)?);
    }
    let factory = format!("{}core/impl/ReusableLogEventFactory", LOG4J.package);
    // Events are reused unless a property says otherwise, and only then is this class in use.
    if machine.resolve(entry, &factory).is_ok_and(|class| machine.require_initialized(class.id).is_ok()) {
        roots.push(wiring::read_static(machine, entry, &factory, "CLOCK")?);
    }
    Ok(roots)
}

fn are_started(machine: &mut Access, wiring: &Wiring) -> Result<bool, Stop> {
    for appender in wiring.parts_extending("core/appender/AbstractAppender") {
        let name = machine.follow(appender, "state").and_then(|state| machine.follow(state, "name"))?;
        if machine.text(name)?.as_deref() != Some("STARTED") {
            return Ok(false);
        }
    }
    Ok(true)
}

/// To name the jar of each frame, an extended stack trace asks the loaders on the stack and the thread's for classes.
fn may_ask_own_loader(machine: &mut Access, wiring: &Wiring) -> Result<bool, Stop> {
    if wiring.parts_extending("core/pattern/ExtendedThrowablePatternConverter").is_empty() {
        return Ok(false);
    }
    let thread = Ref::Real(machine.threads()?.current);
    let is_stock = match machine.read_named(thread, "contextClassLoader")? {
        Value::Object(loader) => libraries::is_stock_loader(machine, loader)?,
        loader => loader == Value::Null,
    };
    Ok(!is_stock
        || !inherits(machine, thread, "java/lang/Thread", "getContextClassLoader", "()Ljava/lang/ClassLoader;")?
        || machine.constant(Question::HasOwnLoader) != Ok(Datum::Bits(0)))
}

/// It calls `toString`, except of what it can print by other methods.
fn run_value(machine: &mut Access, value: Value) -> Result<(), Stop> {
    const ASKED_FOR_MORE: [&str; 4] = [
        "java/lang/CharSequence",
        "java/util/Collection",
        "java/util/Map",
        "org/apache/logging/log4j/util/StringBuilderFormattable",
    ];
    let Some(object) = machine.object(value)? else { return Ok(()) };
    let class = machine.class(object)?;
    if is_immutable(&class) || class.element.is_some_and(|element| element != Type::Reference) {
        return Ok(());
    }
    if class.element.is_some()
        || class.extends("java/util/Date")
        || machine.classes().all_interfaces(&class)?.iter().any(|it| ASKED_FOR_MORE.contains(&&*it.name))
    {
        refuse!("it logs a {}, which Log4j prints in a way of its own", class.java_name());
    }
    formats::text_of(machine, object).map(drop)
}
