//! Logback, from where a logger has decided to log, and so after its turbo filters have run.
//!
//! An appender catches what its filters, its layout and its stream throw, and tells the context's status manager. So
//! does the cache of loggers' short names, when it grows. The model stands only for a manager without listeners, and
//! leaves unknown what that has been told. The event itself is made outside that handler, and can fail only in the
//! methods of its exception, which are run.

use hangproof_bytecode::Type;
use hangproof_world::refuse;

use super::libraries::{self, Jars};
use super::wiring::{self, Library, Wiring};
use super::{Call, DECLINED, DONE, Modelled, formats, is_immutable, output, threads};
use crate::machine::{Access, Ref, Stop, Value};

pub const LOGGER: &str = "ch/qos/logback/classic/Logger";
/// Arrays in arrays are printed too, and may hold themselves.
const ARRAY_DEPTH: u32 = 4;

const JARS: &[Jars] = &[
    Jars { package: LOGBACK.package, name: "logback-", releases: &["1.2.", "1.3.", "1.4.", "1.5."] },
    Jars { package: "org/slf4j/helpers/", name: "slf4j-api", releases: &["1.7.", "2.0."] },
];

const LOGBACK: Library = Library {
    package: "ch/qos/logback/",
    parts: &[
        "classic/encoder/PatternLayoutEncoder",
        "classic/filter/LevelFilter",
        "classic/filter/ThresholdFilter",
        "classic/layout/TTLLLayout",
        "classic/pattern/ClassNameOnlyAbbreviator",
        "classic/pattern/ClassOfCallerConverter",
        "classic/pattern/DateConverter",
        "classic/pattern/ExtendedThrowableProxyConverter",
        "classic/pattern/FileOfCallerConverter",
        "classic/pattern/KeyValuePairConverter",
        "classic/pattern/LevelConverter",
        "classic/pattern/LineOfCallerConverter",
        "classic/pattern/LineSeparatorConverter",
        "classic/pattern/LoggerConverter",
        "classic/pattern/MDCConverter",
        "classic/pattern/MessageConverter",
        "classic/pattern/MethodOfCallerConverter",
        "classic/pattern/NopThrowableInformationConverter",
        "classic/pattern/RelativeTimeConverter",
        "classic/pattern/TargetLengthBasedClassNameAbbreviator",
        "classic/pattern/ThreadConverter",
        "classic/pattern/ThrowableProxyConverter",
        "classic/pattern/color/HighlightingCompositeConverter",
        "classic/util/LogbackMDCAdapter",
        "core/ConsoleAppender",
        "core/FileAppender",
        "core/OutputStreamAppender",
        "core/encoder/LayoutWrappingEncoder",
        "core/pattern/FormatInfo",
        "core/pattern/IdentityCompositeConverter",
        "core/pattern/LiteralConverter",
        "core/pattern/color/BlueCompositeConverter",
        "core/pattern/color/CyanCompositeConverter",
        "core/pattern/color/GreenCompositeConverter",
        "core/pattern/color/MagentaCompositeConverter",
        "core/pattern/color/RedCompositeConverter",
        "core/pattern/color/YellowCompositeConverter",
        "core/recovery/ResilientFileOutputStream",
        "core/spi/AppenderAttachableImpl",
        "core/spi/ContextAwareBase",
        "core/spi/FilterAttachableImpl",
        "core/util/COWArrayList",
        "core/util/CachingDateFormatter",
        "core/util/FileSize",
        "core/util/ReentryGuard$",
        "core/util/SimpleTimeBasedGuard",
    ],
    narrow_parts: &[
        ("classic/Logger", &["aai", "parent", "loggerContext"]),
        ("classic/LoggerContext", &["sm", "sequenceNumberGenerator", "mdcAdapter"]),
        ("classic/PatternLayout", &["head", "context"]),
        ("core/BasicStatusManager", &["statusListenerList"]),
    ],
    idle_fields: &[
        "cache",
        "declaredOrigin",
        "level",
        "onMatch",
        "onMismatch",
        "target",
        "threadLocalMapOfDeques",
        "valueQuoteSpec",
    ],
    switches: &[("prudent", false)],
    consoles: &[("core/joran/spi/ConsoleTarget$1", "out"), ("core/joran/spi/ConsoleTarget$2", "err")],
};

