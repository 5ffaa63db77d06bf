//! Guessing invariants for the symbols that matter: intervals, congruences, sums and differences.

use std::collections::{BTreeMap, BTreeSet};

use hangproof_bytecode::Kind;
use hangproof_bytecode::arithmetic::{Binary, Comparison, wrap};

use hangproof_kernel::checker::{Binding, Cell};
use hangproof_kernel::machine::Context;
use hangproof_logic::{Answer, Assignment, Node, Term, Terms};

const CONSTANT_LIMIT: usize = 12;
/// Pairs are guessed among this many symbols.
const PAIRED_SYMBOLS: usize = 8;
const LOW_BITS: u32 = 6;
/// How far a difference is guessed to go past zero, in the lap before the exit.
const OVERSHOOT: i64 = 1 << 10;

#[derive(Default)]
pub struct Guesser {
    /// The symbols that a test reads, now or in a later lap.
    relevant: BTreeSet<Term>,
    /// The integers that tests compare with, which make likely bounds.
    constants: BTreeSet<i64>,
    /// Those that a test of equality compares with.
    targets: BTreeSet<i64>,
    /// The first known values of each cell, in whichever cut.
    seen: BTreeMap<Cell, Vec<i64>>,
}

/// Counts the steps of a cell that moves by a fixed odd stride towards a value that it must hit exactly. It is
/// `(cell - target) * factor`, where the factor is the stride's inverse modulo the width, so it falls by one each step.
#[derive(Clone, Copy)]
pub struct Countdown {
    target: i64,
    factor: i64,
}

impl Countdown {
    /// The steps until a cell that rises, or one that falls, has wrapped around.
    pub fn to_wraps(kind: Kind) -> [Countdown; 2] {
        let most = if kind == Kind::Int { i32::MAX.into() } else { i64::MAX };
        [Countdown { target: most, factor: -1 }, Countdown { target: !most, factor: 1 }]
    }

    pub fn term(self, terms: &mut Terms, value: Term) -> Term {
        let kind = terms.kind(value);
        let (target, factor) =
            (terms.number(kind, wrap(kind, self.target)), terms.number(kind, wrap(kind, self.factor)));
        let distance = terms.binary(kind, Binary::Subtract, value, target);
        terms.binary(kind, Binary::Multiply, distance, factor)
    }
}

impl Guesser {
    /// True if there is more to guess about than before.
    pub fn note_tests(&mut self, terms: &Terms, tests: &[Term]) -> bool {
        let before = (self.relevant.len(), self.constants.len());
        self.relevant.extend(terms.symbols(tests.iter().copied()));
        for &test in tests {
            let Node::Compare(how, left, right) = terms.node(test) else { continue };
            let is_counter = |side| match terms.node(side) {
                Node::Binary(_, Binary::Add, base, amount) => terms.depth(base) == 0 && terms.known(amount).is_some(),
                node => matches!(node, Node::Symbol(..)),
            };
            let is_target =
                matches!(how, Comparison::Equal | Comparison::NotEqual) && (is_counter(left) || is_counter(right));
            for constant in [left, right].into_iter().filter_map(|side| terms.known(side)) {
                if self.constants.len() < CONSTANT_LIMIT {
                    self.constants.insert(constant);
                    self.targets.extend(is_target.then_some(constant));
                }
            }
        }
        before != (self.relevant.len(), self.constants.len())
    }

    /// Whatever flows into a relevant symbol is relevant. True if that adds any.
    pub fn note_updates(&mut self, terms: &Terms, binding: &Binding) -> bool {
        let before = self.relevant.len();
        let sources =
            terms.symbols(binding.iter().filter(|(symbol, _)| self.matters(**symbol)).map(|(_, &value)| value));
        self.relevant.extend(sources);
        self.relevant.len() != before
    }

