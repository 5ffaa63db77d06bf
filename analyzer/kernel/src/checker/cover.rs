//! Whether one state stands for all that another does, up to the naming of fresh objects.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Cell;
use crate::machine::{Condition, Container};
use crate::machine::{Context, LoopInvocation, Ref, Sharing, State, TextId, Value};
use hangproof_bytecode::Type;
use hangproof_logic::{Node, Term};
use hangproof_trace::fact::ObjectId;
use hangproof_world::Holder;
use hangproof_world::Refusal;

/// What each symbol of the general state stands for. One that stands for `Any` is left out.
pub type Binding = FxHashMap<Term, Term>;

pub fn cover(
    context: &mut Context,
    invocation: &LoopInvocation,
    sharing: &Sharing,
    general: &State,
    specific: &State,
) -> Result<Option<Binding>, Refusal> {
    let mut matcher = Matcher {
        context,
        invocation,
        sharing,
        general,
        specific,
        binding: Binding::default(),
        symbols: FxHashSet::default(),
        partners: FxHashMap::default(),
        real_partners: FxHashMap::default(),
        taken: FxHashSet::default(),
        pending: Vec::new(),
        forgotten: Vec::new(),
    };
    Ok(matcher.states()?.then_some(matcher.binding))
}

struct Matcher<'a> {
    context: &'a mut Context,
    invocation: &'a LoopInvocation,
    sharing: &'a Sharing,
    general: &'a State,
    specific: &'a State,
    binding: Binding,
    symbols: FxHashSet<Term>,
    /// From the general state's fresh objects to the specific one's, one to one, so that aliasing is the same.
    partners: FxHashMap<u32, u32>,
    real_partners: FxHashMap<u32, ObjectId>,
    taken: FxHashSet<u32>,
    pending: Vec<(u32, u32)>,
    /// The specific state's fresh arrays that back a collection which the general state has as grown.
    forgotten: Vec<u32>,
}

