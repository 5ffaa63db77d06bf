//! Collections of the JDK's that are known only by their size and by what they may hold.
//!
//! A summary speaks of one real collection, and is the same throughout a proof. It says that the collection is
//! well-formed, and that each of its elements, or of a map each key and value, is one of those listed. The checker has the agent
//! confirm that for the hold, and the models refuse whatever would break it. The collection's own code never runs on its
//! fields, since the machine refuses that, nor on its nodes, since the checker does.
//!
//! Two of those hidden fields serve as cells for what does change: the size, and a lower bound on the number of *lasting*
//! elements. A work list never runs empty if each lasting element that is taken brings another.

use std::rc::Rc;

use hangproof_bytecode::access;
use hangproof_trace::fact::ObjectId;
use hangproof_world::{Class, FieldRef, Holder, Location, Refusal, World, refusal, refuse, wrong_answer};

use super::{Dependency, Machine, Sharing, State, Stop, Summaries, Summary, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Array,
    Links,
    Circle,
    Table,
    Tree,
    Heap,
    /// Nodes that are linked forwards, without a count.
    Chain,
    /// The same with a count, under locks.
    Guarded,
}

impl Shape {
    /// A subclass has none, since it may override anything.
    pub fn of(class: &Class) -> Option<Shape> {
        let shape = match class.name.strip_prefix("java/util/")? {
            "ArrayList" => Shape::Array,
            "LinkedList" => Shape::Links,
            "ArrayDeque" => Shape::Circle,
            "HashMap" | "LinkedHashMap" => Shape::Table,
            "TreeMap" => Shape::Tree,
            "PriorityQueue" => Shape::Heap,
            "concurrent/ConcurrentLinkedQueue" => Shape::Chain,
            "concurrent/LinkedBlockingQueue" => Shape::Guarded,
            _ => return None,
        };
        class.is(&class.name).then_some(shape)
    }

    pub fn is_map(self) -> bool {
        matches!(self, Shape::Table | Shape::Tree)
    }

    pub fn is_list(self) -> bool {
        matches!(self, Shape::Array | Shape::Links)
    }

    /// Whether it hides no fields for numbers, so that its counts are kept in two cells beyond its last field.
    pub fn has_extra_cells(self) -> bool {
        matches!(self, Shape::Chain | Shape::Guarded)
    }

    fn storage(self) -> &'static str {
        match self {
            Shape::Array => "elementData",
            Shape::Links => "first",
            Shape::Circle => "elements",
            Shape::Table => "table",
            Shape::Tree => "root",
            Shape::Heap => "queue",
            Shape::Chain | Shape::Guarded => "head",
        }
    }
}

/// A real collection that can be summarised.
pub struct Collection {
    pub id: ObjectId,
    pub shape: Shape,
    class: Rc<Class>,
}

impl Collection {
    pub fn new(world: &mut World, id: ObjectId) -> Result<Collection, Refusal> {
        let class = world.snapshot.object(id)?.class;
        let class = world.classes.class(class)?;
        let shape = Shape::of(&class).ok_or_else(|| refusal!("a {} has no summary", class.java_name()))?;
        Ok(Collection { id, shape, class })
    }

    fn location(&self, name: &str) -> Result<Location, Refusal> {
        Ok(Location::of(self.id, self.class.slot(name).ok_or_else(wrong_answer)?.slot))
    }

    /// The cells for its size and for the number of its lasting elements.
    pub fn counts(&self) -> Result<[Location; 2], Refusal> {
        if self.shape.has_extra_cells() {
            return Ok([0, 1].map(|number| Location::of(self.id, self.class.slots.len() as u32 + number)));
        }
        let [size, lasting] = if self.shape == Shape::Circle { ["tail", "head"] } else { ["size", "modCount"] };
        Ok([self.location(size)?, self.location(lasting)?])
    }

    pub fn at_hold(&self, world: &mut World, name: &str) -> Result<Value, Refusal> {
        Ok(world.snapshot.datum(self.location(name)?)?.into())
    }

