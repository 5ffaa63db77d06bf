//! Guessing invariants from samples, for the symbols that matter.

use std::collections::BTreeSet;

use hangproof_bytecode::Kind;
use hangproof_bytecode::arithmetic::{Binary, Comparison, wrap};

use crate::check::Binding;
use crate::logic::{Assignment, Term, Terms};

const CONSTANT_LIMIT: usize = 12;
/// Pairs are guessed among this many symbols.
const PAIRED_SYMBOLS: usize = 10;
const LOW_BITS: u32 = 6;

#[derive(Default)]
pub struct Guesser {
    /// The symbols that a test reads, now or in a later lap.
    relevant: BTreeSet<Term>,
    /// The integers that tests compare with, which make likely bounds.
    constants: BTreeSet<i64>,
}

impl Guesser {
    /// True if there is more to guess about than before.
    pub fn note_tests(&mut self, terms: &Terms, tests: &[Term]) -> bool {
        let before = (self.relevant.len(), self.constants.len());
        self.relevant.extend(terms.symbols(tests.iter().copied()));
        for &test in tests {
            let crate::logic::Node::Compare(_, left, right) = terms.node(test) else { continue };
            let room = CONSTANT_LIMIT - self.constants.len();
            self.constants.extend([left, right].into_iter().filter_map(|side| terms.known(side)).take(room));
        }
        before != (self.relevant.len(), self.constants.len())
    }

    /// Whatever flows into a relevant symbol is relevant. True if that adds any.
    pub fn note_updates(&mut self, terms: &Terms, binding: &Binding) -> bool {
        let before = self.relevant.len();
        let sources =
            terms.symbols(binding.iter().filter(|(symbol, _)| self.relevant.contains(symbol)).map(|(_, &value)| value));
        self.relevant.extend(sources);
        self.relevant.len() != before
    }

    pub fn is_relevant(&self, terms: &Terms, operands: [Term; 2]) -> bool {
        terms.symbols(operands).is_subset(&self.relevant)
    }

    /// Conditions that hold in every sample.
    pub fn guess(&self, terms: &mut Terms, samples: &[Assignment]) -> Vec<Term> {
        let is_sampled =
            |symbol: &Term| !samples.is_empty() && samples.iter().all(|sample| sample.contains_key(symbol));
        let symbols: Vec<Term> = self.relevant.iter().copied().filter(is_sampled).collect();
        let mut guesses = Vec::new();
        for (position, &symbol) in symbols.iter().enumerate() {
            let values: Vec<i64> = samples.iter().map(|sample| sample[&symbol]).collect();
            match terms.kind(symbol) {
                kind @ (Kind::Int | Kind::Long) => {
                    self.about_integer(terms, kind, symbol, &values, &mut guesses);
                    for &other in symbols[..position].iter().filter(|_| position < PAIRED_SYMBOLS) {
                        about_pair(terms, [symbol, other], &samples[0], &mut guesses);
                    }
                }
                kind => about_float(terms, kind, symbol, &values, &mut guesses),
            }
        }
        let mut seen = BTreeSet::new();
        guesses.retain(|&guess| seen.insert(guess) && samples.iter().all(|sample| terms.evaluate(guess, sample) != 0));
        guesses
    }

    fn about_integer(&self, terms: &mut Terms, kind: Kind, symbol: Term, values: &[i64], guesses: &mut Vec<Term>) {
        let extremes = values.iter().min().into_iter().chain(values.iter().max()).copied();
        let near_constants = self.constants.iter().flat_map(|&it| [it.wrapping_sub(1), it, it.wrapping_add(1)]);
        for bound in extremes.chain(near_constants).chain([0]).filter(|&bound| wrap(kind, bound) == bound) {
            let bound = terms.number(kind, bound);
            guesses.extend(
                [Comparison::GreaterOrEqual, Comparison::LessOrEqual].map(|how| terms.compare(how, symbol, bound)),
            );
        }
        for &constant in self.constants.iter().filter(|&&constant| wrap(kind, constant) == constant) {
            let constant = terms.number(kind, constant);
            guesses.push(terms.compare(Comparison::NotEqual, symbol, constant));
        }
        for mask in (1..=LOW_BITS).map(|bits| (1 << bits) - 1) {
            let (low, mask) = (terms.number(kind, values[0] & mask), terms.number(kind, mask));
            let masked = terms.binary(kind, Binary::And, symbol, mask);
            guesses.push(terms.compare(Comparison::Equal, masked, low));
        }
    }
}

fn about_pair(terms: &mut Terms, [first, second]: [Term; 2], sample: &Assignment, guesses: &mut Vec<Term>) {
    let kind = terms.kind(first);
    if kind != terms.kind(second) {
        return;
    }
    for operator in [Binary::Add, Binary::Subtract] {
        let combined = terms.binary(kind, operator, first, second);
        let value = terms.number(kind, terms.evaluate(combined, sample));
        guesses.push(terms.compare(Comparison::Equal, combined, value));
    }
    let orders = [Comparison::Less, Comparison::LessOrEqual, Comparison::Greater, Comparison::GreaterOrEqual];
    guesses.extend(orders.map(|how| terms.compare(how, first, second)));
}

/// A float that only rises or only falls stays on one side of its first sample. Neither guess holds of NaN.
fn about_float(terms: &mut Terms, kind: Kind, symbol: Term, values: &[i64], guesses: &mut Vec<Term>) {
    let (first, zero) = (terms.number(kind, values[0]), terms.number(Kind::Int, 0));
    for (operator, how) in
        [(Binary::CompareLow, Comparison::GreaterOrEqual), (Binary::CompareHigh, Comparison::LessOrEqual)]
    {
        let order = terms.binary(kind, operator, symbol, first);
        guesses.push(terms.compare(how, order, zero));
    }
}
