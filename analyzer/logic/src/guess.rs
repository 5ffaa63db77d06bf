//! A short local search for values that meet some conditions. It costs a small fraction of what the solver
//! takes for products and remainders. What it finds is evaluated exactly, and its failure means nothing.

use fastrand::Rng;
use hangproof_bytecode::Kind;
use hangproof_bytecode::arithmetic::{Binary, Comparison, Unary, wrap};

use super::{Assignment, Node, Term, Terms};

const MOVES: usize = 120;
const EDGES: [i64; 8] = [0, 1, -1, 2, i32::MAX as i64, i32::MIN as i64, i64::MAX, i64::MIN];

/// A term whose operands are positions in the list of all operations.
#[derive(Clone, Copy)]
enum Operation {
    /// A symbol or a number.
    Leaf,
    Unary(Unary, usize),
    Binary(Kind, Binary, usize, usize),
    Compare(Comparison, usize, usize),
}

struct Search {
    operations: Vec<Operation>,
    values: Vec<i64>,
    conditions: Vec<usize>,
    /// Seeded, so that every run makes the same moves.
    random: Rng,
}

/// Each condition comes with whether it is to hold.
pub fn guess(terms: &Terms, wanted: &[(Term, bool)]) -> Option<Assignment> {
    let conditions: Vec<Term> = wanted.iter().map(|it| it.0).collect();
    let parts: Vec<Term> = terms.parts(conditions.iter().copied()).into_iter().collect();
    let position = |term: Term| parts.partition_point(|&part| part < term);
    let operations = parts.iter().map(|&part| match terms.node(part) {
        Node::Symbol(..) | Node::Number(..) => Some(Operation::Leaf),
        Node::Unary(operator, operand) => Some(Operation::Unary(operator, position(operand))),
        Node::Binary(kind, operator, left, right) => {
            Some(Operation::Binary(kind, operator, position(left), position(right)))
        }
        Node::Compare(how, left, right) => {
            let how = if wanted.contains(&(part, false)) { how.negated() } else { how };
            Some(Operation::Compare(how, position(left), position(right)))
        }
        _ => None,
    });
    let mut search = Search {
        operations: operations.collect::<Option<_>>()?,
        values: parts.iter().map(|&part| terms.known(part).unwrap_or(0)).collect(),
        conditions: conditions.iter().map(|&condition| position(condition)).collect(),
        random: Rng::with_seed(1),
    };
    let symbols_of =
        |&condition: &Term| terms.symbols([condition]).into_iter().map(|it| (position(it), terms.kind(it))).collect();
    let symbols: Vec<Vec<(usize, Kind)>> = conditions.iter().map(symbols_of).collect();
    search.evaluate(0);
    for _ in 0..MOVES {
        let broken: Vec<usize> =
            (0..conditions.len()).filter(|&it| search.values[search.conditions[it]] == 0).collect();
        let Some(condition) = search.random.choice(broken) else {
            let symbols = terms.symbols(conditions.iter().copied());
            let model: Assignment =
                symbols.into_iter().map(|symbol| (symbol, search.values[position(symbol)])).collect();
            return wanted.iter().all(|&(it, holds)| (terms.evaluate(it, &model) != 0) == holds).then_some(model);
        };
        let &(symbol, kind) = search.random.choice(&symbols[condition])?;
        search.mend(search.conditions[condition], symbol, kind);
    }
    None
}

impl Search {
    /// Gives the symbol the value that makes this condition true and the fewest others false.
    fn mend(&mut self, condition: usize, symbol: usize, kind: Kind) {
        let Operation::Compare(_, left, right) = self.operations[condition] else { return };
        let (old, gap) = (self.values[symbol], self.values[right].wrapping_sub(self.values[left]));
        let borrowed = self.random.usize(..self.values.len());
        let near = [old.wrapping_add(gap), old.wrapping_sub(gap), self.values[borrowed]];
        let near = near.into_iter().flat_map(|value| [value, value.wrapping_add(1), value.wrapping_sub(1)]);
        let (edge, small, bit) =
            (self.random.usize(..EDGES.len()), self.random.usize(..16), self.random.usize(..32 * kind.slots()));
        let far = [EDGES[edge], EDGES[(edge + 4) % EDGES.len()], small as i64, old ^ (1 << bit)];
        let candidates: Vec<i64> =
            near.chain(far).map(|value| wrap(kind, value)).filter(|&value| value != old).collect();
        let best = candidates.into_iter().min_by_key(|&value| {
            self.values[symbol] = value;
            let broken = self.evaluate(symbol);
            (self.values[condition] == 0, broken, self.random.usize(..4))
        });
        self.values[symbol] = best.unwrap_or(old);
        self.evaluate(symbol);
    }

    /// Recomputes what may depend on this position, and counts the false conditions.
    fn evaluate(&mut self, from: usize) -> usize {
        let values = &mut self.values;
        for (position, &operation) in self.operations.iter().enumerate().skip(from) {
            values[position] = match operation {
                Operation::Leaf => continue,
                Operation::Unary(operator, operand) => operator.apply(values[operand]),
                Operation::Binary(kind, operator, left, right) => operator.apply(kind, values[left], values[right]),
                Operation::Compare(how, left, right) => how.holds(values[left], values[right]).into(),
            };
        }
        self.conditions.iter().filter(|&&condition| values[condition] == 0).count()
    }
}