    /// None if it keeps no count.
    pub fn size_at_hold(&self, world: &mut World) -> Result<Option<u32>, Refusal> {
        let number = |world: &mut World, name| self.at_hold(world, name)?.bits().ok_or_else(wrong_answer);
        let size = match self.shape {
            Shape::Circle => {
                let elements = self.storage(world)?.ok_or_else(wrong_answer)?;
                let capacity = i64::from(world.snapshot.object(elements)?.length).max(1);
                (number(world, "tail")? - number(world, "head")?).rem_euclid(capacity)
            }
            Shape::Chain => return Ok(None),
            Shape::Guarded => {
                let counter = self.at_hold(world, "count")?.real().ok_or_else(wrong_answer)?;
                let class = world.snapshot.object(counter).map(|it| it.class).and_then(|it| world.classes.class(it))?;
                let cell = Location::of(counter, class.slot("value").ok_or_else(wrong_answer)?.slot);
                Value::from(world.snapshot.datum(cell)?).bits().ok_or_else(wrong_answer)?
            }
            _ => number(world, "size")?,
        };
        u32::try_from(size).map(Some).map_err(|_| refusal!("a {} has a negative size", self.class.java_name()))
    }

    /// Its array, or its first node.
    pub fn storage(&self, world: &mut World) -> Result<Option<ObjectId>, Refusal> {
        self.at_hold(world, self.shape.storage()).map(Value::real)
    }
}

impl Summaries {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.collections.is_empty() && self.ring.is_none()
    }

    pub fn of(&self, id: ObjectId) -> Option<&Summary> {
        self.collections.iter().find(|summary| summary.collection == id)
    }

    /// The held thread's state, with the counts of each summary, and with members for the nodes of the ring.
    pub fn enter(&self, world: &mut World, held: &State) -> Result<State, Refusal> {
        let mut state = held.clone();
        for summary in self.collections.iter() {
            let collection = Collection::new(world, summary.collection)?;
            let size = collection.size_at_hold(world)?.map_or(Value::Any, |size| Value::Bits(size.into()));
            let counts = [size, (summary.lasting > 0).into()];
            state.heap.written.extend(collection.counts()?.into_iter().zip(counts));
        }
        self.ring.iter().try_for_each(|ring| ring.enter(world, &mut state.slots, &mut state.heap))?;
        Ok(state)
    }
}

impl Machine<'_> {
    /// Notes an access to a real object, by anything but the models of summaries.
    #[inline]
    pub(super) fn keep_out_of_summaries(&mut self, id: ObjectId, field: Option<FieldRef>) -> Result<(), Stop> {
        if self.rules.summaries.is_empty() { Ok(()) } else { self.note_touched(id, field) }
    }

    fn note_touched(&mut self, id: ObjectId, field: Option<FieldRef>) -> Result<(), Stop> {
        self.notes.touched.insert(id);
        if let Some(field) = field.filter(|_| self.rules.summaries.of(id).is_some())
            && !self.context.world.classes.field(field)?.has(access::FINAL)
        {
            refuse!("it calls {}, and the contents of that growing collection are not followed", self.frame.method);
        }
        Ok(())
    }

    /// Every node of a list or a tree leads to its first, and only an iterator, which leads to its queue, holds a
    /// queue's. Those of a table do not, so a walk may have met one unnoticed.
    fn shares(&mut self, collection: &Collection) -> Result<bool, Stop> {
        let (sharing, storage) = (&self.rules.sharing, collection.storage(&mut self.context.world)?);
        Ok(storage.into_iter().chain([collection.id]).any(|id| sharing.is_shared(Holder::Object(id)))
            || (collection.shape == Shape::Table && !matches!(sharing, Sharing::Nothing)))
    }

    /// Its size and the number of its lasting elements, unless another thread is free to change it.
    pub(super) fn summary_counts(&mut self, collection: &Collection) -> Result<[Value; 2], Stop> {
        let location = collection.location(collection.shape.storage())?;
        let shared = self.shares(collection)?.then_some(Dependency::Shared(location));
        if !self.stays_as_it_is(shared) {
            refuse!("another thread may change a {} that it uses", collection.class.java_name());
        }
        let [size, lasting] = collection.counts()?.map(|cell| self.heap.at(&mut self.context.world, cell));
        Ok([size?, lasting?])
    }

    pub(super) fn set_summary_counts(&mut self, collection: &Collection, counts: [Value; 2]) -> Result<(), Stop> {
        self.heap.written.extend(collection.counts()?.into_iter().zip(counts));
        Ok(())
    }

    /// Whoever can reach the collection can then reach the value.
    pub(super) fn publish_in(&mut self, collection: &Collection, value: Value) -> Result<(), Stop> {
        if self.shares(collection)? {
            self.publish(collection.location(collection.shape.storage())?, value)?;
        }
        Ok(())
    }
}
