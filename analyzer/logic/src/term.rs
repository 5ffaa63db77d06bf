//! Java expressions over symbols. Equal terms have one id, and a term's operands have lower ids than it.

use std::collections::{BTreeMap, BTreeSet};

use hangproof_bytecode::Kind;
use hangproof_bytecode::arithmetic::{Binary, Comparison, Unary, wrap};
use rustc_hash::FxHashMap;

/// Up to this depth, shared operands are cheaper to evaluate again than to remember.
const SHALLOW: u32 = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Term(pub(super) u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Symbol(Kind, u32),
    Number(Kind, i64),
    Unary(Unary, Term),
    Binary(Kind, Binary, Term, Term),
    /// A condition on two integers.
    Compare(Comparison, Term, Term),
    /// The condition that an integer addition, subtraction or multiplication does not wrap around.
    Fits(Binary, Term, Term),
}

/// The values of symbols. One that is left out is zero.
pub type Assignment = FxHashMap<Term, i64>;

#[derive(Default)]
pub struct Terms {
    nodes: Vec<(Node, u32)>,
    ids: FxHashMap<Node, Term>,
}

impl Node {
    fn operands(self) -> impl Iterator<Item = Term> {
        let (first, second) = match self {
            Node::Symbol(..) | Node::Number(..) => (None, None),
            Node::Unary(_, operand) => (Some(operand), None),
            Node::Binary(_, _, left, right) | Node::Compare(_, left, right) | Node::Fits(_, left, right) => {
                (Some(left), Some(right))
            }
        };
        first.into_iter().chain(second)
    }
}

impl Terms {
    pub fn node(&self, term: Term) -> Node {
        self.nodes[term.0 as usize].0
    }

    pub fn depth(&self, term: Term) -> u32 {
        self.nodes[term.0 as usize].1
    }

    /// A condition counts as an `int` that is 0 or 1.
    pub fn kind(&self, term: Term) -> Kind {
        match self.node(term) {
            Node::Symbol(kind, _) | Node::Number(kind, _) => kind,
            Node::Unary(operator, _) => operator.result(),
            Node::Binary(kind, operator, ..) => operator.result(kind),
            Node::Compare(..) | Node::Fits(..) => Kind::Int,
        }
    }

    pub fn known(&self, term: Term) -> Option<i64> {
        match self.node(term) {
            Node::Number(_, bits) => Some(bits),
            _ => None,
        }
    }

    /// A symbol that differs from every other.
    pub fn symbol(&mut self, kind: Kind) -> Term {
        self.raw(Node::Symbol(kind, self.nodes.len() as u32))
    }

    pub fn number(&mut self, kind: Kind, bits: i64) -> Term {
        self.raw(Node::Number(kind, bits))
    }

    pub fn unary(&mut self, operator: Unary, operand: Term) -> Term {
        match self.node(operand) {
            Node::Number(_, bits) => self.number(operator.result(), operator.apply(bits)),
            Node::Unary(inner, _) if inner == operator && !matches!(operator, Unary::Negate(_)) => operand,
            _ => self.raw(Node::Unary(operator, operand)),
        }
    }

    /// Constants are folded, so that a counter stays `x + n` however long it counts.
    pub fn binary(&mut self, kind: Kind, operator: Binary, left: Term, right: Term) -> Term {
        match (self.known(left), operator, self.known(right)) {
            (Some(left), _, Some(right)) => self.number(operator.result(kind), operator.apply(kind, left, right)),
            (None, Binary::Add, Some(amount)) if kind.is_integer() => self.offset(kind, left, amount),
            (Some(amount), Binary::Add, None) if kind.is_integer() => self.offset(kind, right, amount),
            (None, Binary::Subtract, Some(amount)) if kind.is_integer() => {
                self.offset(kind, left, amount.wrapping_neg())
            }
            (None, Binary::Multiply, Some(factor)) if kind.is_integer() => self.scale(kind, left, factor),
            _ => self.raw(Node::Binary(kind, operator, left, right)),
        }
    }

    /// `(x + a) * c` is `x * c + a * c` even where it wraps.
    fn scale(&mut self, kind: Kind, term: Term, factor: i64) -> Term {
        if let Node::Binary(_, Binary::Add, base, amount) = self.node(term)
            && let Some(amount) = self.known(amount)
        {
            let scaled = self.scale(kind, base, factor);
            return self.offset(kind, scaled, amount.wrapping_mul(factor));
        }
        let number = self.number(kind, factor);
        if factor == 1 { term } else { self.raw(Node::Binary(kind, Binary::Multiply, term, number)) }
    }

