//! All that a logging library may call on the way from a logger to its streams.
//!
//! The way is followed through every field, but those that are known to play no part in it. An object of a class that
//! is not listed ends the search, and the library's own code then runs. So an appender, filter, layout, converter or
//! listener of the application's is never passed over, wherever it is plugged in.

use std::rc::Rc;

use hangproof_bytecode::Type;
use hangproof_trace::fact::Loader;
use hangproof_world::{Class, Field, class_name};
use rustc_hash::FxHashSet;

use super::streams::{Chain, link};
use super::{is_immutable, settings, threads};
use crate::machine::{Access, Ref, Stop, Value};

type Names = &'static [&'static str];

const OBJECT_LIMIT: usize = 2_000;
/// What a field of such a type holds is of a final class, or was made by the library itself. It calls nothing back.
const INERT_TYPES: Names = &[
    "java/io/File",
    "java/lang/Boolean",
    "java/lang/String",
    "java/lang/StringBuilder",
    "java/lang/ThreadLocal",
    "java/time/format/DateTimeFormatter",
    "java/util/Locale",
    "java/util/concurrent/atomic/AtomicBoolean",
    "java/util/concurrent/atomic/AtomicInteger",
    "java/util/concurrent/atomic/AtomicLong",
    "java/util/concurrent/atomic/AtomicReference",
    "java/util/concurrent/locks/Condition",
    "java/util/concurrent/locks/Lock",
    "java/util/concurrent/locks/ReentrantLock",
];
/// The JDK's classes that may be on the way, each with the fields that lead on.
const JDK_PARTS: &[(&str, Names)] = &[
    ("java/nio/HeapByteBuffer", &[]),
    ("java/text/SimpleDateFormat", &["calendar"]),
    ("java/time/Clock$SystemClock", &[]),
    ("java/time/ZoneOffset", &[]),
    ("java/time/ZoneRegion", &["rules"]),
    ("java/time/zone/ZoneRules", &[]),
    ("java/util/ArrayList", &["elementData"]),
    ("java/util/Collections$EmptyList", &[]),
    ("java/util/GregorianCalendar", &["zone"]),
    ("java/util/concurrent/CopyOnWriteArrayList", &["array"]),
    ("sun/util/calendar/ZoneInfo", &[]),
];
/// Without these a zone asks its provider each time, and an appender opens a stream or fails.
const NEVER_NULL: Names = &["rules", "outputStream"];

/// What is known of one library. Its classes are named without `package`.
pub struct Library {
    pub package: &'static str,
    /// Its classes that may be on the way. A name that ends in `$` stands for those nested in that class.
    pub parts: Names,
    /// Parts of which logging uses only these fields.
    pub narrow_parts: &'static [(&'static str, Names)],
    /// Fields that logging does not use, or that lead only to the library's own caches and constants.
    pub idle_fields: Names,
    /// Switches that must stand so, in each part that has them.
    pub switches: &'static [(&'static str, bool)],
    /// Streams that write to whatever this field of `System` holds.
    pub consoles: &'static [(&'static str, &'static str)],
}

/// The objects on the way, and the streams at its ends.
pub struct Wiring {
    library: &'static Library,
    loader: Loader,
    seen: FxHashSet<Ref>,
    parts: Vec<(Ref, Rc<Class>)>,
    chains: Vec<Chain>,
    /// The `PrintStream`s that are in no chain.
    printers: Vec<Ref>,
}

impl Library {
    /// The name by which the lists know this class.
    pub fn name_of<'a>(&self, class: &'a Class) -> &'a str {
        class.name.strip_prefix(self.package).unwrap_or_default()
    }

    pub fn has_part(&self, class: &Class) -> bool {
        let name = self.name_of(class);
        self.parts.iter().any(|part| name == *part || (part.ends_with('$') && name.starts_with(part)))
    }
}

impl Wiring {
    /// None unless only stock code runs from `roots` on. `entry` is a class of the library.
    pub fn of(
        machine: &mut Access,
        library: &'static Library,
        entry: &Class,
        mut roots: Vec<Value>,
    ) -> Result<Option<Wiring>, Stop> {
        let (seen, parts, chains, printers) = Default::default();
        let mut wiring = Wiring { library, loader: entry.loader, seen, parts, chains, printers };
        while let Some(next) = roots.pop() {
            let is_stock = match next {
                Value::Null => true,
                Value::Object(object) if !wiring.seen.insert(object) => true,
                Value::Object(object) => {
                    wiring.seen.len() < OBJECT_LIMIT && wiring.visit(machine, object, &mut roots)?
                }
                _ => false,
            };
            if !is_stock {
                let class = next.object().map(|object| machine.class(object)).transpose()?;
                log::debug!("no model of logging through {:?}", class.map(|class| class.java_name()));
                return Ok(None);
            }
        }
        let is_stock = !settings::may_have_security_manager(machine)?
            && settings::has_stock_locales(machine)?
            && threads::has_stock_id(machine)?;
        Ok(is_stock.then_some(wiring))
    }

