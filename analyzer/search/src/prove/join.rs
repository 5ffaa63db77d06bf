//! Widening a state until it covers another.

use std::collections::VecDeque;

use hangproof_bytecode::{Kind, Type};
use rustc_hash::{FxHashMap, FxHashSet};

use hangproof_kernel::checker::Cell;
use hangproof_kernel::machine::{Condition, Container};
use hangproof_kernel::machine::{Context, Fresh, LoopInvocation, Ref, State, Summaries, TextId, Texts, Value};
use hangproof_logic::Term;
use hangproof_world::Refusal;
use hangproof_world::{Holder, Location, World};

/// A real array of which more elements than this keep changing is given up as a whole.
const CHANGING_ELEMENTS: usize = 64;

/// Where the two differ, the result has `Any`, or a grown collection. The symbols of `general` stay.
pub fn join(context: &mut Context, summaries: &Summaries, general: &State, specific: &State) -> Result<State, Refusal> {
    let mut joiner = Joiner {
        world: &mut context.world,
        texts: &mut context.texts,
        summaries,
        general,
        specific,
        joined: State::default(),
        pairs: FxHashMap::default(),
        buffers: FxHashMap::default(),
        taken: FxHashSet::default(),
        pending: VecDeque::new(),
    };
    joiner.joined.heap.blurred = general.heap.blurred.union(&specific.heap.blurred).copied().collect();
    joiner.joined.slots =
        general.slots.iter().zip(&specific.slots).map(|(&wide, &narrow)| joiner.value(wide, narrow)).collect();
    let mut locations: Vec<Location> =
        general.heap.written.keys().chain(specific.heap.written.keys()).copied().collect();
    locations.sort_unstable();
    locations.dedup();
    for locations in locations.chunk_by(|first, second| first.holder == second.holder) {
        joiner.real(locations)?;
    }
    while let Some((index, wide, narrow)) = joiner.pending.pop_front() {
        joiner.fresh(index, wide, narrow)?;
    }
    let State { mut slots, mut heap, .. } = joiner.joined;
    heap.written.retain(|location, _| !matches!(location.holder, Holder::Object(id) if heap.blurred.contains(&id)));
    heap.collect(&mut slots);
    Ok(State { point: general.point.clone(), slots, heap })
}

struct Joiner<'a> {
    world: &'a mut World,
    texts: &'a mut Texts,
    summaries: &'a Summaries,
    general: &'a State,
    specific: &'a State,
    joined: State,
    /// From a fresh object of the general state to its partner and to the joined object.
    pairs: FxHashMap<u32, (u32, Ref)>,
    buffers: FxHashMap<(Ref, Ref), Ref>,
    taken: FxHashSet<u32>,
    /// Breadth first, so that of a growing chain the links nearest to the frame are kept.
    pending: VecDeque<(u32, u32, u32)>,
}