    fn offset(&mut self, kind: Kind, term: Term, amount: i64) -> Term {
        if let Node::Binary(_, Binary::Add, base, earlier) = self.node(term)
            && let Some(earlier) = self.known(earlier)
        {
            return self.offset(kind, base, amount.wrapping_add(earlier));
        }
        match wrap(kind, amount) {
            0 => term,
            amount => {
                let amount = self.number(kind, amount);
                self.raw(Node::Binary(kind, Binary::Add, term, amount))
            }
        }
    }

    pub fn compare(&mut self, how: Comparison, left: Term, right: Term) -> Term {
        match (self.node(left), self.known(right)) {
            (Node::Binary(Kind::Long, Binary::CompareLow, first, second), Some(0)) => self.compare(how, first, second),
            _ => self.raw(Node::Compare(how, left, right)),
        }
    }

    pub fn fits(&mut self, operator: Binary, left: Term, right: Term) -> Term {
        self.raw(Node::Fits(operator, left, right))
    }

    /// The truth of a condition, if it is plain without a solver.
    pub fn evident(&self, condition: Term) -> Option<bool> {
        match self.node(condition) {
            Node::Compare(how, left, right) if left == right => Some(how.holds(0, 0)),
            Node::Compare(how, left, right) => Some(how.holds(self.known(left)?, self.known(right)?)),
            _ => None,
        }
    }

    /// The terms and all that they are made of, operands first.
    pub fn parts(&self, terms: impl IntoIterator<Item = Term>) -> BTreeSet<Term> {
        let mut pending: Vec<Term> = terms.into_iter().collect();
        let mut parts = BTreeSet::new();
        while let Some(term) = pending.pop() {
            if parts.insert(term) {
                pending.extend(self.node(term).operands());
            }
        }
        parts
    }

    pub fn symbols(&self, terms: impl IntoIterator<Item = Term>) -> BTreeSet<Term> {
        self.parts(terms).into_iter().filter(|&part| matches!(self.node(part), Node::Symbol(..))).collect()
    }

    /// Replaces all symbols at once. None if one of them has no replacement.
    pub fn substitute(&mut self, term: Term, replacements: &FxHashMap<Term, Term>) -> Option<Term> {
        let mut new: BTreeMap<Term, Term> = BTreeMap::new();
        for part in self.parts([term]) {
            let replaced = match self.node(part) {
                Node::Symbol(..) => *replacements.get(&part)?,
                Node::Number(..) => part,
                Node::Unary(operator, operand) => self.unary(operator, new[&operand]),
                Node::Binary(kind, operator, left, right) => self.binary(kind, operator, new[&left], new[&right]),
                Node::Compare(how, left, right) => self.compare(how, new[&left], new[&right]),
                Node::Fits(operator, left, right) => self.fits(operator, new[&left], new[&right]),
            };
            new.insert(part, replaced);
        }
        Some(new[&term])
    }

    pub fn evaluate(&self, term: Term, assignment: &Assignment) -> i64 {
        if self.depth(term) <= SHALLOW {
            return self.evaluate_node(term, assignment, |operand| self.evaluate(operand, assignment));
        }
        let mut values: BTreeMap<Term, i64> = BTreeMap::new();
        for part in self.parts([term]) {
            values.insert(part, self.evaluate_node(part, assignment, |operand| values[&operand]));
        }
        values[&term]
    }

    pub(super) fn evaluate_node(&self, term: Term, assignment: &Assignment, value: impl Fn(Term) -> i64) -> i64 {
        match self.node(term) {
            Node::Symbol(..) => assignment.get(&term).copied().unwrap_or(0),
            Node::Number(_, bits) => bits,
            Node::Unary(operator, operand) => operator.apply(value(operand)),
            Node::Binary(kind, operator, left, right) => operator.apply(kind, value(left), value(right)),
            Node::Compare(how, left, right) => how.holds(value(left), value(right)).into(),
            Node::Fits(operator, left, right) => {
                let (kind, left, right) = (self.kind(left), value(left), value(right));
                (operator.unbounded(left, right) == Some(operator.apply(kind, left, right).into())).into()
            }
        }
    }

    /// The node as it is, without simplification.
    pub(super) fn raw(&mut self, node: Node) -> Term {
        if let Some(&term) = self.ids.get(&node) {
            return term;
        }
        let depth = node.operands().map(|operand| self.depth(operand) + 1).max().unwrap_or(0);
        let term = Term(self.nodes.len() as u32);
        self.nodes.push((node, depth));
        self.ids.insert(node, term);
        term
    }
}
