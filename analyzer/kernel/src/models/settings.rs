//! The settings of the whole JVM through which formatting can reach the application's code: a security manager, the
//! providers of locales, and the default time zone.

use hangproof_world::{Class, refusal};

use crate::machine::{Access, Ref, Stop, Value};

/// Before it, the JDK always asks the providers in the folders of its extensions.
const FIRST_JDK_WITHOUT_EXTENSIONS: u32 = 9;
/// A longer chain in a map of properties is not searched.
const BUCKET_LIMIT: usize = 16;

/// Whether only the JDK's code runs when a number or a date is put in a locale's form.
///
/// Other threads are disregarded. The providers are chosen once, by a property that is specified to be read at start-up,
/// and a security manager is asked only while their data is first loaded.
pub fn has_stock_locales(machine: &mut Access) -> Result<bool, Stop> {
    let system = machine.classes().boot_class("java/lang/System")?;
    if system.static_field("security").is_some() && peek_static(machine, &system, "security")? != Value::Null {
        return Ok(false);
    }
    if machine.java_version() < FIRST_JDK_WITHOUT_EXTENSIONS {
        let (home, folders) = (property(machine, "java.home")?, property(machine, "java.ext.dirs")?);
        let stock = [format!("{}/lib/ext", home.unwrap_or_default()), "/usr/java/packages/lib/ext".to_owned()];
        return Ok(folders.is_some_and(|folders| folders.split(':').all(|it| stock.iter().any(|own| own == it))));
    }
    let Some(adapter) = machine.initialized_class("sun/util/locale/provider/LocaleProviderAdapter") else {
        return Ok(property(machine, "java.locale.providers")?.is_none_or(|it| !it.to_uppercase().contains("SPI")));
    };
    let preference = peek_static(machine, &adapter, "adapterPreference")?;
    let preference = machine.require_object(preference)?;
    let kinds = peek_object(machine, preference, "list").and_then(|list| peek_object(machine, list, "elementData"))?;
    for slot in 0..peek_length(machine, kinds)? {
        let Value::Object(kind) = machine.peek(kinds, slot)? else { continue };
        let class = machine.class(kind)?;
        if peek_static(machine, &class, "SPI")? == kind.into() {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Whether the default time zone is of the JDK's own class, and has already found its rules. Until then the search for
/// them may fail, or ask a provider of the application's.
pub fn has_stock_time_zone(machine: &mut Access) -> Result<bool, Stop> {
    let class = machine.initialized_class("java/util/TimeZone");
    let Some(field) = class.and_then(|class| class.static_field("defaultTimeZone")) else { return Ok(false) };
    let Value::Object(zone) = machine.read_field(None, field, false)? else { return Ok(false) };
    if !machine.class(zone)?.is_jdk() {
        return Ok(false);
    }
    let Value::Object(id) = machine.read_named(zone, "zoneId")? else { return Ok(false) };
    Ok(machine.class(id)?.is("java/time/ZoneOffset") || machine.read_named(id, "rules")?.object().is_some())
}

/// Whether a security manager may be there, now or by another thread's doing.
pub fn may_have_security_manager(machine: &mut Access) -> Result<bool, Stop> {
    let Some(field) = machine.classes().boot_class("java/lang/System")?.static_field("security") else {
        return Ok(false);
    };
    Ok(machine.read_field(None, field, false)? != Value::Null)
}

/// A system property. JDK 8 keeps them in a `Hashtable`, and later ones in a `ConcurrentHashMap`.
fn property(machine: &mut Access, key: &str) -> Result<Option<String>, Stop> {
    let unreadable = || Stop::from(refusal!("it formats text, and the property {key} could not be read"));
    let system = machine.classes().boot_class("java/lang/System")?;
    let properties = peek_static(machine, &system, "props")?.object().ok_or_else(unreadable)?;
    let class = machine.class(properties)?;
    if !class.is("java/util/Properties") || machine.peek_named(properties, "defaults")? != Value::Null {
        return Err(unreadable());
    }
    let hash = key.bytes().fold(0u32, |hash, byte| hash.wrapping_mul(31).wrapping_add(byte.into()));
    let (map, hash, value_field) = match class.slot("map") {
        Some(_) => (peek_object(machine, properties, "map")?, (hash ^ hash >> 16) & i32::MAX as u32, "val"),
        None => (properties, hash, "value"),
    };
    let table = peek_object(machine, map, "table")?;
    let bucket = (hash & i32::MAX as u32).checked_rem(peek_length(machine, table)?).ok_or_else(unreadable)?;
    let mut next = machine.peek(table, bucket)?;
    for _ in 0..BUCKET_LIMIT {
        let Some(entry) = machine.object(next)? else { return Ok(None) };
        // Any other entry is a tree, or forwards to a larger table.
        let class = machine.class(entry)?;
        if !class.is("java/util/concurrent/ConcurrentHashMap$Node") && !class.is("java/util/Hashtable$Entry") {
            break;
        }
        if machine.peek_named(entry, "hash")? == Value::Bits((hash as i32).into()) {
            let (name, value) = (peek_object(machine, entry, "key")?, peek_object(machine, entry, value_field)?);
            if machine.text(name)?.as_deref() == Some(key) {
                return machine.text(value)?.ok_or_else(unreadable).map(Some);
            }
        }
        next = machine.peek_named(entry, "next")?;
    }
    Err(unreadable())
}

fn peek_static(machine: &mut Access, class: &Class, name: &str) -> Result<Value, Stop> {
    let field = class.static_field(name);
    machine.peek_static(field.ok_or_else(|| refusal!("{} has no field {name} in this JDK", class.java_name()))?)
}

fn peek_object(machine: &mut Access, from: Ref, name: &str) -> Result<Ref, Stop> {
    let value = machine.peek_named(from, name)?;
    machine.require_object(value)
}

fn peek_length(machine: &mut Access, array: Ref) -> Result<u32, Stop> {
    let length = machine.length(array)?;
    Ok(machine.require_bits(length)? as u32)
}
