//! Whether one of the JDK's collections is well-formed, and holds only what it is said to, and whether a chain is a
//! ring. Either may have millions of elements, so they are looked at here and get no ids.
//!
//! Another thread may be changing it. So every walk is bounded, and a field is read only of its own class.

mod queues;

use std::ops::Range;
use std::rc::Rc;

use hangproof_trace::fact::ObjectId;
use hangproof_trace::question::{Contents, Element};

use super::Answerer;
use super::registry::{KnownClass, id_of};
use crate::hold::Hold;
use crate::jvm::{Field, Kind, Local, Object, Result};

/// No red-black tree of an `int`'s worth of entries is deeper.
const DEEPEST_TREE: u32 = 64;
const ELEMENTS_AT_ONCE: u32 = 256;
/// After so many elements it is asked whether the thread is still held.
const ELEMENTS_PER_CHECK: u32 = 1 << 14;

struct Census<'a, 't> {
    answerer: &'a Answerer<'t>,
    hold: &'a dyn Hold,
    contents: &'a Contents,
    classes: Vec<(Element, Rc<KnownClass>)>,
    count: u32,
    has_lasting: bool,
}

impl Answerer<'_> {
    /// False if it holds something else. It fails if the collection is not well-formed. `side` is the field of a map's
    /// entries that is meant.
    pub(super) fn holds(&self, contents: &Contents, side: &str, hold: &dyn Hold) -> Result<bool> {
        let collection = self.registry.live_object(contents.collection)?;
        let class_of = |&element: &Element| match element {
            Element::Instance(class) => Some(self.registry.class(class).map(|class| (element, class))),
            _ => None,
        };
        let classes = contents.elements.iter().filter_map(class_of).collect::<Result<_>>()?;
        let mut census = Census { answerer: self, hold, contents, classes, count: contents.from, has_lasting: false };
        let fits = match &*self.env.signature(&self.env.class_of(&collection))? {
            "Ljava/util/ArrayList;" => census.list(&collection)?,
            "Ljava/util/ArrayDeque;" => census.deque(&collection)?,
            "Ljava/util/LinkedList;" => census.links(&collection)?,
            "Ljava/util/HashMap;" => census.table(&collection, "java.util.HashMap$Node", side)?,
            "Ljava/util/LinkedHashMap;" => census.table(&collection, "java.util.LinkedHashMap$Entry", side)?,
            "Ljava/util/TreeMap;" => census.tree(&collection, side)?,
            "Ljava/util/PriorityQueue;" => census.heap(&collection)?,
            "Ljava/util/concurrent/LinkedBlockingQueue;" => census.guarded(&collection)?,
            "Ljava/util/concurrent/ConcurrentLinkedQueue;" => {
                return Ok(census.chain(&collection)? && (census.has_lasting || contents.lasting == 0));
            }
            _ => return Err("that is no collection with a summary".into()),
        };
        require(!fits || census.count == contents.size)?;
        Ok(fits && (census.has_lasting || contents.lasting == 0))
    }

    /// A chain that comes round elsewhere is noticed by Brent's method.
    pub(super) fn is_ring(
        &mut self,
        start: ObjectId,
        slot: u32,
        outsiders: &[ObjectId],
        hold: &dyn Hold,
    ) -> Result<bool> {
        let (env, start) = (self.env, self.registry.live_object(start)?);
        let class = self.registry.know_class(&env.class_of(&start))?;
        let link = class.instance_fields(env)?.get(slot as usize).filter(|field| field.kind == Kind::Reference);
        let link = *link.ok_or("that slot does not hold a reference")?;
        let (mut upcoming, mut milestone) = (env.read(&start, link).object(), None::<Local>);
        for count in 1u32.. {
            let Some(node) = upcoming.filter(|node| env.is_same(&env.class_of(node), &class.mirror)) else { break };
            if self.is_among(&node, outsiders)? || milestone.as_ref().is_some_and(|it| env.is_same(it, &node)) {
                break;
            }
            if env.is_same(&node, &start) {
                return Ok(true);
            }
            if count.is_multiple_of(ELEMENTS_PER_CHECK) {
                hold.ensure_held()?;
            }
            upcoming = env.read(&node, link).object();
            milestone = if count.is_power_of_two() { Some(node) } else { milestone };
        }
        Ok(false)
    }

    fn is_among(&self, object: &Object, ids: &[ObjectId]) -> Result<bool> {
        Ok(!ids.is_empty() && id_of(self.inspector.tag(object)?).is_some_and(|id| ids.contains(&id)))
    }
}

