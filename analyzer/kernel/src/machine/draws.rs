//! Numbers of which only a range is known, such as random ones. Each is a symbol that belongs to one path, and no cut
//! may name it.
//!
//! The solver is slow on floats, so their ranges are followed here. Every operation that is followed is monotonic in
//! each operand, rounding included, and so takes its extremes at the ends of the ranges.

use hangproof_bytecode::Kind;
use hangproof_bytecode::arithmetic::{Binary, Comparison, Unary, to_double, to_float};
use hangproof_logic::Term;
use hangproof_world::refuse;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Machine, Stop, Value};

/// The same symbols serve every path, so that the solver is asked the same questions.
#[derive(Default)]
pub struct Draws {
    by_turn: FxHashMap<(Kind, u32), Term>,
    all: FxHashSet<Term>,
}

impl Draws {
    pub fn contains(&self, symbol: Term) -> bool {
        self.all.contains(&symbol)
    }
}

fn as_double(kind: Kind, bits: i64) -> f64 {
    if kind == Kind::Float { to_float(bits).into() } else { to_double(bits) }
}

impl Machine<'_> {
    fn new_draw(&mut self, kind: Kind) -> Term {
        let (draws, terms) = (&mut self.context.draws, &mut self.context.terms);
        let symbol = *draws.by_turn.entry((kind, self.path.draws)).or_insert_with(|| terms.symbol(kind));
        self.path.draws += 1;
        draws.all.insert(symbol);
        symbol
    }

    /// Any integer. Unlike `Any`, it is the same wherever it goes.
    pub(super) fn draw(&mut self, kind: Kind) -> Value {
        Value::Term(self.new_draw(kind))
    }

    /// Any number from the least to the greatest of these.
    pub(super) fn draw_within(&mut self, kind: Kind, ends: &[i64]) -> Value {
        if !kind.is_integer() && !ends.iter().all(|&bits| as_double(kind, bits).is_finite()) {
            return Value::Any;
        }
        let mut ends = ends.to_vec();
        match kind.is_integer() {
            true => ends.sort_unstable(),
            false => ends.sort_unstable_by(|&one, &other| as_double(kind, one).total_cmp(&as_double(kind, other))),
        }
        let (Some(&least), Some(&most)) = (ends.first(), ends.last()) else { return Value::Any };
        if least == most && kind.is_integer() {
            return Value::Bits(least);
        }
        let symbol = self.new_draw(kind);
        if kind.is_integer() {
            for (how, end) in [(Comparison::GreaterOrEqual, least), (Comparison::LessOrEqual, most)] {
                let end = self.context.terms.number(kind, end);
                self.path.conditions.push(self.context.terms.compare(how, symbol, end));
            }
        } else {
            self.path.float_ranges.insert(symbol, [least, most]);
        }
        Value::Term(symbol)
    }

    /// Adds a fact to the path. Whoever calls this must say why it is true of every real state.
    pub(super) fn suppose(&mut self, kind: Kind, how: Comparison, left: Value, right: Value) -> Result<(), Stop> {
        let (Some(left), Some(right)) = (self.term(kind, left), self.term(kind, right)) else { return Ok(()) };
        let condition = self.context.terms.compare(how, left, right);
        match self.context.terms.evident(condition) {
            Some(false) => refuse!("a size in {} has come to its limit", self.frame.method),
            None if !self.path.conditions.contains(&condition) => self.path.conditions.push(condition),
            _ => {}
        }
        Ok(())
    }

    pub(super) fn is_drawn(&self, value: Value) -> bool {
        let Value::Term(term) = value else { return false };
        self.path.draws > 0 && self.context.terms.symbols([term]).into_iter().any(|it| self.context.draws.contains(it))
    }

    /// One of this many ways, on each path that it could take.
    pub(super) fn choose(&mut self, count: usize) -> Result<usize, Stop> {
        let mut ways = 0..count;
        while ways.len() > 1 {
            let middle = ways.start + ways.len() / 2;
            ways = if self.fork()? { middle..ways.end } else { ways.start..middle };
        }
        Ok(ways.start)
    }

    /// The ends of a float's range.
    pub(super) fn float_range(&self, value: Value) -> Option<[i64; 2]> {
        match value {
            Value::Bits(bits) => Some([bits; 2]),
            Value::Term(term) => self.path.float_ranges.get(&term).copied(),
            _ => None,
        }
    }

    /// None unless the operand is a float with a range.
    pub(super) fn apply_to_range(&mut self, operator: Unary, operand: Value) -> Option<Value> {
        let ends = self.float_range(operand)?.map(|end| operator.apply(end));
        Some(self.draw_within(operator.result(), &ends))
    }

    /// None unless each operand is a float that is known or has a range.
    pub(super) fn apply_to_ranges(&mut self, kind: Kind, operator: Binary, left: Value, right: Value) -> Option<Value> {
        let (left, right) = (self.float_range(left)?, self.float_range(right)?);
        let corners = [(0, 0), (0, 1), (1, 0), (1, 1)].map(|(at, to)| operator.apply(kind, left[at], right[to]));
        let [least, most] = right.map(|end| as_double(kind, end));
        Some(match operator {
            _ if operator.is_comparison() => self.draw_within(Kind::Int, &corners),
            Binary::Add | Binary::Subtract | Binary::Multiply => self.draw_within(kind, &corners),
            Binary::Divide if least > 0.0 || most < 0.0 => self.draw_within(kind, &corners),
            _ => Value::Any,
        })
    }
}
