//! The certificate, in a sentence.

use std::collections::BTreeMap;

use hangproof_bytecode::arithmetic::{Binary, Comparison};
use hangproof_bytecode::{Kind, Type};

use super::describe::number;
use super::names::{self, Frame, Locals, count, listed};
use super::outside::location_name;
use super::source::Source;
use hangproof_kernel::checker::Cut;
use hangproof_kernel::machine::{Collection, Context, LoopInvocation, State, Value};
use hangproof_logic::{Node, Term, Terms};
use hangproof_search::judgement::Evidence;
use hangproof_search::prove::Wrap;
use hangproof_words::symbol;
use hangproof_world::World;

const SHOWN_INVARIANTS: usize = 4;

pub fn summary(context: &mut Context, invocation: &LoopInvocation, evidence: &Evidence) -> Option<String> {
    let (cut, period) = (main_cut(evidence)?, evidence.proposal.hypothesis.map_or(1, |hypothesis| hypothesis.period));
    let locals = Locals::of(&mut context.world, &invocation.method);
    let name = |slot| locals.name(slot, invocation.place().pc);
    let every =
        if period == 1 { "after every iteration".to_owned() } else { format!("every {} iterations", count(period)) };
    let mut names = symbol_names(&mut context.world, &cut.state, name);
    name_counts(&mut context.world, evidence, &cut.state, &mut names);
    let invariants = invariants(&context.terms, cut, &names);
    if !invariants.is_empty() {
        return Some(format!(
            "{} {} {every}, and no exit is possible from there",
            listed(&invariants, "and"),
            if invariants.len() == 1 { "holds" } else { "hold" }
        ));
    }
    let changing = (0..invocation.body.max_locals)
        .filter(|&slot| invocation.kinds[slot].is_some() && !cut.state.slots[slot].is_known());
    let changing: Vec<String> = changing.map(name).take(SHOWN_INVARIANTS).collect();
    let whatever =
        if changing.is_empty() { String::new() } else { format!(", whatever becomes of {}", listed(&changing, "and")) };
    Some(format!("the values that its exits test repeat {every}{whatever}"))
}

/// What makes a loop end.
pub fn fall(context: &mut Context, invocation: &LoopInvocation, evidence: &Evidence) -> Option<String> {
    if evidence.proposal.edges.is_empty() {
        return Some("it was run to its end, ahead of the thread".to_owned());
    }
    let (cut, locals) = (main_cut(evidence)?, Locals::of(&mut context.world, &invocation.method));
    let names = symbol_names(&mut context.world, &cut.state, |slot| locals.name(slot, invocation.place().pc));
    let symbols = context.terms.symbols(cut.ranks.iter().map(|rank| rank.term));
    let moving: Vec<String> = symbols.iter().filter_map(|symbol| names.get(symbol).cloned()).collect();
    let inner =
        if evidence.proposal.certificate.inner_heads.is_empty() { "" } else { ", and each loop inside it ends" };
    (!moving.is_empty()).then(|| format!("every path moves {} towards an exit{inner}", listed(&moving, "or")))
}

/// The cut at the loop head that the thread keeps coming back to.
fn main_cut(evidence: &Evidence) -> Option<&Cut> {
    let cuts = &evidence.proposal.certificate.cuts;
    cuts.get(cuts.last()?.next).filter(|cut| cut.state.point.is_none())
}

fn symbol_names(world: &mut World, state: &State, local: impl Fn(usize) -> String) -> BTreeMap<Term, String> {
    let mut names = BTreeMap::new();
    let mut name = |value: &Value, name: Option<String>| {
        names.extend(if let Value::Term(term) = *value { name.map(|it| (term, it)) } else { None })
    };
    state.slots.iter().enumerate().for_each(|(slot, value)| name(value, Some(local(slot))));
    let is_symbol = |value: &Value| matches!(value, Value::Term(_));
    for (&location, value) in state.heap.written.iter().filter(|(_, value)| is_symbol(value)) {
        name(value, location_name(world, location).map(|(name, ..)| name));
    }
    for fresh in state.heap.fresh.iter().filter(|fresh| fresh.cells.iter().any(is_symbol)) {
        let Ok(class) = world.classes.class(fresh.class) else { continue };
        class
            .slots
            .iter()
            .zip(&fresh.cells)
            .for_each(|(field, value)| name(value, Some(format!("{}.{}", names::simple(&class), field.name))));
    }
    names
}