fn require(is_well_formed: bool) -> Result<()> {
    if is_well_formed { Ok(()) } else { Err("a collection that it keeps changing is not in its usual form".into()) }
}

impl<'t> Census<'_, 't> {
    fn fields<const N: usize>(&self, class: &str, names: [&str; N]) -> Result<[Field; N]> {
        let (env, mut fields) = (self.answerer.env, Vec::new());
        let class = env.boot_class(class)?;
        for name in names {
            fields.push(env.field(&class, name)?);
        }
        fields.try_into().map_err(|_| "a field is missing".into())
    }

    fn follow(&self, object: &Object, field: Field) -> Option<Local<'t>> {
        self.answerer.env.read(object, field).object()
    }

    fn leads_to(&self, object: &Object, field: Field, target: Option<&Object>) -> bool {
        match (self.follow(object, field), target) {
            (Some(found), Some(target)) => self.answerer.env.is_same(&found, target),
            (found, target) => found.is_none() && target.is_none(),
        }
    }

    /// An array or a node.
    fn note_part(&self, part: &Object) -> Result<()> {
        match self.answerer.is_among(part, &self.contents.outsiders)? {
            true => Err("it keeps an iterator or an entry of a collection that it also changes".into()),
            false => Ok(()),
        }
    }

    /// Counts an element, and says whether it is of one of the kinds.
    fn note(&mut self, element: Option<&Object>) -> Result<bool> {
        self.count += 1;
        require(self.count <= self.contents.size)?;
        if self.count.is_multiple_of(ELEMENTS_PER_CHECK) {
            self.hold.ensure_held()?;
        }
        let (env, kinds) = (self.answerer.env, &self.contents.elements);
        let mut own = [Some(Element::Anything), element.is_none().then_some(Element::Null), None];
        if let Some(element) = element {
            if kinds.iter().any(|kind| matches!(kind, Element::Object(_))) {
                own[1] = id_of(self.answerer.inspector.tag(element)?).map(Element::Object);
            }
            if !self.classes.is_empty() {
                let class = env.class_of(element);
                own[2] = self.classes.iter().find(|(_, it)| env.is_same(&class, &it.mirror)).map(|(kind, _)| *kind);
            }
        }
        let position = kinds.iter().position(|&kind| own.contains(&Some(kind)));
        self.has_lasting |= position.is_some_and(|position| position < self.contents.lasting as usize);
        Ok(position.is_some())
    }

    /// The array of a list or a deque, and its length.
    fn storage(&self, collection: &Object, field: Field) -> Result<(Local<'t>, u32)> {
        let (env, array) = (self.answerer.env, self.follow(collection, field).ok_or("a collection has no array")?);
        require(env.signature(&env.class_of(&array))? == "[Ljava/lang/Object;")?;
        self.note_part(&array)?;
        let length = env.array_length(&array);
        Ok((array, length))
    }

    /// Stops at the first element of which `visit` says false.
    fn all_in(
        &mut self,
        array: &Object,
        range: Range<u32>,
        mut visit: impl FnMut(&mut Self, u32, Option<Local<'t>>) -> Result<bool>,
    ) -> Result<bool> {
        for start in range.clone().step_by(ELEMENTS_AT_ONCE as usize) {
            let some = start..range.end.min(start.saturating_add(ELEMENTS_AT_ONCE));
            for (index, element) in (start..).zip(self.answerer.env.elements(array, Kind::Reference, some)?) {
                if !visit(self, index, element.object())? {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    fn list(&mut self, list: &Object) -> Result<bool> {
        let [elements] = self.fields("java.util.ArrayList", ["elementData"])?;
        let ((array, length), &Contents { from, size, .. }) = (self.storage(list, elements)?, self.contents);
        require(from <= size && size <= length)?;
        self.all_in(&array, from..size, |census, _, element| census.note(element.as_deref()))
    }

    /// A deque finds its end by a null, and on JDK 8 its capacity must be a power of two.
    fn deque(&mut self, deque: &Object) -> Result<bool> {
        let [elements, head, tail] = self.fields("java.util.ArrayDeque", ["elements", "head", "tail"])?;
        let (array, length) = self.storage(deque, elements)?;
        let [head, tail] = [head, tail].map(|end| self.answerer.env.read(deque, end).bits() as u32);
        require(head < length && tail < length && (length.is_power_of_two() || self.answerer.env.java_version() > 8))?;
        self.all_in(&array, 0..length, |census, index, element| {
            let is_used = if head <= tail { (head..tail).contains(&index) } else { !(tail..head).contains(&index) };
            require(is_used == element.is_some())?;
            Ok(!is_used || census.note(element.as_deref())?)
        })
    }

    fn links(&mut self, list: &Object) -> Result<bool> {
        let [first, last] = self.fields("java.util.LinkedList", ["first", "last"])?;
        let [item, next, previous] = self.fields("java.util.LinkedList$Node", ["item", "next", "prev"])?;
        let (mut before, mut upcoming) = (None::<Local>, self.follow(list, first));
        while let Some(node) = upcoming {
            self.note_part(&node)?;
            require(self.leads_to(&node, previous, before.as_deref()))?;
            if !self.note(self.follow(&node, item).as_deref())? {
                return Ok(false);
            }
            (upcoming, before) = (self.follow(&node, next), Some(node));
        }
        require(self.leads_to(list, last, before.as_deref())).map(|()| true)
    }

    /// A bucket that has become a tree is refused.
    fn table(&mut self, map: &Object, node_class: &str, side: &str) -> Result<bool> {
        let [table] = self.fields("java.util.HashMap", ["table"])?;
        let [hash, key, next] = self.fields("java.util.HashMap$Node", ["hash", side, "next"])?;
        let (env, table) = (self.answerer.env, self.follow(map, table).ok_or("a map has no table")?);
        let (node_class, length) = (env.boot_class(node_class)?, env.array_length(&table));
        self.note_part(&table)?;
        require(length.is_power_of_two())?;
        self.all_in(&table, 0..length, |census, bucket, mut upcoming| {
            while let Some(node) = upcoming {
                census.note_part(&node)?;
                require(env.is_same(&env.class_of(&node), &node_class))?;
                require(env.read(&node, hash).bits() as u32 & (length - 1) == bucket)?;
                if !census.note(census.follow(&node, key).as_deref())? {
                    return Ok(false);
                }
                upcoming = census.follow(&node, next);
            }
            Ok(true)
        })
    }

    fn tree(&mut self, map: &Object, side: &str) -> Result<bool> {
        let [root] = self.fields("java.util.TreeMap", ["root"])?;
        let fields = self.fields("java.util.TreeMap$Entry", [side, "parent", "left", "right"])?;
        self.follow(map, root).map_or(Ok(true), |root| self.branch(&root, None, fields, 0))
    }

    /// Its colours do not matter: with any, adding an entry leaves a tree.
    fn branch(&mut self, node: &Object, above: Option<&Object>, fields: [Field; 4], depth: u32) -> Result<bool> {
        let [key, parent, left, right] = fields;
        self.note_part(node)?;
        require(depth < DEEPEST_TREE && self.leads_to(node, parent, above))?;
        if !self.note(self.follow(node, key).as_deref())? {
            return Ok(false);
        }
        let children = [left, right].map(|side| self.follow(node, side));
        require(!matches!(&children, [Some(left), Some(right)] if self.answerer.env.is_same(left, right)))?;
        for child in children.into_iter().flatten() {
            if !self.branch(&child, Some(node), fields, depth + 1)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
