//! The methods of a collection that has a [`Summary`]. Any other runs its real code, which is refused as soon as it
//! comes to the collection's fields.
//!
//! A size that would pass the largest `int` counts as running out of memory.

mod maps;
mod queues;

use hangproof_bytecode::Kind;
use hangproof_bytecode::arithmetic::{Binary, Comparison};
use hangproof_world::{Class, refuse};

use super::{Call, DECLINED, Modelled, returned};
use crate::machine::{Access, Assumption, Collection, Element, Hint, Ref, Shape, Stop, Summary, Value};

const OBJECT: &str = "Ljava/lang/Object;";
const MOST_ADDED: i64 = 256;

struct Summarised<'a, 'm, 'r> {
    machine: &'a mut Access<'m, 'r>,
    collection: Collection,
    summary: Summary,
    size: Value,
    lasting: Value,
}

pub fn run(machine: &mut Access, call: &Call) -> Modelled {
    let Some((collection, summary)) = machine.summary(call.arguments[0])? else { return DECLINED };
    let [size, lasting] = machine.summary_counts(&collection)?;
    let mut it = Summarised { machine, collection, summary, size, lasting };
    let parameters = call.method.descriptor.split_once(')').map_or("", |(start, _)| &start[1..]).replace(OBJECT, "O");
    let result = match (&*call.method.name, &*parameters, it.collection.shape) {
        ("size", "", _) => Some(it.exact_size()?),
        ("isEmpty", "", _) => Some(it.is_empty()?.into()),
        (name, parameters, Shape::Table | Shape::Tree) => it.as_map(name, parameters, &call.arguments[1..])?,
        (name, parameters, Shape::Heap | Shape::Guarded) => it.as_queue(name, parameters, &call.arguments[1..])?,
        (name, parameters, _) => it.as_sequence(name, parameters, &call.arguments[1..])?,
    };
    let Some(result) = result else { return DECLINED };
    // A size that was never known would only grow into a long term.
    let size = if it.collection.shape == Shape::Chain { Value::Any } else { it.size };
    it.machine.set_summary_counts(&it.collection, [size, it.lasting])?;
    returned(result)
}