impl Joiner<'_> {
    fn value(&mut self, wide: Value, narrow: Value) -> Value {
        if let Some(array) = wide.object().zip(narrow.object()).and_then(|(wide, narrow)| self.buffer(wide, narrow)) {
            return array.into();
        }
        let (Value::Object(Ref::Fresh(wide)), Value::Object(Ref::Fresh(narrow))) = (wide, narrow) else {
            return match (wide, narrow) {
                (Value::Text(wide), Value::Text(narrow)) => Value::Text(self.text(wide, narrow)),
                _ if wide == narrow || matches!(wide, Value::Term(_)) => wide,
                _ => Value::Any,
            };
        };
        if let Some(&(partner, joined)) = self.pairs.get(&wide) {
            return if partner == narrow { joined.into() } else { Value::Any };
        }
        let (first, second) = (&self.general.heap.fresh[wide as usize], &self.specific.heap.fresh[narrow as usize]);
        if first.class != second.class || !self.taken.insert(narrow) {
            return Value::Any;
        }
        let has_length = first.length == second.length && first.length.is_known();
        let index = self.joined.heap.fresh.len() as u32;
        let joined = self.joined.heap.add(Fresh {
            class: first.class,
            length: if has_length || matches!(first.length, Value::Term(_)) { first.length } else { Value::Any },
            cells: Vec::new(),
            is_blurred: first.is_blurred || second.is_blurred || !has_length,
            is_anonymous: first.is_anonymous || second.is_anonymous,
        });
        self.pairs.insert(wide, (narrow, joined));
        self.pending.push_back((index, wide, narrow));
        joined.into()
    }

    /// One array for a real one of numbers and for the new one that takes its place.
    fn buffer(&mut self, wide: Ref, narrow: Ref) -> Option<Ref> {
        let ((Ref::Real(real), Ref::Fresh(_)) | (Ref::Fresh(_), Ref::Real(real))) = (wide, narrow) else { return None };
        let class = self.general.heap.class_of(self.world, wide).ok()?;
        let has_numbers = self.world.classes.class(class).ok()?.element? != Type::Reference;
        if !has_numbers || self.specific.heap.class_of(self.world, narrow) != Ok(class) {
            return None;
        }
        let length = self.general.heap.length_of(self.world, wide).ok()?;
        let length = if matches!(length, Value::Term(_)) { length } else { Value::Any };
        let array = Fresh { class, length, cells: Vec::new(), is_blurred: true, is_anonymous: true };
        self.joined.heap.blurred.insert(real);
        Some(*self.buffers.entry((wide, narrow)).or_insert_with(|| self.joined.heap.add(array)))
    }

    fn text(&mut self, wide: TextId, narrow: TextId) -> TextId {
        self.texts.id(self.texts.get(wide).join(&self.texts.get(narrow)))
    }

    /// For a field of a collection that is given up.
    fn grown(&mut self, wide: Value, narrow: Value) -> Value {
        match (wide, narrow) {
            (Value::GrownText(wide), Value::GrownText(narrow)) => Value::GrownText(self.text(wide, narrow)),
            _ => Value::Grown,
        }
    }

    fn real(&mut self, locations: &[Location]) -> Result<(), Refusal> {
        let (holder, mut grown, mut changing) = (locations[0].holder, Vec::new(), 0);
        if let Holder::Object(id) = holder
            && self.summaries.of(id).is_none()
        {
            grown = self.grown_slots(Ref::Real(id), Ref::Real(id))?;
        }
        for location in grown.iter().map(|&slot| Location { holder, slot }) {
            let (wide, narrow) =
                (self.general.heap.at(self.world, location)?, self.specific.heap.at(self.world, location)?);
            let value = self.grown(wide, narrow);
            self.joined.heap.written.insert(location, value);
        }
        for &location in locations.iter().filter(|location| !grown.contains(&location.slot)) {
            let (wide, narrow) =
                (self.general.heap.at(self.world, location)?, self.specific.heap.at(self.world, location)?);
            let value = self.value(wide, narrow);
            changing += usize::from(!value.is_known());
            self.joined.heap.written.insert(location, value);
        }
        if let Holder::Object(id) = holder
            && changing > CHANGING_ELEMENTS
            && self
                .world
                .snapshot
                .object(id)
                .map(|object| object.class)
                .and_then(|class| self.world.classes.class(class))?
                .element
                .is_some()
        {
            self.joined.heap.blurred.insert(id);
        }
        Ok(())
    }

    fn fresh(&mut self, index: u32, wide: u32, narrow: u32) -> Result<(), Refusal> {
        if self.joined.heap.fresh[index as usize].is_blurred {
            return Ok(());
        }
        let grown = self.grown_slots(Ref::Fresh(wide), Ref::Fresh(narrow))?;
        let (general, specific) = (self.general, self.specific);
        let pairs = general.heap.fresh[wide as usize].cells.iter().zip(&specific.heap.fresh[narrow as usize].cells);
        let cells = (0..).zip(pairs).map(|(slot, (&wide, &narrow))| {
            if grown.contains(&slot) { self.grown(wide, narrow) } else { self.value(wide, narrow) }
        });
        self.joined.heap.fresh_mut(index).cells = cells.collect();
        Ok(())
    }

    /// The slots to give up, if this is a well-formed collection whose size differs.
    fn grown_slots(&mut self, wide: Ref, narrow: Ref) -> Result<Vec<u32>, Refusal> {
        let class = self.general.heap.class_of(self.world, wide).and_then(|class| self.world.classes.class(class))?;
        let Some(container) = Container::of(&class) else { return Ok(Vec::new()) };
        let conditions = [
            Container::condition(self.world, &self.general.heap, wide)?,
            Container::condition(self.world, &self.specific.heap, narrow)?,
        ];
        let mut has_grown = conditions.contains(&Condition::Grown);
        for slot in container.count_slots(&class) {
            has_grown |=
                self.general.heap.cell(self.world, wide, slot)? != self.specific.heap.cell(self.world, narrow, slot)?;
        }
        if !has_grown || conditions.contains(&Condition::Other) {
            return Ok(Vec::new());
        }
        for condition in conditions {
            if let Condition::WellFormed(Ref::Real(storage)) = condition {
                self.joined.heap.blurred.insert(storage);
            }
        }
        Ok(container.slots(&class))
    }
}