    pub fn note_samples(&mut self, symbols: &[(Cell, Term)], samples: &[Assignment]) {
        for (cell, symbol) in symbols {
            let mut values: Vec<i64> = samples.iter().filter_map(|sample| sample.get(symbol).copied()).collect();
            values.dedup();
            let seen = self.seen.entry(*cell).or_default();
            if values.len() > seen.len() {
                *seen = values;
            }
        }
    }

    pub fn matters(&self, symbol: Term) -> bool {
        self.relevant.contains(&symbol)
    }

    pub fn countdowns(&self, cell: Cell) -> Vec<Countdown> {
        let Some([first, second, ..]) = self.seen.get(&cell).map(Vec::as_slice) else { return Vec::new() };
        let fall = first.wrapping_sub(*second);
        let odd = fall >> fall.trailing_zeros().min(63);
        // Each round of Newton's iteration doubles the number of right bits.
        let factor = (0..6).fold(odd, |inverse, _| inverse.wrapping_mul(2i64.wrapping_sub(odd.wrapping_mul(inverse))));
        self.targets.iter().filter(|_| odd.unsigned_abs() > 1).map(|&target| Countdown { target, factor }).collect()
    }

    /// Conditions that hold in every sample that knows their symbols.
    pub fn guess(&self, terms: &mut Terms, symbols: &[(Cell, Term)], samples: &[Assignment]) -> Vec<Term> {
        let symbols: Vec<(Cell, Term)> = symbols.iter().copied().filter(|&(_, symbol)| self.matters(symbol)).collect();
        // A cut that only symbols have come to borrows the values that its cells had in another.
        let values = |&(cell, symbol): &(Cell, Term)| {
            let own: Vec<i64> = samples.iter().filter_map(|sample| sample.get(&symbol).copied()).collect();
            [own, self.seen.get(&cell).cloned().unwrap_or_default()].concat()
        };
        let mut guesses = Guesses { terms, all: Vec::new() };
        for (position, entry @ &(cell, symbol)) in symbols.iter().enumerate() {
            let values_here = values(entry);
            if !guesses.terms.kind(symbol).is_integer() {
                values_here.first().into_iter().for_each(|&first| guesses.about_float(symbol, first));
                continue;
            }
            guesses.about_integer(symbol, &values_here, &self.constants);
            for countdown in self.countdowns(cell) {
                let steps = countdown.term(guesses.terms, symbol);
                let first = guesses.terms.evaluate(steps, &Assignment::from_iter([(symbol, values_here[0])]));
                guesses.bounds(steps, [0, first]);
            }
            for other in symbols[..position].iter().filter(|_| position < PAIRED_SYMBOLS) {
                let joint = samples.iter().find_map(|sample| Some([*sample.get(&symbol)?, *sample.get(&other.1)?]));
                guesses.about_pair(
                    [symbol, other.1],
                    joint.or_else(|| Some([*values_here.first()?, *values(other).first()?])),
                );
            }
        }
        let (mut all, mut seen) = (guesses.all, BTreeSet::new());
        all.retain(|&guess| {
            let needed = terms.symbols([guess]);
            let mut knowing = samples.iter().filter(|sample| needed.iter().all(|symbol| sample.contains_key(symbol)));
            seen.insert(guess) && knowing.all(|sample| terms.evaluate(guess, sample) != 0)
        });
        all
    }
}

struct Guesses<'a> {
    terms: &'a mut Terms,
    all: Vec<Term>,
}

