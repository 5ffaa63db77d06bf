//! What a page shows besides the finding's text. It is gathered while the thread is held, and only if pages are saved.

pub mod class_path;
mod listing;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::rc::Rc;

use hangproof_bytecode::{Kind, Type};
pub use listing::{Mark, Step};

use super::course::Round;
use super::describe::Viewer;
use super::exits::{self, shown};
use super::names::count;
use super::observe::Observation;
use super::redact;
use super::source::Source;
use hangproof_kernel::machine::{Heap, LoopInvocation, Ref, Value};
use hangproof_search::judgement::Evidence;
use hangproof_world::{Field, World};

/// A longer ring shows one fewer, and a gap.
const DRAWN_NODES: usize = 6;
const SEARCHED_FIELDS: usize = 24;
const COLUMNS: usize = 8;

pub struct Picture {
    /// The whole method.
    pub steps: Vec<Step>,
    pub watched_laps: u64,
    /// The folders and jars that the loop's class may have come from.
    pub class_path: Vec<PathBuf>,
    pub ring: Option<Ring>,
    pub columns: Vec<Column>,
    pub outline: Option<Outline>,
}

/// The values that one variable goes round.
pub struct Ring {
    pub variable: String,
    pub nodes: Vec<Node>,
    /// What stands for the rest of a long ring.
    pub gap: Option<String>,
}

pub struct Node {
    pub text: String,
    /// The field that leads to the next node, if one does.
    pub link: Option<String>,
}

/// A variable at the loop's head, or something that an exit tests, in each of the first iterations.
pub struct Column {
    pub name: String,
    pub is_tested: bool,
    /// None where it was not computed.
    pub cells: Vec<Option<String>>,
}

/// The size of a certificate.
pub struct Outline {
    pub cuts: usize,
    pub stem: u64,
    pub period: Option<u64>,
}

impl Picture {
    pub fn of(
        world: &mut World,
        invocation: &LoopInvocation,
        seen: &Observation,
        evidence: Option<&Evidence>,
    ) -> Option<Picture> {
        let source = Source::of(world, &invocation.method)?;
        let outline = evidence.map(|evidence| Outline {
            cuts: evidence.proposal.certificate.cuts.len(),
            stem: evidence.proposal.hypothesis.map_or(0, |hypothesis| hypothesis.stem),
            period: evidence.proposal.hypothesis.map(|hypothesis| hypothesis.period),
        });
        let pool = world.classes.pool(&invocation.method.class).ok()?;
        Some(Picture {
            steps: listing::steps(invocation, &source, &pool, seen),
            watched_laps: seen.laps,
            class_path: class_path::of(world, &invocation.method.class).unwrap_or_default(),
            ring: None,
            // An interpreter's variables say nothing about the script that it runs.
            columns: if redact::is_on() || seen.guest.frame.is_some() {
                Vec::new()
            } else {
                columns(invocation, &source, seen)
            },
            outline,
        })
    }
}

impl Ring {
    /// `heap` is that of the hold.
    pub fn of(world: &mut World, heap: &Heap, round: &Round, seen: &Observation) -> Ring {
        let drawn = if round.is_cut { DRAWN_NODES - 1 } else { DRAWN_NODES };
        let mut viewer = Viewer { world, heap };
        let following = round.links.iter().cycle().skip(1);
        let nodes = round.links.iter().zip(following).take(drawn);
        let nodes =
            nodes.map(|((from, text), (to, _))| Node { text: text.clone(), link: link(&mut viewer, seen, *from, *to) });
        let gap = round.is_cut.then(|| format!("{} in all", count(round.length)));
        Ring { variable: round.variable.clone(), nodes: nodes.collect(), gap }
    }
}

/// The field by which the loop gets from one object to another, or two fields in a row, as through an `AtomicReference`.
fn link(viewer: &mut Viewer, seen: &Observation, from: Value, to: Value) -> Option<String> {
    let (from, to) = (Ref::Real(from.real()?), Ref::Real(to.real()?));
    let mut references = |object| {
        let Some(class) = viewer.class(object) else { return Vec::new() };
        let is_followed =
            |field: &&Rc<Field>| seen.fields_read.contains(&(field.reference.owner, field.reference.slot));
        let fields = class.slots.iter().filter(|field| field.reference.declared == Type::Reference).filter(is_followed);
        let targets = fields.take(SEARCHED_FIELDS).filter_map(|field| {
            Some((field.name.clone(), viewer.heap.cell(viewer.world, object, field.reference.slot).ok()?.object()?))
        });
        targets.collect()
    };
    let leading = |fields: &[(String, Ref)]| fields.iter().find(|it| it.1 == to).map(|(name, _)| name.clone());
    let own = references(from);
    leading(&own)
        .or_else(|| own.iter().find_map(|(name, next)| Some(format!("{name}.{}", leading(&references(*next))?))))
}

fn columns(invocation: &LoopInvocation, source: &Source, seen: &Observation) -> Vec<Column> {
    let variables = (0..invocation.body.max_locals).filter_map(|slot| {
        let (kind, name) = (invocation.kinds[slot]?, source.locals.name(slot, invocation.place().pc));
        let declared = source.declared(slot, invocation.head, kind);
        let cells = seen.first_laps.iter().map(|lap| Some(shown(lap.heads.get(&slot)?, declared)));
        let is_steady = seen.heads.get(&slot).is_none_or(|series| series.distinct.len() < 2);
        Some((is_steady && kind == Kind::Reference, Column { name, is_tested: false, cells: cells.collect() }))
    });
    let (idle, variables): (Vec<_>, Vec<_>) = variables.partition(|&(is_idle, _)| is_idle);
    let conditions = exits::exits(invocation).filter_map(|index| exits::condition(source, invocation, index));
    let tested = conditions.flat_map(|(_, sides)| sides).filter_map(|side| {
        let producer = side.producer?;
        let cells = seen.first_laps.iter().map(|lap| Some(shown(lap.results.get(&producer)?, side.declared)));
        Some(Column { cells: cells.collect(), name: side.text, is_tested: true })
    });
    let all = variables.into_iter().map(|(_, it)| it).chain(tested).chain(idle.into_iter().map(|(_, it)| it));
    let mut named = BTreeSet::new();
    let columns = all.filter(|it| it.cells.iter().any(Option::is_some) && named.insert(it.name.clone()));
    columns.take(COLUMNS).collect()
}
