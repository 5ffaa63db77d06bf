//! For a loop whose collections, texts or ring have grown too large to follow: guessing what stays true of them.
//!
//! The guess starts small. A few laps are run on it along every path, and whatever they add, or look for in vain, makes
//! the next guess. The checker then tests it against the real heap.

use std::rc::Rc;

use hangproof_bytecode::{Instruction, Kind};
use hangproof_kernel::checker::Paths;
use hangproof_kernel::machine::{
    Collection, Condition, Container, Context, Element, Extent, Heap, Hint, LoopInvocation, Machine, Ref, Ring, Rules,
    Shape, State, Stop, Summaries, Summary, TEXT_LIMIT, Text, Value,
};
use hangproof_trace::fact::ObjectId;
use hangproof_world::{Holder, Location, Refusal, World, refuse};

use super::Lookahead;

/// A smaller collection or a shorter text is followed exactly.
const LEAST_SIZE: u32 = 16;
const LEAST_LENGTH: usize = 64;
/// More objects than this are known only by their classes.
const MOST_ELEMENTS: usize = 48;
/// In a heap each is compared with each other.
const MOST_COMPARED: usize = 6;
const MOST_GUESSES: usize = 2 * MOST_ELEMENTS;
const EXPLORED_LAPS: usize = 4;
const MOST_PATHS: usize = 128;
/// The laps on known values that show which collections change, and what they may cost.
const TRIAL_LAPS: usize = 64;
const TRIAL_FUEL: u64 = 30_000;

pub struct Outline<'a> {
    invocation: &'a LoopInvocation,
    held: &'a State,
    summaries: Vec<(Collection, Summary)>,
    ring: Option<Rc<Ring>>,
    /// By its slot, each string or builder and what is kept of it.
    texts: Vec<(usize, Text)>,
}

