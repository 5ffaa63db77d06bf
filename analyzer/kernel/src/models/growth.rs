//! Collections that only grow. Appending to a well-formed one succeeds, short of memory, and leaves it well-formed,
//! so its contents need not be tracked. Whatever else reads such a collection gets `Any`.

use hangproof_bytecode::Kind;
use hangproof_bytecode::arithmetic::Binary;
use hangproof_bytecode::step::{Domain, not_null};

use super::text::is_known_text;
use super::{Call, DECLINED, DONE, Modelled, returned};
use crate::machine::{Assumption, Heap, Machine, Ref, Stop, Value};
use hangproof_world::Refusal;
use hangproof_world::{Class, World};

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

    /// A subclass may have a field of the same name, but only after the container's own.
    fn slot(&self, class: &Class, name: &str) -> Option<u32> {
        class.lineage().find(|class| class.is(self.class))?.slot(name).map(|field| field.slot)
    }

    pub fn condition(world: &mut World, heap: &Heap, object: Ref) -> Result<Condition, Refusal> {
        let class = heap.class_of(world, object).and_then(|class| world.class(class))?;
        let Some(container) = Container::of(&class) else { return Ok(Condition::Other) };
        let values = container.slots(&class).into_iter().map(|slot| heap.cell(world, object, slot));
        let values = values.collect::<Result<Vec<_>, _>>()?;
        if values.len() <= container.counts.len() || matches!(object, Ref::Real(id) if heap.blurred.contains(&id)) {
            return Ok(Condition::Other);
        }
        if values.iter().all(|&value| value == Value::Grown) {
            return Ok(Condition::Grown);
        }
        let (Value::Object(storage), (counts, encoding)) = (values[0], values[1..].split_at(container.counts.len()))
        else {
            return Ok(Condition::Other);
        };
        let storage_class = heap.class_of(world, storage).and_then(|class| world.class(class))?;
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

    /// Like [`condition`](Self::condition), but mindful of other threads.
    pub fn inspect(machine: &mut Machine, object: Ref) -> Result<Condition, Stop> {
        let class = machine.class(object)?;
        let Some(container) = Container::of(&class) else { return Ok(Condition::Other) };
        let fields = container.slots(&class).into_iter().map(|slot| class.slots[slot as usize].reference);
        if machine.may_be_changed(object, fields)? {
            return Ok(Condition::Other);
        }
        Ok(Container::condition(&mut machine.context.world, &machine.heap, object)?)
    }
}

/// Runs `append` in place of the real method if the receiver has grown out of sight.
fn if_grown(machine: &mut Machine, call: &Call, append: impl FnOnce(&mut Machine, Ref) -> Modelled) -> Modelled {
    let receiver = machine.require_object(call.arguments[0])?;
    // A quick look first: this runs for every element that any list gets.
    let class = machine.class(receiver)?;
    let first = Container::of(&class).and_then(|container| container.slot(&class, container.storage));
    let Some(first) = first else { return DECLINED };
    if machine.heap.cell(&mut machine.context.world, receiver, first)? != Value::Grown
        || Container::inspect(machine, receiver)? != Condition::Grown
    {
        return DECLINED;
    }
    machine.notes.assumptions.insert(Assumption::Memory);
    machine.require_writable(Some(receiver))?;
    append(machine, receiver)
}

pub fn add(machine: &mut Machine, call: &Call) -> Modelled {
    if_grown(machine, call, |machine, list| {
        let count = machine.read_named(list, "modCount")?;
        let count = machine.binary(Kind::Int, Binary::Add, count, Value::Bits(1));
        machine.write_named(list, "modCount", count)?;
        returned(true)
    })
}

pub fn add_not_null(machine: &mut Machine, call: &Call) -> Modelled {
    if_grown(machine, call, |machine, _| not_null(machine, call.arguments[1]).and(DONE))
}

pub fn write(machine: &mut Machine, call: &Call) -> Modelled {
    if_grown(machine, call, |machine, _| {
        let &[_, bytes, start, count] = call.arguments else { return DONE };
        let bytes = machine.require_object(bytes)?;
        match [machine.length(bytes)?, start, count].map(Value::bits) {
            [Some(length), Some(start @ 0..), Some(count @ 0..)] if start + count <= length => DONE,
            _ => DECLINED,
        }
    })
}

/// A builder that is given text that is not known stops being tracked.
pub fn append(machine: &mut Machine, call: &Call) -> Modelled {
    let builder = machine.require_object(call.arguments[0])?;
    if !is_known_text(machine, call.arguments[1])?
        && let Condition::WellFormed(storage) = Container::inspect(machine, builder)?
    {
        let class = machine.class(builder)?;
        machine.scribble(storage, Value::Any)?;
        for slot in Container::of(&class).map(|container| container.slots(&class)).unwrap_or_default() {
            machine.write_field(Some(builder), class.slots[slot as usize].reference, Value::Grown)?;
        }
    }
    if_grown(machine, call, |_, builder| returned(builder))
}