impl Matcher<'_> {
    fn states(&mut self) -> Result<bool, Refusal> {
        let (general, specific) = (self.general, self.specific);
        if (&general.point, general.slots.len()) != (&specific.point, specific.slots.len())
            || !specific.heap.blurred.is_subset(&general.heap.blurred)
        {
            return Ok(false);
        }
        for (slot, (&wide, &narrow)) in general.slots.iter().zip(&specific.slots).enumerate() {
            if !self.values(Cell::Slot(slot), wide, narrow)? {
                return Ok(false);
            }
        }
        let only_specific =
            specific.heap.written.keys().filter(|location| !general.heap.written.contains_key(location));
        for &location in general.heap.written.keys().chain(only_specific) {
            let world = &mut self.context.world;
            let fits = match location.holder {
                // The models of output still go by the fields of a blurred stream, so only an array may differ.
                Holder::Object(id) if general.heap.is_blurred(location.holder) => {
                    let class = world.snapshot.object(id)?.class;
                    world.classes.class(class)?.element.is_some()
                }
                _ => {
                    let (wide, narrow) = (general.heap.at(world, location)?, specific.heap.at(world, location)?);
                    self.values(Cell::Real(location), wide, narrow)?
                }
            };
            if !fits {
                return Ok(false);
            }
        }
        while let Some((wide, narrow)) = self.pending.pop() {
            if !self.objects(wide, narrow)? {
                return Ok(false);
            }
        }
        Ok(self.forgotten.iter().all(|storage| !self.taken.contains(storage)))
    }

    fn objects(&mut self, index: u32, partner: u32) -> Result<bool, Refusal> {
        let Some(wide) = self.general.heap.fresh.get(index as usize) else { return Ok(false) };
        let narrow = &self.specific.heap.fresh[partner as usize];
        let has_length = wide.length == narrow.length && wide.length.is_known();
        if wide.class != narrow.class || (narrow.is_anonymous && !wide.is_anonymous) {
            return Ok(false);
        }
        if wide.is_blurred {
            let is_array = self.context.world.classes.class(wide.class)?.element.is_some();
            return Ok(is_array && wide.cells.is_empty() && self.lengths(index, wide.length, narrow.length)?);
        }
        if narrow.is_blurred || !has_length || wide.cells.len() != narrow.cells.len() {
            return Ok(false);
        }
        for (slot, (&wide, &narrow)) in (0..).zip(wide.cells.iter().zip(&narrow.cells)) {
            if !self.values(Cell::Fresh(index, slot), wide, narrow)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn lengths(&mut self, array: u32, wide: Value, narrow: Value) -> Result<bool, Refusal> {
        Ok(matches!(wide, Value::Bits(_) | Value::Any | Value::Term(_))
            && self.values(Cell::Length(array), wide, narrow)?)
    }

    /// An anonymous array of numbers may be a real one, if nothing shows the elements of either.
    fn stands_for_array(&mut self, index: u32, real: ObjectId) -> Result<bool, Refusal> {
        if let Some(&earlier) = self.real_partners.get(&index) {
            return Ok(earlier == real);
        }
        let Some(wide) = self.general.heap.fresh.get(index as usize) else { return Ok(false) };
        let world = &mut self.context.world;
        let (class, length) = world.snapshot.object(real).map(|it| (it.class, it.length))?;
        let has_numbers = world.classes.class(class)?.element.is_some_and(|element| element != Type::Reference);
        let is_hidden = wide.is_blurred && wide.cells.is_empty() && self.general.heap.blurred.contains(&real);
        self.real_partners.insert(index, real);
        Ok(wide.class == class
            && wide.is_anonymous
            && has_numbers
            && is_hidden
            && !self.partners.contains_key(&index)
            && self.lengths(index, wide.length, Value::Bits(length.into()))?)
    }

    fn values(&mut self, cell: Cell, wide: Value, narrow: Value) -> Result<bool, Refusal> {
        Ok(match (wide, narrow) {
            (Value::Any, _) => true,
            (Value::Term(symbol), _) => self.bind(cell, symbol, narrow)?,
            (Value::Grown, _) => self.has_grown(cell, narrow)?,
            (Value::Text(text), Value::Text(other)) => self.covers_text(text, other),
            (Value::Text(text), Value::Object(string)) => self.covers_string(text, string)?,
            (Value::GrownText(text), Value::GrownText(other)) => {
                self.covers_text(text, other) && self.has_grown(cell, narrow)?
            }
            (Value::GrownText(text), _) => self.covers_builder(text, cell)? && self.has_grown(cell, narrow)?,
            (Value::Object(Ref::Fresh(index)), Value::Object(Ref::Fresh(partner))) => match self.partners.get(&index) {
                Some(&earlier) => earlier == partner,
                None if self.real_partners.contains_key(&index) => false,
                None => {
                    self.partners.insert(index, partner);
                    self.pending.push((index, partner));
                    self.taken.insert(partner)
                }
            },
            (Value::Object(Ref::Fresh(index)), Value::Object(Ref::Real(id))) => self.stands_for_array(index, id)?,
            _ => wide == narrow,
        })
    }

    /// A symbol may stand in one cell only, and must be as wide as it.
    fn bind(&mut self, cell: Cell, symbol: Term, value: Value) -> Result<bool, Refusal> {
        let Node::Symbol(kind, _) = self.context.terms.node(symbol) else { return Ok(false) };
        if !self.symbols.insert(symbol)
            || self.context.draws.contains(symbol)
            || cell.kind(&mut self.context.world, self.invocation, self.general)? != Some(kind)
        {
            return Ok(false);
        }
        let term = match value {
            Value::Bits(bits) => self.context.terms.number(kind, bits),
            Value::Term(term) => term,
            Value::Null | Value::Object(_) | Value::Text(_) | Value::GrownText(_) => return Ok(false),
            Value::Any | Value::Grown => return Ok(true),
        };
        self.binding.insert(symbol, term);
        Ok(true)
    }

    fn covers_text(&self, text: TextId, other: TextId) -> bool {
        self.context.texts.get(text).covers(&self.context.texts.get(other))
    }

    fn covers_string(&mut self, text: TextId, string: Ref) -> Result<bool, Refusal> {
        let (world, heap) = (&mut self.context.world, &self.specific.heap);
        let class = heap.class_of(world, string).and_then(|class| world.classes.class(class))?;
        Ok(class.is("java/lang/String") && self.context.texts.get(text).covers_object(world, heap, string)?)
    }

    fn covers_builder(&mut self, text: TextId, cell: Cell) -> Result<bool, Refusal> {
        let Some(builder) = self.partner_of(cell) else { return Ok(false) };
        self.context.texts.get(text).covers_object(&mut self.context.world, &self.specific.heap, builder)
    }

    /// The specific state's object for the one that has this cell.
    fn partner_of(&self, cell: Cell) -> Option<Ref> {
        cell.object()
            .map(|object| if let Ref::Fresh(index) = object { Ref::Fresh(self.partners[&index]) } else { object })
    }

    /// Appending to a grown collection does not write its storage, so nothing else may show that array's elements.
    fn has_grown(&mut self, cell: Cell, narrow: Value) -> Result<bool, Refusal> {
        let Some(partner) = self.partner_of(cell) else { return Ok(false) };
        let world = &mut self.context.world;
        let class = self.specific.heap.class_of(world, partner).and_then(|class| world.classes.class(class))?;
        // Only a model gives up the fields of anything else, and knows what that says.
        if Container::of(&class).is_none() {
            return Ok(narrow == Value::Grown);
        }
        let is_shared = |object| matches!(object, Ref::Real(id) if self.sharing.is_shared(Holder::Object(id)));
        Ok(match Container::condition(world, &self.specific.heap, partner)? {
            Condition::Grown => true,
            Condition::WellFormed(Ref::Fresh(storage)) => {
                self.forgotten.push(storage);
                true
            }
            Condition::WellFormed(storage @ Ref::Real(id)) => {
                let leaks = is_shared(storage) && !is_shared(partner);
                world.snapshot.object(id)?.length == 0 || (self.general.heap.blurred.contains(&id) && !leaks)
            }
            Condition::Other => false,
        })
    }
}
