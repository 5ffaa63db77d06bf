//! Ranking the cycles of a graph of cuts, after Loopster (Xie, Chen, Zou, Lin, Liu and Li).
//!
//! The edges are the paths of the loop's body, and which of them can follow which is their dependency automaton. In
//! each strongly connected part, find a measure that no path raises and some lower. Those paths are the pivots: they
//! can be taken only so often, so they are removed, which breaks cycles. What is left gets the next rank.

use std::collections::{BTreeMap, BTreeSet};

use hangproof_bytecode::Kind;
use hangproof_bytecode::arithmetic::{Binary, Comparison, Unary};

use super::graph::Edge;
use super::invariants::{Countdown, Guesser};
use super::join::{cells, symbols};
use hangproof_kernel::checker::{Cell, Certificate, Cut, Rank};
use hangproof_kernel::machine::{Context, Value};
use hangproof_logic::{Answer, Solver, Term, Terms};
use hangproof_world::{Refusal, refuse};

/// Pairs are tried among this many cells.
const PAIRED_CELLS: usize = 6;

#[derive(Clone, Copy)]
enum Measure {
    /// One cell, and whether it rises.
    Single(Cell, bool),
    Pair(Cell, bool, Cell, bool),
    Countdown(Cell, Countdown),
}

/// Gives each cut its ranks. If the loop is not to end, only its inner loops need any.
pub fn rank(
    context: &mut Context,
    certificate: &mut Certificate,
    edges: &[Edge],
    guesser: &Guesser,
) -> Result<(), Refusal> {
    let (ends, cuts) = (certificate.ends, &mut certificate.cuts);
    let is_ranked = |edge: &&Edge| edge.to.is_some_and(|to| ends || cuts[to].state.point.is_some());
    let mut open: Vec<&Edge> = edges.iter().filter(is_ranked).collect();
    while !open.is_empty() {
        // Along an edge between two parts, the number of cuts that can still be reached falls.
        let reached = reachable(cuts.len(), &open);
        for (cut, reached) in cuts.iter_mut().zip(&reached) {
            cut.ranks.push(constant(&mut context.terms, reached.len() as i64));
        }
        open.retain(|edge| edge.to.is_some_and(|to| reached[to].contains(&edge.from)));
        let mut next = vec![constant(&mut context.terms, 0); cuts.len()];
        let parts: BTreeSet<&BTreeSet<usize>> = open.iter().map(|edge| &reached[edge.from]).collect();
        for reach in parts {
            let (part, others): (Vec<&Edge>, Vec<&Edge>) = open.iter().partition(|edge| reached[edge.from] == *reach);
            let Some((terms, rest)) = best_measure(context, cuts, &part, guesser) else {
                refuse!("nothing was found that falls with every iteration");
            };
            terms.into_iter().for_each(|(cut, term)| next[cut] = Rank { term, least: i64::MIN, most: i64::MAX });
            open = [others, rest].concat();
        }
        cuts.iter_mut().zip(next).for_each(|(cut, rank)| cut.ranks.push(rank));
    }
    let Context { terms, solver, .. } = context;
    for cut in cuts.iter_mut().filter(|cut| ends && cut.state.point.is_none()) {
        for rank in cut.ranks.iter_mut().filter(|rank| rank.least < rank.most) {
            rank.least = limit(terms, solver, &cut.constraints, rank.term, Comparison::GreaterOrEqual);
            rank.most = limit(terms, solver, &cut.constraints, rank.term, Comparison::LessOrEqual);
        }
    }
    Ok(())
}

fn constant(terms: &mut Terms, value: i64) -> Rank {
    Rank { term: terms.number(Kind::Long, value), least: value, most: value }
}

/// For each cut, itself and those that these edges lead to.
fn reachable(count: usize, edges: &[&Edge]) -> Vec<BTreeSet<usize>> {
    let from = |start| {
        let (mut reached, mut pending) = (BTreeSet::from([start]), vec![start]);
        while let Some(cut) = pending.pop() {
            let targets = edges.iter().filter(|edge| edge.from == cut).filter_map(|edge| edge.to);
            pending.extend(targets.filter(|&to| reached.insert(to)));
        }
        reached
    };
    (0..count).map(from).collect()
}

/// The measure in each cut of one part, and the edges on which it does not fall.
fn best_measure<'e>(
    context: &mut Context,
    cuts: &[Cut],
    part: &[&'e Edge],
    guesser: &Guesser,
) -> Option<(BTreeMap<usize, Term>, Vec<&'e Edge>)> {
    let members: BTreeSet<usize> = part.iter().map(|edge| edge.from).collect();
    let relevant =
        members.iter().flat_map(|&cut| symbols(&cuts[cut].state)).filter(|&(_, symbol)| guesser.matters(symbol));
    let kinds: BTreeMap<Cell, Kind> =
        relevant.map(|(cell, it)| (cell, context.terms.kind(it))).filter(|(_, kind)| kind.is_integer()).collect();
    let values = |cut: usize| {
        cells(&cuts[cut].state, |value| matches!(value, Value::Bits(_) | Value::Term(_))).into_iter().collect()
    };
    let values: BTreeMap<usize, BTreeMap<Cell, Value>> = members.iter().map(|&cut| (cut, values(cut))).collect();
    let mut best: Option<(BTreeMap<usize, Term>, Vec<&Edge>)> = None;
    for measure in measures(&kinds, guesser) {
        let terms = values.iter().map(|(&cut, values)| Some((cut, measure.term(&mut context.terms, &kinds, values)?)));
        let Some(terms) = terms.collect::<Option<BTreeMap<_, _>>>() else { continue };
        let mut keeps = |edge: &Edge, how| {
            let after = edge.to.and_then(|to| context.terms.substitute(terms[&to], &edge.binding));
            let goal = after.map(|after| context.terms.compare(how, after, terms[&edge.from]));
            goal.is_some_and(|goal| {
                matches!(context.solver.implies(&context.terms, &edge.conditions, &[goal]), Answer::Proved(_))
            })
        };
        if part.iter().all(|edge| keeps(edge, Comparison::LessOrEqual)) {
            let rest: Vec<&Edge> = part.iter().copied().filter(|edge| !keeps(edge, Comparison::Less)).collect();
            if rest.len() < best.as_ref().map_or(part.len(), |(_, rest)| rest.len()) {
                best = Some((terms, rest));
            }
        }
        // More than one cut means an inner loop, whose own paths no outer measure lowers.
        if best.as_ref().is_some_and(|(_, rest)| rest.is_empty() || members.len() > 1) {
            break;
        }
    }
    best
}