/// The cells whose values are wanted, in a fixed order.
pub fn cells(state: &State, is_wanted: impl Fn(&Value) -> bool) -> Vec<(Cell, Value)> {
    let slots = state.slots.iter().enumerate().map(|(slot, &value)| (Cell::Slot(slot), value));
    let real = state.heap.written.iter().map(|(&location, &value)| (Cell::Real(location), value));
    let fresh = (0..).zip(&state.heap.fresh).flat_map(|(index, object)| {
        (0..).zip(&object.cells).map(move |(slot, &value)| (Cell::Fresh(index, slot), value))
    });
    // Only an array that is anonymous has taken the place of a real one, and so may go on growing.
    let buffers = (0..).zip(&state.heap.fresh).filter(|(_, it)| it.is_blurred && it.is_anonymous);
    let lengths = buffers.map(|(index, array)| (Cell::Length(index), array.length));
    let mut cells: Vec<_> =
        slots.chain(real).chain(fresh).chain(lengths).filter(|(_, value)| is_wanted(value)).collect();
    cells.sort_unstable_by_key(|&(cell, _)| cell);
    cells
}

pub fn symbols(state: &State) -> Vec<(Cell, Term)> {
    let symbol = |(cell, value)| if let Value::Term(symbol) = value { Some((cell, symbol)) } else { None };
    cells(state, |value| matches!(value, Value::Term(_))).into_iter().filter_map(symbol).collect()
}

/// Gives each number that is not known a symbol of its own, or `Any` if there are to be no symbols. A term over other
/// symbols counts as not known, unless `keeps` says that it is this state's own.
pub fn symbolize(
    context: &mut Context,
    invocation: &LoopInvocation,
    state: &mut State,
    wants_symbols: bool,
    keeps: impl Fn(Term) -> bool,
) -> Result<(), Refusal> {
    let is_open = |value: &Value| matches!(*value, Value::Any) || matches!(*value, Value::Term(term) if !keeps(term));
    for (cell, _) in cells(state, is_open) {
        let kind =
            cell.kind(&mut context.world, invocation, state)?.filter(|&kind| wants_symbols && kind != Kind::Reference);
        let value = kind.map_or(Value::Any, |kind| Value::Term(context.terms.symbol(kind)));
        match cell {
            Cell::Slot(slot) => state.slots[slot] = value,
            Cell::Real(location) => drop(state.heap.written.insert(location, value)),
            Cell::Fresh(index, slot) => state.heap.fresh_mut(index).cells[slot as usize] = value,
            Cell::Length(index) => state.heap.fresh_mut(index).length = value,
        }
    }
    for index in 0..state.heap.fresh.len() {
        if matches!(state.heap.fresh[index].length, Value::Term(_)) && !state.heap.fresh[index].is_anonymous {
            state.heap.fresh_mut(index as u32).length = Value::Any;
        }
    }
    Ok(())
}