    /// Those of this class of the library's or of the JDK's, or of a subclass.
    pub fn parts_extending(&self, name: &str) -> Vec<Ref> {
        let is_wanted = |class: &Class| class.is(name) || self.library.name_of(class) == name;
        self.parts.iter().filter(|(_, class)| class.lineage().any(is_wanted)).map(|&(part, _)| part).collect()
    }

    pub fn write(&self, machine: &mut Access) -> Result<(), Stop> {
        machine.require_writable(None)?;
        self.printers.iter().try_for_each(|&printer| machine.blur(printer))?;
        self.chains.iter().try_for_each(|chain| chain.write(machine))
    }

    /// False if the object is not stock.
    fn visit(&mut self, machine: &mut Access, object: Ref, next: &mut Vec<Value>) -> Result<bool, Stop> {
        let (library, class) = (self.library, machine.class(object)?);
        machine.spend(4)?;
        if class.element.is_some() {
            next.extend(machine.elements(object)?);
            return Ok(class.element == Some(Type::Reference));
        }
        if class.is_jdk() {
            return self.visit_in_jdk(machine, object, class, next);
        }
        let name = library.name_of(&class);
        if class.loader != self.loader {
            return Ok(false);
        }
        if let Some((_, console)) = library.consoles.iter().find(|(stream, _)| *stream == name) {
            let field = machine.classes().boot_class("java/lang/System")?.static_field(console);
            let stream = field.map_or(Ok(Value::Null), |field| machine.read_field(None, field, false))?;
            next.push(stream);
            return Ok(stream != Value::Null);
        }
        let only = library.narrow_parts.iter().find(|(part, _)| *part == name).map(|&(_, fields)| fields);
        if only.is_none() && !library.has_part(&class) {
            return Ok(false);
        }
        for &(switch, wanted) in library.switches.iter().filter(|_| only.is_none()) {
            if class.slot(switch).is_some() && machine.read_named(object, switch)? != wanted.into() {
                return Ok(false);
            }
        }
        // In both libraries, an event goes on to a logger's parent unless this says otherwise.
        let is_last = class.slot("additive").is_some() && machine.read_named(object, "additive")? == false.into();
        let is_used = |field: &Field| match only {
            _ if is_last && field.name == "parent" => false,
            Some(fields) => fields.contains(&&*field.name),
            None => !library.idle_fields.contains(&&*field.name),
        };
        let is_whole = follow_fields(machine, object, &class, is_used, next)?;
        self.parts.push((object, class));
        Ok(is_whole)
    }

    fn visit_in_jdk(
        &mut self,
        machine: &mut Access,
        object: Ref,
        class: Rc<Class>,
        next: &mut Vec<Value>,
    ) -> Result<bool, Stop> {
        if class.extends("java/io/OutputStream") {
            let Some(chain) = Chain::of(machine, object.into())? else {
                // It may lead on to a stream of the library's. It is given only bytes, which it just hands on.
                next.push(link(machine, object, "out").ok().flatten().map_or(Value::Any, Value::from));
                self.printers.push(object);
                return Ok(class.is("java/io/PrintStream"));
            };
            let is_open = chain.is_open(machine)?;
            self.chains.push(chain);
            return Ok(is_open);
        }
        let Some((_, fields)) = JDK_PARTS.iter().find(|(name, _)| class.is(name)) else {
            return Ok(is_immutable(&class) || class.extends("java/nio/charset/Charset"));
        };
        let is_whole = follow_fields(machine, object, &class, |field| fields.contains(&&*field.name), next)?;
        self.parts.push((object, class));
        Ok(is_whole)
    }
}

/// False if something is missing that logging cannot do without.
fn follow_fields(
    machine: &mut Access,
    object: Ref,
    class: &Class,
    is_used: impl Fn(&Field) -> bool,
    next: &mut Vec<Value>,
) -> Result<bool, Stop> {
    for field in class.slots.iter().filter(|field| may_call_back(field) && is_used(field)) {
        let value = machine.read_field(Some(object), field.reference, false)?;
        if value == Value::Null && NEVER_NULL.contains(&&*field.name) {
            return Ok(false);
        }
        next.push(value);
    }
    Ok(true)
}

fn may_call_back(field: &Field) -> bool {
    let element = field.descriptor.trim_start_matches('[');
    Type::of(element) == Some(Type::Reference) && !INERT_TYPES.contains(&class_name(element))
}

/// What a static field of the library's holds. It is unknown if the class is not initialised yet.
pub fn read_static(machine: &mut Access, entry: &Class, class: &str, name: &str) -> Result<Value, Stop> {
    let class = machine.resolve(entry, class).ok().filter(|class| machine.require_initialized(class.id).is_ok());
    class.and_then(|it| it.static_field(name)).map_or(Ok(Value::Any), |field| machine.read_field(None, field, false))
}