/// A summary keeps its counts in fields that mean something else.
fn name_counts(world: &mut World, evidence: &Evidence, state: &State, names: &mut BTreeMap<Term, String>) {
    for summary in evidence.accepted.rules().summaries.collections.iter() {
        let Ok(cells) = Collection::new(world, summary.collection).and_then(|it| it.counts()) else { continue };
        for (cell, name) in cells.iter().zip(["the collection's size", "the number of items known to bring more"]) {
            if let Some(&Value::Term(symbol)) = state.heap.written.get(cell) {
                names.insert(symbol, name.to_owned());
            }
        }
    }
}

/// The tightest bound on each side, and the equations.
fn invariants(terms: &Terms, cut: &Cut, names: &BTreeMap<Term, String>) -> Vec<String> {
    let mut tightest: BTreeMap<(u8, std::collections::BTreeSet<Term>), (i128, Term)> = BTreeMap::new();
    for &constraint in &cut.constraints {
        let Node::Compare(how, left, right) = terms.node(constraint) else { continue };
        let (side, rank) = match (how, terms.known(right)) {
            (Comparison::Equal, Some(_)) => (0, constraint_rank(terms, left)),
            (Comparison::GreaterOrEqual, Some(bound)) => (1, i128::from(bound)),
            (Comparison::LessOrEqual, Some(bound)) => (2, -i128::from(bound)),
            _ => continue,
        };
        let best = tightest.entry((side, terms.symbols([constraint]))).or_insert((rank, constraint));
        *best = (*best).max((rank, constraint));
    }
    tightest.into_values().filter_map(|(_, constraint)| text(terms, names, constraint)).take(SHOWN_INVARIANTS).collect()
}

/// Of equations on low bits, the one with the widest mask says most.
fn constraint_rank(terms: &Terms, left: Term) -> i128 {
    match terms.node(left) {
        Node::Binary(_, Binary::And, _, mask) => terms.known(mask).unwrap_or(0).into(),
        _ => 0,
    }
}

fn text(terms: &Terms, names: &BTreeMap<Term, String>, term: Term) -> Option<String> {
    let part = |term| text(terms, names, term);
    Some(match terms.node(term) {
        Node::Symbol(..) => names.get(&term)?.clone(),
        Node::Number(Kind::Float, bits) => number(Type::Float, bits),
        Node::Number(Kind::Double, bits) => number(Type::Double, bits),
        Node::Number(_, bits) => number(Type::Long, bits),
        Node::Binary(_, Binary::And, left, right) => format!("({} & {})", part(left)?, part(right)?),
        Node::Binary(_, operator, left, right) => format!("{} {} {}", part(left)?, symbol(operator), part(right)?),
        Node::Compare(how, left, right) => match terms.node(left) {
            Node::Binary(_, operator, first, second) if operator.is_comparison() => {
                format!("{} {} {}", part(first)?, how.symbol(), part(second)?)
            }
            _ => format!("{} {} {}", part(left)?, how.symbol(), part(right)?),
        },
        Node::Unary(..) | Node::Fits(..) => return None,
    })
}

pub fn wraps(world: &mut World, wraps: &[Wrap]) -> Vec<String> {
    let line = |wrap: &Wrap| {
        let (method, _, index) = world.classes.instruction_at(wrap.place).ok()?;
        let operation = Source::of(world, &method).and_then(|source| source.result(index));
        let operation = operation.map_or_else(|| "the operation".to_owned(), |operation| operation.text);
        let kind = if wrap.kind == Kind::Int { "an int" } else { "a long" };
        let (laps, frame) = (count(wrap.laps), Frame::at(world, wrap.place)?);
        Some(format!(
            "{operation}, {kind} that is now {}, wraps around in about {laps} iterations, at {frame}",
            number(Type::Long, wrap.value)
        ))
    };
    wraps.iter().filter_map(line).collect()
}