impl<'a> Outline<'a> {
    /// None if nothing large changes.
    pub fn new(context: &mut Context, invocation: &'a LoopInvocation, held: &'a State) -> Option<Outline<'a>> {
        let (mut changed, heap) = context.rationed(TRIAL_FUEL, |context| trial(context, invocation, held)).0;
        changed.sort_unstable();
        changed.dedup();
        let world = &mut context.world;
        let summaries: Vec<_> = changed.iter().filter_map(|&id| first_guess(world, id)).collect();
        let texts: Vec<_> = (0..invocation.body.max_locals)
            .filter_map(|slot| Some((slot, long_text(world, invocation, held, slot)?)))
            .collect();
        let ring = grown_ring(world, invocation, held, &heap).map(Rc::new);
        let is_wanted = !summaries.is_empty() || !texts.is_empty() || ring.is_some();
        is_wanted.then_some(Outline { invocation, held, summaries, ring, texts })
    }

    /// Improves the guess until the paths of a few laps fit it.
    pub fn settle(mut self, context: &mut Context) -> Result<Lookahead, Stop> {
        for _ in 0..MOST_GUESSES {
            let before = self.guess();
            let obstacle = self.explore(context);
            if self.guess() == before {
                return obstacle.and_then(|()| Ok(Lookahead::summarised(self.entry(context)?, self.rules().summaries)));
            }
        }
        refuse!("what it keeps in its collections keeps changing")
    }

    fn guess(&self) -> (Vec<Summary>, Vec<(usize, Text)>) {
        (self.summaries.iter().map(|(_, summary)| summary.clone()).collect(), self.texts.clone())
    }

    fn rules(&self) -> Rules {
        Rules {
            summaries: Summaries { collections: self.guess().0.into(), ring: self.ring.clone() },
            ..Rules::undisturbed()
        }
    }

    /// The held state, as the guess has it.
    fn entry(&self, context: &mut Context) -> Result<State, Refusal> {
        let mut state = self.rules().summaries.enter(&mut context.world, self.held)?;
        for (slot, text) in &self.texts {
            let (id, Some(object)) = (context.texts.id(text.clone()), self.held.slots[*slot].real()) else { continue };
            let class = context.world.snapshot.object(object)?.class;
            let class = context.world.classes.class(class)?;
            let condition = Container::condition(&mut context.world, &self.held.heap, Ref::Real(object))?;
            let (Some(container), Condition::WellFormed(storage)) = (Container::of(&class), condition) else {
                state.slots[*slot] = Value::Text(id);
                continue;
            };
            let values = [Value::GrownText(id)].into_iter().chain(std::iter::repeat(Value::Grown));
            state
                .heap
                .written
                .extend(container.slots(&class).into_iter().map(|it| Location::of(object, it)).zip(values));
            state.heap.blur(storage);
        }
        Ok(state)
    }

    /// Gives the first obstacle that it meets.
    fn explore(&mut self, context: &mut Context) -> Result<(), Stop> {
        let (rules, before, mut state) = (self.rules(), self.guess(), self.entry(context)?);
        for _ in 0..EXPLORED_LAPS {
            let (start, mut next, mut obstacle) = (state, None, None);
            let mut paths = Paths::new(self.invocation, &rules, &start, &[], 1);
            for _ in 0..MOST_PATHS {
                let Some(run) = paths.next(context) else { break };
                run.notes.hints.iter().for_each(|&hint| self.learn(&mut context.world, hint));
                match run.end {
                    Ok(end) => {
                        self.demote(&start, &end, &run.notes.hints);
                        next.get_or_insert(end);
                    }
                    Err(stop) => {
                        self.wish_for_values(&run.notes.hints);
                        self.look_for(&mut context.world, run.notes.needle);
                        obstacle.get_or_insert(stop);
                    }
                }
            }
            match (obstacle, next) {
                (None, Some(next)) if self.guess() == before => state = next,
                (obstacle, _) => return obstacle.map_or(Ok(()), Err),
            }
        }
        Ok(())
    }

    fn learn(&mut self, world: &mut World, hint: Hint) {
        let id = hint.collection();
        let Some((collection, summary)) = self.summaries.iter_mut().find(|(it, _)| it.id == id) else { return };
        let is_untaken = summary.elements == [Element::Anything];
        match hint {
            Hint::ReadsFrom(_, index) => summary.from = summary.from.min(index),
            Hint::Takes(..) if is_untaken => sample(world, collection, summary),
            Hint::Takes(..) | Hint::GetsValue(_) => {}
            Hint::AddsValue(_, value) if summary.values.contains(&value) => {}
            Hint::AddsValue(_, value) => summary.values.push(value),
            Hint::Adds(_, element) => add(world, collection, summary, element),
        }
    }

    /// An element is not lasting if a lap that takes it leaves fewer that are.
    fn demote(&mut self, start: &State, end: &State, hints: &[Hint]) {
        for (collection, summary) in &mut self.summaries {
            let Ok([_, cell]) = collection.counts() else { continue };
            let count = |state: &State| state.heap.written.get(&cell).and_then(|count| count.bits());
            let is_taken = |element: &Element| hints.contains(&Hint::Takes(collection.id, *element));
            if let Some(taken) = summary.elements[..summary.lasting].iter().position(is_taken)
                && count(end) < count(start)
            {
                summary.lasting -= 1;
                summary.elements[taken..].rotate_left(1);
            }
        }
    }

    /// A path that has failed for no lack of the guess may have needed to know a map's value.
    fn wish_for_values(&mut self, hints: &[Hint]) {
        let lacks_a_kind = hints.iter().any(|hint| matches!(hint, Hint::Adds(..) | Hint::AddsValue(..)));
        for (collection, summary) in self.summaries.iter_mut().filter(|_| !lacks_a_kind) {
            if summary.values == [Element::Anything] && hints.contains(&Hint::GetsValue(collection.id)) {
                summary.values.clear();
            }
        }
    }

    /// What is not at the start of a text may still be somewhere in it.
    fn look_for(&mut self, world: &mut World, needle: Option<Vec<u16>>) {
        let Some(part) = needle.map(|units| Text { units, extent: Extent::Part }) else { return };
        for (slot, text) in self.texts.iter_mut().filter(|(_, text)| text.extent != Extent::Part) {
            let object = self.held.slots[*slot].object();
            if object.is_some_and(|object| part.covers_object(world, &self.held.heap, object) == Ok(true)) {
                *text = part.clone();
            }
        }
    }
}

/// The objects that a few laps change, and the heap after them.
fn trial(context: &mut Context, invocation: &LoopInvocation, held: &State) -> (Vec<ObjectId>, Heap) {
    let rules = Rules::undisturbed();
    let mut machine = Machine::new(context, invocation, &rules, held.clone());
    for _ in 0..TRIAL_LAPS {
        if machine.lap().is_err() {
            break;
        }
        machine.path.forget_forks();
    }
    // In a heap that moves, a queue's first node may be gone before the run can take it out.
    let receiver = machine.slots().first().and_then(|it| it.real());
    (machine.heap().written_objects().chain(receiver).collect(), machine.heap().clone())
}

/// The class and the field by which the trial has linked new nodes of the program's in behind several old ones.
fn grown_ring(world: &mut World, invocation: &LoopInvocation, held: &State, heap: &Heap) -> Option<Ring> {
    let mut links = Vec::new();
    for (location, value) in &heap.written {
        let (Holder::Object(node), Value::Object(new @ Ref::Fresh(_))) = (location.holder, *value) else { continue };
        let class = heap.class_of(world, new).ok()?;
        links.extend((world.snapshot.object(node).ok()?.class == class).then_some((class, location.slot)));
    }
    let &(class, slot) = links.iter().min().filter(|_| links.len() > 1)?;
    let link = world.classes.class(class).ok().filter(|it| !it.is_jdk())?.slots.get(slot as usize)?.reference;
    let live = held.slots.iter().zip(held.kinds(invocation)).filter(|(_, kind)| kind.is_some());
    let mut nodes: Vec<ObjectId> = live.filter_map(|(value, _)| value.real()).collect();
    nodes.retain(|&node| world.snapshot.object(node).is_ok_and(|it| it.class == class));
    nodes.sort_unstable();
    nodes.dedup();
    (!nodes.is_empty()).then_some(Ring { class, link, nodes })
}