impl Summarised<'_, '_, '_> {
    /// None for a method that has no model, or that is about to throw.
    fn as_sequence(&mut self, name: &str, parameters: &str, arguments: &[Value]) -> Result<Option<Value>, Stop> {
        Ok(match (name, parameters) {
            ("add" | "addLast" | "offer" | "offerLast", "O") => Some(self.add(arguments[0])?),
            ("addFirst" | "offerFirst" | "push", "O") => Some(self.insert(arguments[0])?),
            ("add", "IO") if arguments[0] == Value::Bits(0) => Some(self.insert(arguments[1])?),
            ("addAll", "Ljava/util/Collection;") => Some(self.add_all(arguments[0])?),
            ("poll" | "pollFirst" | "pollLast", "") => Some(self.end(true)?.unwrap_or(Value::Null)),
            ("peek" | "peekFirst" | "peekLast", "") => Some(self.end(false)?.unwrap_or(Value::Null)),
            ("remove" | "removeFirst" | "removeLast" | "pop", "") => self.end(true)?,
            ("element" | "getFirst" | "getLast", "") => self.end(false)?,
            ("get" | "remove", "I") => self.at(arguments[0], name == "remove")?,
            _ => None,
        })
    }

    fn test(&mut self, how: Comparison, left: Value, right: Value) -> Result<bool, Stop> {
        self.machine.test(Kind::Int, how, left, right)
    }

    fn plus(&mut self, count: Value, amount: i64) -> Value {
        self.machine.binary(Kind::Int, Binary::Add, count, Value::Bits(amount))
    }

    fn exact_size(&mut self) -> Result<Value, Stop> {
        if self.size == Value::Any {
            self.size = self.machine.draw(Kind::Int);
        }
        for least in [Value::Bits(0), self.lasting] {
            self.machine.suppose(Kind::Int, Comparison::GreaterOrEqual, self.size, least)?;
        }
        Ok(self.size)
    }

    fn is_empty(&mut self) -> Result<bool, Stop> {
        if self.test(Comparison::Greater, self.lasting, Value::Bits(0))? {
            return Ok(false);
        }
        let size = self.exact_size()?;
        self.test(Comparison::Equal, size, Value::Bits(0))
    }

    /// The first kind that the value is of. Refuses one that would break the summary.
    fn admit(&mut self, value: Value) -> Result<usize, Stop> {
        self.machine.assume(Assumption::Memory);
        self.machine.require_writable(Some(Ref::Real(self.collection.id)))?;
        self.machine.publish_in(&self.collection, value)?;
        let kinds = self.kinds_of(value)?;
        let position = self.summary.elements.iter().position(|it| *it == Element::Anything || kinds.contains(it));
        if position.is_none() {
            self.machine.hint(Hint::Adds(self.collection.id, kinds.first().copied().unwrap_or(Element::Anything)));
        }
        let Some(position) = position else { refuse!("it adds ever new kinds of things to a collection") };
        Ok(position)
    }

    /// The narrowest first.
    fn kinds_of(&mut self, value: Value) -> Result<Vec<Element>, Stop> {
        Ok(match value {
            Value::Null => vec![Element::Null],
            Value::Object(object) => {
                let itself = value.real().filter(|&id| !self.machine.is_stand_in(id)).map(Element::Object);
                itself.into_iter().chain([Element::Instance(self.machine.class_of(object)?)]).collect()
            }
            _ => Vec::new(),
        })
    }

    /// One value for each kind of element.
    fn representatives(&mut self) -> Result<Vec<Value>, Stop> {
        self.summary.elements.iter().map(|&element| self.machine.representative(element)).collect()
    }

    fn add(&mut self, value: Value) -> Result<Value, Stop> {
        if !self.collection.shape.is_list() && self.machine.object(value)?.is_none() {
            refuse!("it adds null to a queue");
        }
        let is_lasting = self.admit(value)? < self.summary.lasting;
        self.sift(Some(value))?;
        for count in [self.size, self.lasting] {
            self.machine.suppose(Kind::Int, Comparison::Less, count, Value::Bits(i32::MAX.into()))?;
        }
        (self.size, self.lasting) = (self.plus(self.size, 1), self.plus(self.lasting, is_lasting.into()));
        Ok(true.into())
    }

    fn insert(&mut self, value: Value) -> Result<Value, Stop> {
        self.require_whole()?;
        self.add(value)
    }

    /// The two lists ask the other collection for its array. What a queue asks depends on the release, so the other must
    /// be one for which that makes no difference.
    fn add_all(&mut self, other: Value) -> Result<Value, Stop> {
        let other = self.machine.not_null(other)?;
        let class = self.machine.class(other)?;
        if !self.collection.shape.is_list() && !self.is_plain_collection(other, &class)? {
            refuse!("it adds a {} to a queue", class.java_name());
        }
        let array = self.machine.call_pure(other, "toArray", &format!("()[{OBJECT}"))?;
        let array = self.machine.require_object(array)?;
        if self.machine.length(array)?.bits().is_none_or(|length| length > MOST_ADDED) {
            refuse!("it adds more than {MOST_ADDED} things at once");
        }
        let elements = self.machine.elements(array)?;
        elements.iter().try_for_each(|&element| self.add(element).map(drop))?;
        Ok((!elements.is_empty()).into())
    }

    fn is_plain_collection(&mut self, other: Ref, class: &Class) -> Result<bool, Stop> {
        let lists = ["ImmutableCollections$List12", "ImmutableCollections$ListN", "Arrays$ArrayList"];
        let small = ["Collections$EmptyList", "Collections$SingletonList"];
        if lists.iter().chain(&small).any(|name| class.is(&format!("java/util/{name}"))) {
            return Ok(true);
        }
        Ok(class.is("java/util/ArrayList") && self.machine.is_well_formed(other)?)
    }

    /// For what moves elements to other indices.
    fn require_whole(&mut self) -> Result<(), Stop> {
        if self.summary.from > 0 {
            self.machine.hint(Hint::ReadsFrom(self.collection.id, 0));
            refuse!("it uses the start of a list that keeps growing");
        }
        Ok(())
    }

    fn end(&mut self, removes: bool) -> Result<Option<Value>, Stop> {
        self.require_whole()?;
        if self.is_empty()? { Ok(None) } else { self.any_element(removes).map(Some) }
    }

    fn at(&mut self, index: Value, removes: bool) -> Result<Option<Value>, Stop> {
        let size = self.exact_size()?;
        if self.test(Comparison::Less, index, Value::Bits(0))? || self.test(Comparison::GreaterOrEqual, index, size)? {
            return Ok(None);
        }
        if removes {
            self.require_whole()?;
        }
        if self.test(Comparison::Less, index, Value::Bits(self.summary.from.into()))? {
            self.machine.hint(Hint::ReadsFrom(self.collection.id, index.bits().unwrap_or(0) as u32));
            refuse!("it goes back in a list that keeps growing");
        }
        self.any_element(removes).map(Some)
    }

    /// The collection is not empty.
    fn any_element(&mut self, removes: bool) -> Result<Value, Stop> {
        let (size, Summary { lasting, ref elements, .. }) = (self.exact_size()?, self.summary.clone());
        let are_all_lasting =
            (1..elements.len()).contains(&lasting) && self.test(Comparison::LessOrEqual, size, self.lasting)?;
        let choice = self.machine.choose(if are_all_lasting { lasting } else { elements.len() })?;
        let Some(&element) = elements.get(choice) else { refuse!("it takes from a collection of unknown things") };
        self.machine.hint(Hint::Takes(self.collection.id, element));
        if removes {
            self.machine.require_writable(Some(Ref::Real(self.collection.id)))?;
            self.sift(None)?;
            self.size = self.plus(size, -1);
            if choice < lasting && self.test(Comparison::Greater, self.lasting, Value::Bits(0))? {
                self.lasting = self.plus(self.lasting, -1);
            }
        }
        self.machine.representative(element)
    }
}
