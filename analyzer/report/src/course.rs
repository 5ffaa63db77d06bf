//! What goes round, what has run dry, and what grows.

use hangproof_bytecode::{Instruction, Kind, Type};
use hangproof_trace::fact::ObjectId;

use super::describe::{Viewer, number};
use super::exits::shown;
use super::names::{self, Locals, count};
use super::observe::Observation;
use super::series::Series;
use super::source::Source;
use hangproof_kernel::machine::{Container, LoopInvocation, Ref, Shape, State, Value};
use hangproof_search::judgement::Evidence;
use hangproof_search::prove::Hypothesis;
use hangproof_world::{Holder, Location, World};

const SHOWN_CYCLES: usize = 3;
const SHOWN_LAYERS: usize = 6;

#[derive(Default)]
pub struct Cycles {
    /// The variables that go round objects.
    pub rings: Vec<Round>,
    /// Those that go round numbers.
    pub values: Vec<Round>,
    /// The first few real objects of the first ring.
    pub members: Vec<ObjectId>,
}

/// The values that one variable goes round.
pub struct Round {
    pub variable: String,
    /// The first few, each with its text.
    pub links: Vec<(Value, String)>,
    /// Whether there are more.
    pub is_cut: bool,
    pub length: u64,
}

pub fn cycles(world: &mut World, invocation: &LoopInvocation, seen: &Observation, hypothesis: Hypothesis) -> Cycles {
    let mut cycles = Cycles::default();
    let Some(source) = Source::of(world, &invocation.method) else { return cycles };
    if seen.guest.frame.is_some() {
        let round = |(name, series, length): (&String, _, _)| Round::new(name.clone(), series, length, Type::Reference);
        cycles.rings = seen.guest.rings().map(round).collect();
        return cycles;
    }
    let is_stored = |slot: usize| {
        let instructions = seen.executed.iter().map(|&index| invocation.body.code.instructions[index as usize]);
        instructions.into_iter().any(|it| matches!(it, Instruction::Store(_, local) if usize::from(local) == slot))
    };
    for (&slot, series) in seen.heads.iter().filter(|&(&slot, _)| slot < invocation.body.max_locals) {
        let (Some(kind), [(first, _), rest @ ..]) = (invocation.kinds[slot], &series.distinct[..]) else { continue };
        // A ring too long to watch is known from the proof.
        let length = series.returns_after.or(first.real().filter(|_| !seen.is_complete).map(|_| hypothesis.period));
        let is_ring_of_one = is_stored(slot) && first.real().is_some_and(|id| points_to_itself(world, id));
        let Some(length) = length.filter(|_| !rest.is_empty() || is_ring_of_one) else { continue };
        let declared = source.declared(slot, invocation.head, kind);
        let round = Round::new(source.locals.name(slot, invocation.place().pc), series, length, declared);
        if kind == Kind::Reference && cycles.members.is_empty() {
            cycles.members = series.distinct.iter().filter_map(|(value, _)| value.real()).collect();
        }
        let rounds = if kind == Kind::Reference { &mut cycles.rings } else { &mut cycles.values };
        rounds.extend((rounds.len() < SHOWN_CYCLES).then_some(round));
    }
    cycles
}

impl Round {
    pub fn new(variable: String, series: &Series, length: u64, declared: Type) -> Round {
        let links = series.distinct.iter().map(|link| (link.0, shown(link, declared))).collect();
        Round { variable, links, is_cut: series.has_more, length }
    }

    pub fn text(&self) -> String {
        let (variable, links) = (&self.variable, self.links.iter().map(|(_, text)| text.as_str()).collect::<Vec<_>>());
        if self.is_cut {
            return format!("{variable}: {} -> ... -> back ({} in all)", links[..3].join(" -> "), count(self.length));
        }
        format!("{variable}: {} -> back", links.join(" -> "))
    }
}

fn points_to_itself(world: &mut World, id: ObjectId) -> bool {
    let slots = world.snapshot.object(id).map_or(0, |object| object.length.min(32));
    (0..slots)
        .any(|slot| world.snapshot.datum(Location::of(id, slot)).is_ok_and(|datum| Value::from(datum) == id.into()))
}

/// The streams and readers in the loop's variables, each followed down to its source.
pub fn streams(world: &mut World, invocation: &LoopInvocation, held: &State) -> Vec<String> {
    let locals = Locals::of(world, &invocation.method);
    let mut viewer = Viewer { world, heap: &held.heap };
    let chain = |(slot, value): (usize, &Value)| {
        let (mut layers, mut next) = (Vec::new(), value.object());
        while let Some(stream) = next.filter(|_| layers.len() < SHOWN_LAYERS) {
            let class =
                viewer.class(stream).filter(|it| it.extends("java/io/InputStream") || it.extends("java/io/Reader"))?;
            next = viewer.follow(stream, "in").or_else(|| viewer.follow(stream, "sd"));
            let mut field = |names: [&str; 2]| {
                names
                    .into_iter()
                    .find_map(|name| viewer.field(stream, name)?.bits())
                    .map(|bits| number(Type::Int, bits))
            };
            let position =
                field(["pos", "next"]).zip(field(["count", "length"])).filter(|_| next.is_none() && class.is_jdk());
            let position = position.map_or_else(String::new, |(position, end)| format!(", at {position} of {end}"));
            layers.push(names::simple(&class) + &position);
        }
        (!layers.is_empty()).then(|| format!("{}: {}", locals.name(slot, invocation.place().pc), layers.join(" > ")))
    };
    held.slots.iter().enumerate().filter_map(chain).take(SHOWN_CYCLES).collect()
}

pub fn growth(world: &mut World, seen: &Observation, evidence: &Evidence) -> Option<String> {
    let state = &evidence.proposal.certificate.cuts.last()?.state;
    let heap = &state.heap;
    let real = heap.written.iter().filter_map(|(location, value)| match location.holder {
        Holder::Object(id) if value.is_grown() => Some(Ref::Real(id)),
        _ => None,
    });
    let fresh = (0..).zip(&heap.fresh).filter(|(_, it)| it.cells.iter().any(|cell| cell.is_grown()));
    let summarised =
        evidence.accepted.rules().summaries.collections.iter().map(|summary| Ref::Real(summary.collection));
    let collections = real.chain(fresh.map(|(index, _)| Ref::Fresh(index))).chain(summarised.filter(|_| seen.piles_up));
    let mut classes = collections.filter_map(|it| heap.class_of(world, it).and_then(|it| world.classes.class(it)).ok());
    let what = match classes.find(|class| Container::of(class).is_some() || Shape::of(class).is_some()) {
        Some(class) => format!("it keeps adding to one {}", names::simple(&class)),
        None if seen.piles_up => "it keeps the objects that it makes".to_owned(),
        None => return None,
    };
    Some(what + ", so it will end in an OutOfMemoryError")
}