fn measures(kinds: &BTreeMap<Cell, Kind>, guesser: &Guesser) -> Vec<Measure> {
    let cells: Vec<Cell> = kinds.keys().copied().collect();
    let countdowns =
        cells.iter().flat_map(|&cell| guesser.countdowns(cell).into_iter().map(move |it| Measure::Countdown(cell, it)));
    let singles = cells.iter().flat_map(|&cell| [true, false].map(|rises| Measure::Single(cell, rises)));
    let mut measures: Vec<Measure> = countdowns.chain(singles).collect();
    for (position, &first) in cells.iter().enumerate().take(PAIRED_CELLS) {
        for &second in &cells[..position] {
            let directions = [(true, false), (false, true), (true, true), (false, false)];
            measures.extend(directions.map(|(one, other)| Measure::Pair(first, one, second, other)));
        }
    }
    for (&cell, &kind) in kinds {
        measures.extend(Countdown::to_wraps(kind).map(|countdown| Measure::Countdown(cell, countdown)));
    }
    measures
}

impl Measure {
    /// None if a cut does not have the cells as numbers of these kinds.
    fn term(self, terms: &mut Terms, kinds: &BTreeMap<Cell, Kind>, values: &BTreeMap<Cell, Value>) -> Option<Term> {
        let value = |terms: &mut Terms, cell| match *values.get(&cell)? {
            Value::Term(symbol) => (terms.kind(symbol) == kinds[&cell]).then_some(symbol),
            value => {
                Some(terms.number(kinds[&cell], hangproof_bytecode::arithmetic::wrap(kinds[&cell], value.bits()?)))
            }
        };
        let widen = |terms: &mut Terms, term| match terms.kind(term) {
            Kind::Int => terms.unary(Unary::Convert(Kind::Int, Kind::Long), term),
            _ => term,
        };
        let add = |terms: &mut Terms, sum, cell, rises| {
            let value = value(terms, cell)?;
            let value = widen(terms, value);
            Some(terms.binary(Kind::Long, if rises { Binary::Subtract } else { Binary::Add }, sum, value))
        };
        // Minus one less a number never wraps, as its negation may.
        let start = terms.number(Kind::Long, -1);
        match self {
            Measure::Single(cell, true) => add(terms, start, cell, true),
            Measure::Single(cell, false) => value(terms, cell).map(|value| widen(terms, value)),
            Measure::Pair(first, one, second, other) => {
                add(terms, start, first, one).and_then(|sum| add(terms, sum, second, other))
            }
            Measure::Countdown(cell, countdown) => {
                let steps = value(terms, cell).map(|value| countdown.term(terms, value))?;
                Some(widen(terms, steps))
            }
        }
    }
}

/// A limit that the constraints keep the term within. It is near the best one, since each counterexample is a value
/// that the term does take, and the search goes on from there in growing strides.
fn limit(terms: &mut Terms, solver: &mut Solver, constraints: &[Term], term: Term, how: Comparison) -> i64 {
    let (direction, loosest) = if how == Comparison::LessOrEqual { (1, i64::MAX) } else { (-1, i64::MIN) };
    let mut breach = |limit: i64| {
        let limit = terms.number(Kind::Long, limit);
        let goal = terms.compare(how, term, limit);
        match solver.implies(terms, constraints, &[goal]) {
            Answer::Proved(_) => None,
            Answer::Refuted(model) => Some(terms.evaluate(term, &model)),
            Answer::Unsure => Some(loosest),
        }
    };
    let Some(mut taken) = breach(!loosest) else { return !loosest };
    let (mut safe, mut stride) = (loosest, 0i64);
    while safe.abs_diff(taken) > taken.unsigned_abs() >> 12 {
        let halfway = i64::midpoint(taken, safe);
        let tried = if stride.unsigned_abs() < halfway.abs_diff(taken) { taken + stride } else { halfway };
        match breach(tried) {
            // The solver gave up, and would do so at each further try.
            Some(further) if further == loosest => break,
            Some(further) => taken = further,
            None if tried == safe => break,
            None => safe = tried,
        }
        stride = stride.saturating_mul(16).saturating_add(direction * (taken.unsigned_abs() >> 8).max(1) as i64);
    }
    safe
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_limit_is_found_wherever_the_budget_runs_out() {
        for budget in 0..6 {
            let (mut terms, mut solver) = (Terms::default(), Solver::default());
            solver.budget = budget;
            let (value, most) = (terms.symbol(Kind::Long), terms.number(Kind::Long, 987_654_321_012));
            let constraint = terms.compare(Comparison::LessOrEqual, value, most);
            assert!(limit(&mut terms, &mut solver, &[constraint], value, Comparison::LessOrEqual) >= 987_654_321_012);
        }
    }
}