/// The private `Logger.buildLoggingEventAndAppend`.
pub fn append(machine: &mut Access, call: &Call) -> Modelled {
    let ([logger, _, Value::Null, _, _, parameters, thrown], entry) = (call.arguments, &*call.method.class) else {
        return DECLINED;
    };
    if !libraries::is_genuine(machine, entry, JARS)? {
        return DECLINED;
    }
    let context = machine.require_object(*logger).and_then(|logger| machine.follow(logger, "loggerContext"))?;
    let mut roots = vec![*logger];
    if machine.class(context)?.slot("mdcAdapter").is_none() {
        roots.push(wiring::read_static(machine, entry, "org/slf4j/MDC", "mdcAdapter")?);
    }
    let Some(wiring) = Wiring::of(machine, &LOGBACK, entry, roots)? else { return DECLINED };
    // To name the jar of each frame, it would load classes.
    if !all_have_context(machine, &wiring)?
        || !has_plain_keys(machine, &wiring)?
        || machine.read_named(context, "packagingDataEnabled")? != false.into()
    {
        return DECLINED;
    }
    wiring.write(machine)?;
    forget_counts(machine, &wiring)?;
    let parameters = machine.object(*parameters)?.map_or(Ok(Vec::new()), |array| machine.elements(array))?;
    parameters.iter().try_for_each(|&parameter| run_parameter(machine, parameter, 0))?;
    output::run_last_if_exception(machine, &parameters)?;
    output::run_logged_exception(machine, *thrown)?;
    DONE
}

/// What has no context prints its troubles to whatever `System.out` is.
fn all_have_context(machine: &mut Access, wiring: &Wiring) -> Result<bool, Stop> {
    let mut reporters = wiring.parts_extending("core/UnsynchronizedAppenderBase");
    for converter in wiring.parts_extending("classic/pattern/NamedConverter") {
        reporters.push(machine.follow(converter, "cab")?);
    }
    for reporter in reporters {
        if machine.read_named(reporter, "context")? == Value::Null {
            return Ok(false);
        }
    }
    Ok(true)
}

/// From release 1.3 on, an event copies the thread's diagnostic context, and so hashes its keys. A raw map may have
/// brought in keys that are not strings.
fn has_plain_keys(machine: &mut Access, wiring: &Wiring) -> Result<bool, Stop> {
    const FIELD: &str = "readWriteThreadLocalMap";
    for adapter in wiring.parts_extending("classic/util/LogbackMDCAdapter") {
        if machine.class(adapter)?.slot(FIELD).is_none() {
            continue;
        }
        let (local, Some(own)) = (machine.read_named(adapter, FIELD)?, threads::local_values(machine)?) else {
            return Ok(false);
        };
        for (_, map) in own.into_iter().filter(|&(key, _)| key == local || !key.is_known()) {
            let table = machine.read_named(map, "table")?;
            let mut nodes = machine.object(table)?.map_or(Ok(Vec::new()), |table| machine.elements(table))?;
            while let Some(node) = nodes.pop() {
                let Some(node) = machine.object(node)? else { continue };
                machine.spend(1)?;
                let key = machine.follow(node, "key")?;
                if !is_immutable(&*machine.class(key)?) {
                    return Ok(false);
                }
                nodes.push(machine.read_named(node, "next")?);
            }
        }
    }
    Ok(true)
}

fn forget_counts(machine: &mut Access, wiring: &Wiring) -> Result<(), Stop> {
    let mut forget = |part: Ref, name: &str| match machine.class(part)?.slot(name) {
        Some(field) => machine.write_field(Some(part), field, Value::Any),
        None => Ok(()),
    };
    for converter in wiring.parts_extending("classic/pattern/NamedConverter") {
        ["cacheMisses", "totalCalls"].into_iter().try_for_each(|name| forget(converter, name))?;
    }
    for manager in wiring.parts_extending("core/BasicStatusManager") {
        for name in ["statusList", "tailBuffer"] {
            machine.follow(manager, name).and_then(|told| machine.blur(told))?;
        }
        ["count", "level"].into_iter().try_for_each(|name| machine.write_named(manager, name, Value::Any))?;
    }
    Ok(())
}

/// SLF4J's `MessageFormatter` goes through arrays, and calls `toString` of all else.
fn run_parameter(machine: &mut Access, parameter: Value, depth: u32) -> Result<(), Stop> {
    let Some(parameter) = machine.object(parameter)? else { return Ok(()) };
    let class = machine.class(parameter)?;
    match class.element {
        None if is_immutable(&class) => Ok(()),
        None => formats::text_of(machine, parameter).map(drop),
        Some(Type::Reference) if depth == ARRAY_DEPTH => refuse!("it logs arrays that lie deep in one another"),
        Some(Type::Reference) => {
            machine.elements(parameter)?.into_iter().try_for_each(|it| run_parameter(machine, it, depth + 1))
        }
        Some(_) => Ok(()),
    }
}
