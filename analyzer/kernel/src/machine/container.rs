//! The collections whose fields may be [`Value::Grown`], and when one of them is well-formed.

use hangproof_world::{Class, Refusal, World};

use super::{Heap, Ref, Value};

pub struct Container {
    class: &'static str,
    storage: &'static str,
    storage_class: &'static str,
    /// Positions in the storage.
    counts: &'static [&'static str],
    /// How the storage is encoded, where this JDK has such fields.
    encoding: &'static [&'static str],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Condition {
    Grown,
    /// Its counts are known and lie within this storage.
    WellFormed(Ref),
    Other,
}

const OBJECTS: &str = "[Ljava/lang/Object;";

const CONTAINERS: [Container; 5] = [
    Container::new("java/util/ArrayList", "elementData", OBJECTS, &["size"]),
    Container::new("java/util/Vector", "elementData", OBJECTS, &["elementCount"]),
    Container::new("java/util/ArrayDeque", "elements", OBJECTS, &["head", "tail"]),
    Container::new("java/io/ByteArrayOutputStream", "buf", "[B", &["count"]),
    Container {
        encoding: &["coder", "maybeLatin1"],
        ..Container::new("java/lang/AbstractStringBuilder", "value", "[B", &["count"])
    },
];

impl Container {
    const fn new(
        class: &'static str,
        storage: &'static str,
        storage_class: &'static str,
        counts: &'static [&'static str],
    ) -> Self {
        Container { class, storage, storage_class, counts, encoding: &[] }
    }

    pub fn of(class: &Class) -> Option<&'static Container> {
        CONTAINERS.iter().find(|container| class.extends(container.class))
    }

    /// The slots that are `Grown` together, the storage's first.
    pub fn slots(&self, class: &Class) -> Vec<u32> {
        let names = [self.storage].into_iter().chain(self.counts.iter().chain(self.encoding).copied());
        names.filter_map(|name| self.slot(class, name)).collect()
    }

    pub fn count_slots(&self, class: &Class) -> Vec<u32> {
        self.counts.iter().filter_map(|name| self.slot(class, name)).collect()
    }

    pub fn storage_slot(&self, class: &Class) -> Option<u32> {
        self.slot(class, self.storage)
    }

    /// A subclass may have a field of the same name, but only after the container's own.
    fn slot(&self, class: &Class, name: &str) -> Option<u32> {
        class.lineage().find(|class| class.is(self.class))?.slot(name).map(|field| field.slot)
    }

    pub fn condition(world: &mut World, heap: &Heap, object: Ref) -> Result<Condition, Refusal> {
        let class = heap.class_of(world, object).and_then(|class| world.classes.class(class))?;
        let Some(container) = Container::of(&class) else { return Ok(Condition::Other) };
        let values = container.slots(&class).into_iter().map(|slot| heap.cell(world, object, slot));
        let values = values.collect::<Result<Vec<_>, _>>()?;
        if values.len() <= container.counts.len() || matches!(object, Ref::Real(id) if heap.blurred.contains(&id)) {
            return Ok(Condition::Other);
        }
        if values.iter().all(|value| value.is_grown()) {
            return Ok(Condition::Grown);
        }
        let (Value::Object(storage), (counts, encoding)) = (values[0], values[1..].split_at(container.counts.len()))
        else {
            return Ok(Condition::Other);
        };
        let storage_class = heap.class_of(world, storage).and_then(|class| world.classes.class(class))?;
        let (Value::Bits(length), Value::Bits(shift @ 0..=1)) =
            (heap.length_of(world, storage)?, encoding.first().copied().unwrap_or(Value::Bits(0)))
        else {
            return Ok(Condition::Other);
        };
        // The two ends of a deque are indices, and a lone count may equal the length.
        let most = length - i64::from(counts.len() > 1);
        let fits = |count: &Value| count.bits().is_some_and(|count| count >= 0 && count << shift <= most);
        // On JDK 8 a builder has no encoding, and holds characters.
        let wanted = if encoding.is_empty() && !container.encoding.is_empty() { "[C" } else { container.storage_class };
        let is_well_formed = storage_class.name == wanted && counts.iter().all(fits);
        Ok(if is_well_formed { Condition::WellFormed(storage) } else { Condition::Other })
    }
}
