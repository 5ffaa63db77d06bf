//! Looks for a lexicographic ranking function. As in Loopster (Xie et al.), each path through the body is judged by
//! which of the tested values it moves one way. Paths that gain on a measure which no other loses are set aside, until
//! none is left.

use std::collections::BTreeSet;

use hangproof_bytecode::arithmetic::{Binary, Comparison, Unary};

use super::slice::{changes, guards, is_element, steering};
use crate::check::{self, Invariants, Measure, Progress, Proof};
use crate::machine::{Laps, Machine, Solution, State};
use hangproof_logic::{Assignment, Term};

struct Path<'l, 'a> {
    lap: &'l State<'a>,
    facts: Vec<Term>,
    /// One way to take it. Most measures fail on that already.
    sample: Option<Assignment>,
}

pub fn prove<'a>(machine: &mut Machine<'a>, laps: &Laps<'a>, invariants: &Invariants) -> Option<Proof<'a>> {
    let paths =
        laps.again.iter().map(|lap| Path { lap, facts: [invariants.conditions(), &lap.facts].concat(), sample: None });
    let mut paths: Vec<Path> = paths.collect();
    let mut numbers: Vec<Term> = steering(machine, laps).into_iter().collect();
    numbers.retain(|&it| machine.symbols.is_integer(it) && !is_element(machine, it) && changes(machine, laps, it));
    let mut chosen = Vec::new();
    let plain = plain_measures(machine, laps, &numbers);
    set_aside(machine, &mut paths, &plain, &mut chosen);
    if !paths.is_empty() {
        paths.retain_mut(|path| match machine.satisfy(&path.facts) {
            Solution::Impossible => false,
            Solution::Found(sample) => path.sample.replace(sample).is_none(),
            Solution::Unsure => true,
        });
        let all = [plain, derived_measures(machine, laps, &numbers)].concat();
        set_aside(machine, &mut paths, &all, &mut chosen);
    }
    paths.is_empty().then(|| check::termination(machine, laps, invariants, chosen))?
}

fn set_aside<'a>(
    machine: &mut Machine<'a>,
    paths: &mut Vec<Path<'_, 'a>>,
    candidates: &[Measure],
    chosen: &mut Vec<Measure>,
) {
    while !paths.is_empty() {
        let mut candidates = candidates.iter().filter(|measure| !chosen.contains(measure));
        let Some((measure, gains)) = candidates.find_map(|&it| Some((it, gains(machine, paths, it)?))) else { return };
        let mut gains = gains.into_iter();
        paths.retain(|_| gains.next() == Some(false));
        chosen.push(measure);
    }
}

/// Which paths gain on a measure, if some do and none loses.
fn gains<'a>(machine: &mut Machine<'a>, paths: &[Path<'_, 'a>], measure: Measure) -> Option<Vec<bool>> {
    if let Measure::Rises(term) | Measure::Falls(term) = measure {
        let mut may_gain = false;
        for path in paths {
            let after = machine.value_in(path.lap, term)?;
            let values =
                path.sample.as_ref().map(|sample| [after, term].map(|it| machine.symbols.terms.evaluate(it, sample)));
            if values
                .is_some_and(|[after, before]| after != before && (after > before) != (measure == Measure::Rises(term)))
            {
                return None;
            }
            may_gain |= after != term && values.is_none_or(|[after, before]| after != before);
        }
        may_gain.then_some(())?;
    }
    let progress = paths.iter().map(|path| match check::progress(machine, &path.facts, path.lap, measure) {
        Progress::MayLose => None,
        progress => Some(progress == Progress::Gains),
    });
    progress.collect::<Option<Vec<bool>>>().filter(|gains| gains.contains(&true))
}

/// Counters that step by constants, and then iterators, which cost an assumption.
fn plain_measures<'a>(machine: &mut Machine<'a>, laps: &Laps<'a>, numbers: &[Term]) -> Vec<Measure> {
    let mut counters = Vec::new();
    for &number in numbers {
        let stride = laps.again.iter().find_map(|lap| {
            let after = machine.value_in(lap, number)?;
            let (base, amount) = machine.symbols.split(after);
            (base == Some(number) && amount != 0).then_some(amount)
        });
        let is_bounded = laps.again.iter().flat_map(|lap| &lap.facts).any(|&fact| {
            let (how, left, right) = machine.symbols.sides(fact);
            !matches!(how, Comparison::Equal | Comparison::NotEqual) && (left == number || right == number)
        });
        if let Some(stride) = stride {
            counters.push((!is_bounded, if stride > 0 { Measure::Rises(number) } else { Measure::Falls(number) }));
        }
    }
    counters.sort_by_key(|&(is_free, _)| is_free);
    let iterators: BTreeSet<Term> = laps.again.iter().flat_map(|lap| &lap.advanced).copied().collect();
    let iterators = iterators.into_iter().filter(|&it| check::only_advances(machine, laps, it)).map(Measure::Advances);
    counters.into_iter().map(|(_, measure)| measure).chain(iterators).collect()
}

fn derived_measures<'a>(machine: &mut Machine<'a>, laps: &Laps<'a>, numbers: &[Term]) -> Vec<Measure> {
    let mut terms = numbers.to_vec();
    for guard in guards(machine, laps) {
        let (_, left, right) = machine.symbols.sides(guard);
        let symbols = machine.symbols.within(guard);
        let is_plain = symbols.iter().all(|&it| machine.symbols.is_integer(it) && !is_element(machine, it));
        if is_plain && symbols.iter().any(|symbol| numbers.contains(symbol)) {
            let is_from_zero = machine.symbols.terms.known(right) == Some(0);
            let gap = if is_from_zero { left } else { machine.symbols.combine(left, Binary::Subtract, right) };
            // The distance that is left stays below 2^32 until the last lap, whichever way the counter goes.
            let rest = machine.symbols.combine(right, Binary::Subtract, left);
            terms.extend([gap, rest].into_iter().filter(|term| !numbers.contains(term)));
        }
    }
    let symbols = &mut machine.symbols;
    let unsigned = terms.iter().map(|&term| {
        let (least, _) = symbols.extremes(term);
        symbols.with_number(term, Binary::Xor, least)
    });
    let unsigned: Vec<Term> = unsigned.collect();
    let mut measures: Vec<Measure> =
        terms.iter().chain(&unsigned).flat_map(|&it| [Measure::Rises(it), Measure::Falls(it)]).collect();
    for &number in numbers {
        // Division brings a number of either sign towards zero, and a shift to the left raises its lowest set bit.
        let sign = symbols.with_number(number, Binary::ShiftRight, 32 * symbols.terms.kind(number).slots() as i64 - 1);
        let flipped = symbols.combine(number, Binary::Xor, sign);
        let negative_magnitude = symbols.combine(sign, Binary::Subtract, flipped);
        let negated = symbols.terms.unary(Unary::Negate(symbols.terms.kind(number)), number);
        let lowest_bit = symbols.combine(number, Binary::And, negated);
        let below_lowest_bit = symbols.with_number(lowest_bit, Binary::Add, -1);
        let below_lowest_bit = symbols.with_number(below_lowest_bit, Binary::Xor, symbols.extremes(number).0);
        measures.extend([Measure::Rises(negative_magnitude), Measure::Rises(below_lowest_bit)]);
    }
    measures
}