impl Guesses<'_> {
    fn compare(&mut self, term: Term, how: Comparison, constant: i64) {
        let kind = self.terms.kind(term);
        if wrap(kind, constant) == constant {
            let constant = self.terms.number(kind, constant);
            self.all.push(self.terms.compare(how, term, constant));
        }
    }

    fn bounds(&mut self, term: Term, bounds: impl IntoIterator<Item = i64>) {
        for bound in bounds {
            self.compare(term, Comparison::GreaterOrEqual, bound);
            self.compare(term, Comparison::LessOrEqual, bound);
        }
    }

    fn about_integer(&mut self, symbol: Term, values: &[i64], constants: &BTreeSet<i64>) {
        let kind = self.terms.kind(symbol);
        let extremes = values.iter().min().into_iter().chain(values.iter().max()).copied();
        let near_constants = constants.iter().flat_map(|&it| [it.wrapping_sub(1), it, it.wrapping_add(1)]);
        // A stride may overshoot its limit, and a product may not be bounded at all unless it stays positive.
        let beyond = constants.iter().map(|&it| it.saturating_add(it / 64).saturating_add(it.signum() * OVERSHOOT));
        self.bounds(symbol, extremes.chain(near_constants).chain(beyond).chain([0, 1]));
        constants.iter().for_each(|&constant| self.compare(symbol, Comparison::NotEqual, constant));
        for (mask, first) in (1..=LOW_BITS).filter_map(|bits| Some(((1 << bits) - 1, values.first()?))) {
            let number = self.terms.number(kind, mask);
            let low = self.terms.binary(kind, Binary::And, symbol, number);
            self.compare(low, Comparison::Equal, first & mask);
        }
    }

    fn about_pair(&mut self, [first, second]: [Term; 2], sample: Option<[i64; 2]>) {
        let kind = self.terms.kind(first);
        if kind != self.terms.kind(second) {
            return;
        }
        let orders = [Comparison::Less, Comparison::LessOrEqual, Comparison::Greater, Comparison::GreaterOrEqual];
        self.all.extend(orders.map(|how| self.terms.compare(how, first, second)));
        let Some([left, right]) = sample else { return };
        let [sum, difference] = [Binary::Add, Binary::Subtract].map(|it| self.terms.binary(kind, it, first, second));
        let gap = Binary::Subtract.apply(kind, left, right);
        self.compare(sum, Comparison::Equal, Binary::Add.apply(kind, left, right));
        self.compare(difference, Comparison::Equal, gap);
        self.bounds(difference, [gap, 0, -gap.signum() * OVERSHOOT]);
    }

    /// A float that only rises or only falls stays on one side of its first sample. Neither guess holds of NaN.
    fn about_float(&mut self, symbol: Term, first: i64) {
        let kind = self.terms.kind(symbol);
        let first = self.terms.number(kind, first);
        for (operator, how) in
            [(Binary::CompareLow, Comparison::GreaterOrEqual), (Binary::CompareHigh, Comparison::LessOrEqual)]
        {
            let order = self.terms.binary(kind, operator, symbol, first);
            self.compare(order, how, 0);
        }
    }
}

/// Keeps the constraints that hold of the bound values under these conditions. True if any was dropped.
pub fn drop_broken(context: &mut Context, constraints: &mut Vec<Term>, conditions: &[Term], binding: &Binding) -> bool {
    let Context { terms, solver, .. } = context;
    let mut goals: Vec<(Term, Term)> =
        constraints.iter().filter_map(|&it| Some((it, terms.substitute(it, binding)?))).collect();
    goals.retain(|&(_, goal)| terms.evident(goal) != Some(false));
    loop {
        let before = goals.len();
        match solver.implies(terms, conditions, &goals.iter().map(|&(_, goal)| goal).collect::<Vec<_>>()) {
            Answer::Proved(_) => break,
            // The model need not speak of a goal that is assumed.
            Answer::Refuted(model) => {
                goals.retain(|&(_, goal)| conditions.contains(&goal) || terms.evaluate(goal, &model) != 0)
            }
            Answer::Unsure => {}
        }
        if goals.len() == before {
            goals.retain(|&(_, goal)| matches!(solver.implies(terms, conditions, &[goal]), Answer::Proved(_)));
            break;
        }
    }
    let has_dropped = goals.len() < constraints.len();
    *constraints = goals.into_iter().map(|(constraint, _)| constraint).collect();
    has_dropped
}
