//! Whether one state stands for all that another does, up to the naming of fresh objects.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Cell;
use crate::machine::{Condition, Container};
use crate::machine::{Context, LoopInvocation, Ref, Sharing, State, Value};
use hangproof_logic::{Node, Term};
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
            return Ok(is_array && wide.cells.is_empty() && (has_length || wide.length == Value::Any));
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

    fn values(&mut self, cell: Cell, wide: Value, narrow: Value) -> Result<bool, Refusal> {
        Ok(match (wide, narrow) {
            (Value::Any, _) => true,
            (Value::Term(symbol), _) => self.bind(cell, symbol, narrow)?,
            (Value::Grown, _) => self.has_grown(cell)?,
            (Value::Object(Ref::Fresh(index)), Value::Object(Ref::Fresh(partner))) => match self.partners.get(&index) {
                Some(&earlier) => earlier == partner,
                None => {
                    self.partners.insert(index, partner);
                    self.pending.push((index, partner));
                    self.taken.insert(partner)
                }
            },
            _ => wide == narrow,
        })
    }

    /// A symbol may stand in one cell only, and must be as wide as it.
    fn bind(&mut self, cell: Cell, symbol: Term, value: Value) -> Result<bool, Refusal> {
        let Node::Symbol(kind, _) = self.context.terms.node(symbol) else { return Ok(false) };
        if !self.symbols.insert(symbol)
            || cell.kind(&mut self.context.world, self.invocation, self.general)? != Some(kind)
        {
            return Ok(false);
        }
        let term = match value {
            Value::Bits(bits) => self.context.terms.number(kind, bits),
            Value::Term(term) => term,
            Value::Null | Value::Object(_) => return Ok(false),
            Value::Any | Value::Grown => return Ok(true),
        };
        self.binding.insert(symbol, term);
        Ok(true)
    }

    /// Appending to a grown collection does not write its storage, so nothing else may show that array's elements.
    fn has_grown(&mut self, cell: Cell) -> Result<bool, Refusal> {
        let world = &mut self.context.world;
        let Some(object) = cell.object() else { return Ok(false) };
        let partner = if let Ref::Fresh(index) = object { Ref::Fresh(self.partners[&index]) } else { object };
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
