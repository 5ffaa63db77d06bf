//! Guesses simple conditions at the loop's head, and keeps those that are inductive (Flanagan and Leino's Houdini).

use std::collections::BTreeSet;

use hangproof_bytecode::arithmetic::Comparison::{Equal, Greater, GreaterOrEqual, Less, LessOrEqual};
use hangproof_bytecode::arithmetic::{Binary, Unary};

use super::slice::{changes, guards, is_element, steering};
use crate::check::{self, Invariants};
use crate::machine::{Laps, Machine, QUERIES, Solution, State};
use hangproof_logic::{Assignment, Node, Term};

const SYMBOL_LIMIT: usize = 8;
/// A bound this far from the end of its type leaves room for the usual strides.
const HEADROOM: i64 = 1 << 16;

pub fn find<'a>(machine: &mut Machine<'a>, entries: &[State<'a>], laps: &Laps<'a>) -> Invariants {
    let mut conditions = guesses(machine, entries, laps);
    for entry in entries {
        keep_true(machine, &[], entry, &mut conditions);
    }
    keep_inductive(machine, &laps.again, &mut conditions);
    // However much the search took, the check and the proof that follows need their share.
    machine.allowance.queries += QUERIES;
    check::invariants(machine, entries, laps, conditions).unwrap_or_default()
}

fn guesses<'a>(machine: &mut Machine<'a>, entries: &[State<'a>], laps: &Laps<'a>) -> Vec<Term> {
    let mut numbers = steering(machine, laps);
    numbers.retain(|&symbol| machine.symbols.is_integer(symbol) && !is_element(machine, symbol));
    let mut guesses = BTreeSet::new();
    for &symbol in numbers.iter().take(SYMBOL_LIMIT) {
        let starts: Vec<Option<i64>> = entries
            .iter()
            .map(|entry| machine.value_in(entry, symbol).and_then(|it| machine.symbols.terms.known(it)))
            .collect();
        let (is_changing, (_, most)) = (changes(machine, laps, symbol), machine.symbols.extremes(symbol));
        let bounds = match starts.into_iter().collect::<Option<BTreeSet<i64>>>() {
            Some(starts) => {
                let (least, most) = (starts.first().copied().unwrap_or(0), starts.last().copied().unwrap_or(0));
                let signs =
                    [(GreaterOrEqual, 0), (GreaterOrEqual, -1)].into_iter().filter(|_| is_changing && least > 0);
                [(GreaterOrEqual, least), (LessOrEqual, most)].into_iter().chain(signs).collect()
            }
            None if is_changing => vec![(GreaterOrEqual, -1), (GreaterOrEqual, 0), (Greater, 0), (Less, most)],
            None => vec![(GreaterOrEqual, 0), (Greater, 0), (Less, most), (Less, most - HEADROOM)],
        };
        guesses.extend(bounds.into_iter().map(|(how, bound)| machine.symbols.against(symbol, how, bound)));
        let after = laps.again.first().and_then(|lap| machine.value_in(lap, symbol));
        // A `byte`, `char` or `short` stays in its range.
        if let Some(Node::Unary(narrowing @ (Unary::ToByte | Unary::ToChar | Unary::ToShort), _)) =
            after.map(|it| machine.symbols.terms.node(it))
        {
            let narrowed = machine.symbols.terms.unary(narrowing, symbol);
            guesses.insert(machine.symbols.terms.compare(Equal, narrowed, symbol));
        }
        // A stride of two cannot skip a bound of its own parity.
        let stride = after.map(|it| machine.symbols.split(it));
        if stride.is_some_and(|(base, amount)| base == Some(symbol) && amount != 0 && amount % 2 == 0) {
            let parity = machine.symbols.with_number(symbol, Binary::And, 1);
            guesses.insert(machine.symbols.against(parity, Equal, 0));
        }
    }
    for guard in guards(machine, laps) {
        let (_, left, right) = machine.symbols.sides(guard);
        let is_counted = |side| numbers.contains(&side);
        if is_counted(left) && is_counted(right) && (changes(machine, laps, left) || changes(machine, laps, right)) {
            guesses.extend([LessOrEqual, GreaterOrEqual].map(|how| machine.symbols.terms.compare(how, left, right)));
        }
    }
    guesses.into_iter().collect()
}

/// Leaves the largest subset that every lap keeps.
pub fn keep_inductive<'a>(machine: &mut Machine<'a>, laps: &[State<'a>], conditions: &mut Vec<Term>) {
    loop {
        let before = conditions.clone();
        laps.iter().for_each(|lap| keep_true(machine, &before, lap, conditions));
        if conditions.len() == before.len() {
            return;
        }
    }
}

/// Leaves the conditions that hold in `state`, if `start` held at the start.
fn keep_true<'a>(machine: &mut Machine<'a>, start: &[Term], state: &State<'a>, conditions: &mut Vec<Term>) {
    let facts = [start, &state.facts].concat();
    let (mut kept, mut models) = (Vec::new(), Vec::new());
    for &condition in conditions.iter() {
        let Some(goal) = machine.value_in(state, condition) else { continue };
        let symbols = machine.symbols.within(goal);
        let refutes = |model: &Assignment| {
            symbols.iter().all(|symbol| model.contains_key(symbol)) && machine.symbols.terms.evaluate(goal, model) == 0
        };
        if !models.iter().any(refutes) {
            match machine.counterexample(&facts, goal) {
                Solution::Impossible => kept.push(condition),
                Solution::Found(model) => models.push(model),
                Solution::Unsure => {}
            }
        }
    }
    if kept.len() < conditions.len() && (start.is_empty() || !machine.is_impossible(&facts)) {
        *conditions = kept;
    }
}
