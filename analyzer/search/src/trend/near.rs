//! What lies within a few fields of a value. That is where an iterator, a stream or a parser keeps its position.

use std::collections::{BTreeMap, VecDeque};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use hangproof_bytecode::{BOXES, Type};
use hangproof_kernel::machine::Value;
use hangproof_trace::fact::{Datum, ObjectId, PAGE};
use hangproof_trace::question::Question;
use hangproof_world::{Class, Location, Refusal, World, ask};
use rustc_hash::FxHashSet;

const MOST_OBJECTS: usize = 48;
const MOST_ELEMENTS: u32 = 4;
/// What these hold is not the loop's.
const BORDERS: [&str; 4] = ["java/lang/Class", "java/lang/ClassLoader", "java/lang/Thread", "java/lang/ref/Reference"];

#[derive(Default)]
pub struct Near {
    /// By the way to each, such as `.list.size`. The value itself has the empty one.
    pub readings: BTreeMap<String, Reading>,
    /// Whether a socket, pipe or device is among it, which may bring anything.
    pub has_channel: bool,
    /// Whether the value is an object whose fields are all the JDK's.
    pub is_of_jdk: bool,
    /// The first letters, if the value is a text in Latin-1.
    pub start: Vec<u16>,
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Reading {
    Count(i64),
    /// It stands for a class, some contents or another value that has no direction.
    Mark(u64),
}

impl Near {
    pub fn of(world: &mut World, declared: Type, datum: Datum, depth: usize) -> Near {
        let (mut near, mut seen) = (Near::default(), FxHashSet::default());
        let mut pending = VecDeque::from([(String::new(), declared, datum, depth)]);
        while let Some((path, declared, datum, depth)) = pending.pop_front() {
            let (declared, datum) = unboxed(world, datum).unwrap_or((declared, datum));
            match (datum, declared) {
                (Datum::Object(id), _) if seen.len() < MOST_OBJECTS && seen.insert(id) => {
                    // An object may have been collected since the glance.
                    let parts = near.open(world, &path, id).unwrap_or_default().into_iter();
                    let parts = parts.filter(|(_, _, part)| depth > 0 || !matches!(part, Datum::Object(_)));
                    pending.extend(parts.map(|(name, declared, part)| {
                        (format!("{path}{name}"), declared, part, depth.saturating_sub(1))
                    }));
                }
                (Datum::Bits(bits), Type::Int | Type::Long) => drop(near.readings.insert(path, Reading::Count(bits))),
                (Datum::Bits(bits), _) => near.mark(&path, bits),
                (Datum::Null, _) => near.mark(&path, ()),
                (Datum::Object(_) | Datum::Unread, _) => {}
            }
        }
        near
    }

    pub fn count(&self, path: &str) -> Option<i64> {
        if let Reading::Count(count) = self.readings.get(path)? { Some(*count) } else { None }
    }

    fn mark(&mut self, path: &str, value: impl std::hash::Hash) {
        self.readings
            .insert(path.to_owned(), Reading::Mark(BuildHasherDefault::<DefaultHasher>::new().hash_one(value)));
    }

    /// Notes the object's class, and gives its parts.
    fn open(&mut self, world: &mut World, path: &str, id: ObjectId) -> Result<Vec<(String, Type, Datum)>, Refusal> {
        let (class, length) = world.snapshot.object(id).map(|object| (object.class, object.length))?;
        let class = world.classes.class(class)?;
        self.mark(path, &class.name);
        let has_all_fields = |it: &Class| it.is_jdk() && it.slots.len() == class.slots.len();
        self.is_of_jdk |= path.is_empty() && class.element.is_none() && class.lineage().any(has_all_fields);
        let mut cell = |slot| world.snapshot.datum(Location::of(id, slot));
        let count = |name: &str, count: u64| (name.to_owned(), Type::Long, Datum::Bits(count as i64));
        match class.element {
            _ if BORDERS.iter().any(|name| class.extends(name)) => Ok(Vec::new()),
            Some(Type::Reference) => {
                let element = |index| Ok((format!("[{index}]"), Type::Reference, cell(index)?));
                (0..length.min(MOST_ELEMENTS)).map(element).chain([Ok(count(".length", length.into()))]).collect()
            }
            Some(_) => {
                let first = (0..length.min(PAGE)).map(cell).collect::<Result<Vec<_>, _>>()?;
                if path == ".value" {
                    self.start =
                        first.iter().filter_map(|&it| Some(u16::from(Value::from(it).bits()? as u8))).collect();
                }
                self.mark(path, first);
                Ok(vec![count(".length", length.into())])
            }
            None if class.is("java/io/FileDescriptor") => {
                let Some(Datum::Bits(descriptor)) = class.slot("fd").map(|it| cell(it.slot)).transpose()? else {
                    return Ok(Vec::new());
                };
                let position = ask!(world, Question::Position(descriptor as i32), Position);
                self.has_channel |= position.is_err();
                position.map(|position| vec![count(".offset", position.offset), count(".length", position.length)])
            }
            None => fields(&class, cell),
        }
    }
}

/// A box may be seen whole in one glance, and only by its number in the next.
fn unboxed(world: &mut World, datum: Datum) -> Option<(Type, Datum)> {
    let Datum::Object(id) = datum else { return None };
    let class = world.snapshot.object(id).map(|object| object.class).and_then(|it| world.classes.class(it)).ok()?;
    let field = class.slot("value").filter(|_| BOXES.contains(&&*class.name))?;
    Some((field.declared, world.snapshot.datum(Location::of(id, field.slot)).ok()?))
}

fn fields(
    class: &Class,
    mut cell: impl FnMut(u32) -> Result<Datum, Refusal>,
) -> Result<Vec<(String, Type, Datum)>, Refusal> {
    // A string works its hash out when it is first asked for it.
    let fields = class.slots.iter().filter(|field| !class.is("java/lang/String") || field.name == "value");
    // A collection counts its changes, even those that undo each other.
    let fields = fields.filter(|field| field.name != "modCount");
    fields.map(|it| Ok((format!(".{}", it.name), it.reference.declared, cell(it.reference.slot)?))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arrays_that_differ_only_in_signs_get_marks_of_their_own() {
        let mut near = Near::default();
        for signs in 0..16i64 {
            near.mark(&signs.to_string(), [0, 1, 2, 3].map(|bit| Datum::Bits(signs >> bit << 63)));
        }
        let marks: Vec<_> = near.readings.values().collect();
        assert!((0..marks.len()).all(|index| !marks[..index].contains(&marks[index])));
    }
}
