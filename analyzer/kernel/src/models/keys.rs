//! What a map may call on its keys, or a heap on its elements. It may do so any number of times, so each call must return and have no effects.
//! Whatever the answers are, it stays well-formed.

use hangproof_world::{Class, refuse};

use super::is_immutable;
use crate::machine::{Access, Ref, Stop, Value};

/// Besides strings and boxes. They hold only numbers, so comparing two of one class cannot fail.
const PLAIN_KEYS: [&str; 4] = ["java/util/UUID", "java/time/Instant", "java/time/LocalDate", "java/time/Duration"];

/// For a `HashMap`, with one of each kind of key that it holds. A crowded bucket also compares its keys.
pub fn hash(machine: &mut Access, key: Value, known: &[Value]) -> Result<(), Stop> {
    for &other in known.iter().chain([&key]) {
        let Some(other) = machine.object(other)? else { continue };
        let class = machine.class(other)?;
        if !is_plain(&class) && is_comparable(machine, &class)? {
            refuse!("a growing map may compare its keys, which are of the class {}", class.java_name());
        }
    }
    let Some(key) = machine.object(key)? else { return Ok(()) };
    if !is_plain(&*machine.class(key)?) {
        machine.call_pure(key, "hashCode", "()I")?;
        // The map leaves a null key out only of a plain bucket.
        for &other in known {
            machine.call_pure_with(key, "equals", "(Ljava/lang/Object;)Z", &[other])?;
        }
    }
    Ok(())
}

/// The same for a `TreeMap`. An empty one compares the key with itself.
pub fn compare(machine: &mut Access, map: Ref, key: Value, known: &[Value]) -> Result<(), Stop> {
    compare_with(machine, map, key, &[known, &[key]].concat())
}

/// For a collection with a `comparator`, or else the natural order.
pub fn compare_with(machine: &mut Access, collection: Ref, key: Value, others: &[Value]) -> Result<(), Stop> {
    let comparator = machine.read_named(collection, "comparator")?;
    let comparator = machine.object(comparator)?;
    for &other in others {
        if let Some(comparator) = comparator {
            machine.call_pure_with(comparator, "compare", "(Ljava/lang/Object;Ljava/lang/Object;)I", &[key, other])?;
            continue;
        }
        let (key, known) = (machine.require_object(key)?, machine.require_object(other)?);
        let class = machine.class(key)?;
        if !is_comparable(machine, &class)? {
            refuse!("it keeps a {} in order, though that has none", class.java_name());
        }
        if !is_plain(&class) || machine.class_of(known)? != class.id {
            machine.call_pure_with(key, "compareTo", "(Ljava/lang/Object;)I", &[other])?;
        }
    }
    Ok(())
}

fn is_plain(class: &Class) -> bool {
    is_immutable(class) || PLAIN_KEYS.iter().any(|name| class.is(name))
}

fn is_comparable(machine: &mut Access, class: &Class) -> Result<bool, Stop> {
    Ok(machine.classes().all_interfaces(class)?.iter().any(|it| it.is("java/lang/Comparable")))
}
