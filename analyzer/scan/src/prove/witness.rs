//! Looks for inputs that are small, and could be built, and lead into given conditions at the loop's head.

use hangproof_bytecode::Type;
use hangproof_bytecode::arithmetic::{Binary, Comparison};
use hangproof_bytecode::flow::Loop;

use crate::machine::{Address, Cell, LENGTH_LIMIT, Machine, Meaning, Origin, Solution, Spot, State, Witness};
use hangproof_logic::{Assignment, Term};

const ENTRY_LIMIT: usize = 4;
const OBJECT_LIMIT: i64 = 64;
const SMALL_LENGTH: i64 = 4;
const SMALL_NUMBERS: [(i64, i64); 2] = [(0, 9), (-400, 400)];

/// Inputs that enter the loop in `target`, and that a run shows to reach `cut`.
pub fn find<'a>(
    machine: &mut Machine<'a>,
    subject: &Loop,
    entries: &[State<'a>],
    target: &[Term],
    cut: &[Term],
) -> Option<Witness<'a>> {
    entries.iter().filter(|entry| entry.calls.is_empty()).take(ENTRY_LIMIT).find_map(|entry| {
        let mut conditions = [entry.facts.clone(), machine.values_in(entry, target)?].concat();
        if machine.is_impossible(&conditions) {
            return None;
        }
        let symbols: Vec<Term> = machine.symbols.behind(&conditions).into_iter().collect();
        conditions.extend(constructible(machine, &symbols));
        let Solution::Found(model) = machine.satisfy(&conditions) else { return None };
        let any = witness(machine, &symbols, &model);
        let small = |machine: &mut Machine<'a>, conditions: Vec<Term>| {
            let model = smaller(machine, &symbols, conditions)?;
            let small = witness(machine, &symbols, &model);
            machine.reaches(small.clone(), subject, cut).map(|_| small)
        };
        let is_reached = machine.reaches(any.clone(), subject, cut).is_some();
        // Small values also pass the loops on the way soon enough.
        small(machine, conditions).or(is_reached.then_some(any))
    })
}

/// Arrays fit in memory, private fields hold what their class gives them, and objects of different types differ.
fn constructible(machine: &mut Machine, inputs: &[Term]) -> Vec<Term> {
    let (symbols, survey) = (&mut machine.symbols, machine.survey);
    let mut conditions = Vec::new();
    let mut objects: Vec<(Term, Option<&str>)> = Vec::new();
    for &input in inputs {
        if let Origin::Read(Address { cell: Cell::Field(field), .. }, 0) = symbols.origin(input)
            && let Some(values) = survey.construction.constants(&survey.program, machine.routine.class, field)
            && let (Some(&least), Some(&most)) = (values.iter().min(), values.iter().max())
        {
            conditions.extend(symbols.between(input, least, most));
        }
        match symbols.meaning(input) {
            Some(Meaning { origin: Origin::Read(address, _), .. }) if address.cell == Cell::Length => {
                conditions.push(symbols.against(input, Comparison::LessOrEqual, LENGTH_LIMIT));
            }
            Some(Meaning { declared: Type::Reference, class, .. }) => {
                conditions.extend(symbols.between(input, 0, OBJECT_LIMIT));
                for &(other, _) in objects.iter().filter(|(_, other)| *other != class) {
                    let null = symbols.int(0);
                    let (is_object, are_apart) = (symbols.differ(input, null), symbols.differ(input, other));
                    let excess = symbols.combine(is_object, Binary::Subtract, are_apart);
                    conditions.push(symbols.against(excess, Comparison::LessOrEqual, 0));
                }
                objects.push((input, class));
            }
            _ => {}
        }
    }
    conditions
}

/// Bounds one number after another, as tightly as the conditions allow.
fn smaller(machine: &mut Machine, inputs: &[Term], mut conditions: Vec<Term>) -> Option<Assignment> {
    let mut best = None;
    for &input in inputs {
        let ranges = match machine.symbols.meaning(input)? {
            Meaning { origin: Origin::Read(address, _), .. } if address.cell == Cell::Length => {
                &[(0, SMALL_LENGTH)][..]
            }
            Meaning { declared: Type::Char, .. } => &[('a' as i64, 'z' as i64), (' ' as i64, '~' as i64)],
            Meaning { declared: Type::Byte | Type::Short | Type::Int | Type::Long, .. } => &SMALL_NUMBERS,
            _ => &[],
        };
        for &(least, most) in ranges {
            let bounded = [&conditions[..], &machine.symbols.between(input, least, most)].concat();
            if let Solution::Found(model) = machine.satisfy(&bounded) {
                (conditions, best) = (bounded, Some(model));
                break;
            }
        }
    }
    best
}

fn witness<'a>(machine: &Machine<'a>, inputs: &[Term], model: &Assignment) -> Witness<'a> {
    let value = |term| machine.symbols.terms.evaluate(term, model);
    let mut witness = Witness::default();
    for &input in inputs {
        match machine.symbols.origin(input) {
            Origin::Argument(local) => drop(witness.arguments.insert(local, value(input))),
            Origin::Read(address, 0) => {
                let spot = Spot { cell: address.cell, object: value(address.object), index: value(address.index) };
                witness.memory.push((spot, value(input)));
            }
            _ => {}
        }
    }
    if machine.parameters().first().is_some_and(|(_, meaning)| meaning.is_never_null) {
        witness.arguments.entry(0).or_insert(OBJECT_LIMIT + 1);
    }
    witness
}