/// That the loop only adds to it.
fn first_guess(world: &mut World, id: ObjectId) -> Option<(Collection, Summary)> {
    let collection = Collection::new(world, id).ok()?;
    let size = match collection.size_at_hold(world).ok()? {
        Some(size) => size,
        None => newest_elements(world, &collection, 0).ok()?.len() as u32,
    };
    let from = if collection.shape == Shape::Array { size } else { 0 };
    let elements = if collection.shape.is_map() { Vec::new() } else { vec![Element::Anything] };
    let mut summary = Summary { collection: id, elements, lasting: 0, from, values: vec![Element::Anything] };
    // A heap looks at its elements even to add one.
    if collection.shape == Shape::Heap {
        sample(world, &collection, &mut summary);
    }
    (size >= LEAST_SIZE).then_some((collection, summary))
}

/// Starts the list of elements afresh, from some that the collection holds.
fn sample(world: &mut World, collection: &Collection, summary: &mut Summary) {
    summary.elements.clear();
    let newest = newest_elements(world, collection, summary.from).unwrap_or_default();
    newest.into_iter().for_each(|element| add(world, collection, summary, element));
}

/// The start of a string that the loop replaces, or of a builder. It may take too long to see that one change.
fn long_text(world: &mut World, invocation: &LoopInvocation, held: &State, slot: usize) -> Option<Text> {
    let id = held.slots.get(slot)?.real()?;
    let class = world.snapshot.object(id).map(|it| it.class).and_then(|class| world.classes.class(class)).ok()?;
    let mut own = invocation.body.code.instructions.iter().zip(&invocation.is_member).filter(|(_, is_own)| **is_own);
    let is_replaced = own.any(|(&it, _)| it == Instruction::Store(Kind::Reference, slot as u16));
    if class.is("java/lang/String") && !is_replaced {
        return None;
    }
    let text = Text::read(world, &held.heap, Ref::Real(id), TEXT_LIMIT).ok()??;
    (text.units.len() >= LEAST_LENGTH).then_some(Text { extent: Extent::Start, ..text })
}

/// Each new kind counts as lasting until a lap shows otherwise.
fn add(world: &mut World, collection: &Collection, summary: &mut Summary, element: Element) {
    let mut class_of = |element| match element {
        Element::Object(id) => world.snapshot.object(id).map_or(element, |object| Element::Instance(object.class)),
        _ => element,
    };
    let element = if collection.shape.is_map() { class_of(element) } else { element };
    if summary.elements.contains(&element) || summary.elements.contains(&class_of(element)) {
        return;
    }
    summary.elements.insert(0, element);
    summary.lasting += usize::from(summary.from == 0);
    if summary.elements.len() > if collection.shape == Shape::Heap { MOST_COMPARED } else { MOST_ELEMENTS } {
        summary.elements = summary.elements.iter().copied().map(class_of).collect();
        summary.elements.sort_unstable();
        summary.elements.dedup();
        summary.lasting = summary.lasting.min(1) * summary.elements.len();
    }
}

/// The elements at the end of a sequence. Those at its start may be gone by the time that they are read, but a queue that
/// is linked only forwards shows no others.
fn newest_elements(world: &mut World, collection: &Collection, from: u32) -> Result<Vec<Element>, Refusal> {
    let mut values = Vec::new();
    if collection.shape == Shape::Links || collection.shape.has_extra_cells() {
        let [start, link] = if collection.shape == Shape::Links { ["last", "prev"] } else { ["head", "next"] };
        let mut next = collection.at_hold(world, start)?;
        while let Some(node) = next.real().filter(|_| values.len() < MOST_ELEMENTS) {
            let class = world.snapshot.object(node).map(|it| it.class).and_then(|class| world.classes.class(class))?;
            let [item, before] = ["item", link].map(|name| class.slot(name).map_or(0, |field| field.slot));
            values.push(world.snapshot.datum(Location::of(node, item))?.into());
            next = world.snapshot.datum(Location::of(node, before))?.into();
        }
        values.retain(|&value| value != Value::Null || collection.shape == Shape::Links);
    } else if let Some(array) = collection.storage(world)? {
        let size = collection.size_at_hold(world)?.unwrap_or(0);
        let (length, count) =
            (world.snapshot.object(array)?.length, size.saturating_sub(from).min(MOST_ELEMENTS as u32));
        let end = collection.at_hold(world, "tail").ok().and_then(Value::bits).unwrap_or(size.into());
        for back in 1..=i64::from(count) {
            let index = (end - back).rem_euclid(length.max(1).into());
            values.push(world.snapshot.datum(Location::of(array, index as u32))?.into());
        }
    }
    Ok(values.into_iter().map(|value: Value| value.real().map_or(Element::Null, Element::Object)).collect())
}
