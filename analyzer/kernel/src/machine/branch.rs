//! Operators and tests on values that may not be known, and the record of the path that a run takes.

use hangproof_bytecode::Kind;
use hangproof_bytecode::arithmetic::{Binary, Comparison, Unary};
use hangproof_trace::event::Place;

use super::{Machine, Stop, Value};
use hangproof_logic::{Answer, Term};
use hangproof_world::refuse;
use rustc_hash::FxHashMap;

/// A deeper term is given up for `Any`.
const TERM_DEPTH_LIMIT: u32 = 60;
const FORK_LIMIT: usize = 64;
const FORKS_PER_PLACE: usize = 20;
const RECURRING: usize = 6;
const TESTS_PER_PLACE: usize = 70;
const RECURRING_TESTS: usize = 24;

#[derive(Clone, Debug, Default)]
pub struct Path {
    /// The outcomes of the tests that could go both ways. A run follows those that are there, and adds more.
    decisions: Vec<(Place, bool)>,
    followed: usize,
    /// What holds of the symbols on this path.
    pub conditions: Vec<Term>,
    /// Every condition on symbols that was tested, whether or not both outcomes were possible.
    pub tested: Vec<Term>,
    pub operations: Vec<Operation>,
    /// The frames at a test that kept going both ways, which suggests an inner loop.
    pub recurring_fork: Option<Vec<Place>>,
    /// The same, for a test on symbols that was made many times in one lap, whichever way it went.
    pub recurring_test: Option<Vec<Place>>,
    /// Where symbols were tested in this lap.
    pub(super) test_places: Vec<Place>,
    /// A model has left a cache as it was, so the real thread may take other steps to the same results.
    pub(crate) skips_a_cache: bool,
    pub(super) draws: u32,
    /// The terms that are known to be the length of an array.
    pub(super) lengths: Vec<Term>,
    pub(super) float_ranges: FxHashMap<Term, [i64; 2]>,
    /// The scripts by which the solver ruled out the other outcomes.
    pub obligations: Vec<std::rc::Rc<str>>,
}

/// An integer operation on symbols that can wrap around.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operation {
    pub place: Place,
    pub operator: Binary,
    pub left: Term,
    pub right: Term,
}

/// Hashes of an iteration. They only suggest periods, so a collision costs time and nothing else.
#[derive(Clone, Copy, Debug, Default)]
pub struct Signature {
    /// The branches taken, and the real objects and indices used.
    pub path: u64,
    /// The numbers that were tested.
    pub values: u64,
}

impl Path {
    pub fn has_forked(&self) -> bool {
        self.followed > 0
    }

    /// The next path in a depth-first search, once this one has been run to its end.
    pub fn next(mut self) -> Result<Option<Path>, Stop> {
        if self.followed < self.decisions.len() {
            return Err(wavered());
        }
        while let Some((place, decision)) = self.decisions.pop() {
            if !decision {
                self.decisions.push((place, true));
                return Ok(Some(Path { decisions: self.decisions, ..Path::default() }));
            }
        }
        Ok(None)
    }

    /// Lets a run that wants only one path fork any number of times.
    pub fn forget_forks(&mut self) {
        (self.decisions, self.followed) = (Vec::new(), 0);
        if self.draws > 0 {
            *self = Path::default();
        }
    }
}

fn wavered() -> Stop {
    hangproof_world::refusal!("two runs from one state did not agree").into()
}

fn mix(hash: &mut u64, value: u64) {
    *hash = (hash.rotate_left(23) ^ value).wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(1);
}

impl Machine<'_> {
    #[inline(always)]
    pub(super) fn note_path(&mut self, value: u64) {
        if !self.frame.is_muted {
            mix(&mut self.signature.path, value);
        }
    }

    /// Takes one of two outcomes that are both possible.
    pub(super) fn fork(&mut self) -> Result<bool, Stop> {
        let place = self.frame.place();
        if self.path.followed == self.path.decisions.len() {
            self.path.decisions.push((place, false));
        }
        let (decided_at, decision) = self.path.decisions[self.path.followed];
        self.path.followed += 1;
        let repeats = self.path.decisions[..self.path.followed].iter().filter(|&&(at, _)| at == place).count();
        if repeats > FORKS_PER_PLACE || self.path.followed > FORK_LIMIT {
            refuse!("too many branches in {} depend on values that keep changing", self.frame.method);
        }
        if repeats == RECURRING && self.path.recurring_fork.is_none() {
            self.path.recurring_fork = Some(self.places());
        }
        if decided_at == place { Ok(decision) } else { Err(wavered()) }
    }

    #[inline(always)]
    pub(super) fn decide(&mut self, kind: Kind, how: Comparison, left: Value, right: Value) -> Result<bool, Stop> {
        let (Value::Bits(left), Value::Bits(right)) = (left, right) else {
            return self.decide_unknown(kind, how, left, right);
        };
        if !self.frame.is_muted {
            mix(&mut self.signature.values, (left ^ right.rotate_left(32)) as u64);
        }
        Ok(how.holds(left, right))
    }

    fn decide_unknown(&mut self, kind: Kind, how: Comparison, left: Value, right: Value) -> Result<bool, Stop> {
        let (Some(left), Some(right)) = (self.term(kind, left), self.term(kind, right)) else {
            let (least, most) =
                if kind == Kind::Int { (i32::MIN.into(), i32::MAX.into()) } else { (i64::MIN, i64::MAX) };
            return match (how, right.bits()) {
                (Comparison::Greater | Comparison::LessOrEqual, Some(bound)) if bound == most => Ok(how.holds(0, 0)),
                (Comparison::Less | Comparison::GreaterOrEqual, Some(bound)) if bound == least => Ok(how.holds(0, 0)),
                _ => self.fork(),
            };
        };
        self.spend(100)?;
        let holds = self.context.terms.compare(how, left, right);
        if let Some(truth) = self.context.terms.evident(holds) {
            return Ok(truth);
        }
        let fails = self.context.terms.compare(how.negated(), left, right);
        self.path.tested.push(holds);
        self.count_test()?;
        for (certain, outcome) in [(fails, false), (holds, true)] {
            if let Answer::Proved(script) =
                self.context.solver.implies(&self.context.terms, &self.path.conditions, &[certain])
            {
                self.path.obligations.extend(script);
                return Ok(outcome);
            }
        }
        let outcome = self.fork()?;
        self.path.conditions.push(if outcome { holds } else { fails });
        Ok(outcome)
    }

    /// Unrolling a long loop against a bound that is a symbol would take a query for each iteration.
    fn count_test(&mut self) -> Result<(), Stop> {
        let place = self.frame.place();
        self.path.test_places.push(place);
        match self.path.test_places.iter().filter(|&&at| at == place).count() {
            RECURRING_TESTS if self.path.recurring_test.is_none() => self.path.recurring_test = Some(self.places()),
            TESTS_PER_PLACE.. => refuse!("a loop in {} runs a number of times that keeps changing", self.frame.method),
            _ => {}
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn apply_unary(&mut self, operator: Unary, value: Value) -> Value {
        match value {
            Value::Bits(bits) => Value::Bits(operator.apply(bits)),
            Value::Term(term) => self.apply_to_range(operator, value).unwrap_or_else(|| {
                let result = self.context.terms.unary(operator, term);
                self.value(result)
            }),
            _ => Value::Any,
        }
    }

    #[inline(always)]
    pub(super) fn apply_binary(&mut self, kind: Kind, operator: Binary, left: Value, right: Value) -> Value {
        match (left, right) {
            (Value::Bits(left), Value::Bits(right)) => {
                // A branch on a comparison sees only -1, 0 or 1.
                if operator.is_comparison() && !self.frame.is_muted {
                    mix(&mut self.signature.values, (left ^ right.rotate_left(32)) as u64);
                }
                Value::Bits(operator.apply(kind, left, right))
            }
            _ => self.apply_unknown(kind, operator, left, right),
        }
    }

    fn apply_unknown(&mut self, kind: Kind, operator: Binary, left: Value, right: Value) -> Value {
        if let Some(result) = self.apply_to_ranges(kind, operator, left, right) {
            return result;
        }
        let (Some(left), Some(right)) = (self.term(kind, left), self.term(operator.right_operand(kind), right)) else {
            return Value::Any;
        };
        if !kind.is_integer() && operator == Binary::Remainder {
            return Value::Any;
        }
        if kind.is_integer() && operator.unbounded(0, 0).is_some() {
            let place = self.frame.place();
            self.path.operations.push(Operation { place, operator, left, right });
            if self.rules.no_wrap.contains(&place) {
                self.path.conditions.push(self.context.terms.fits(operator, left, right));
            }
        }
        let result = self.context.terms.binary(kind, operator, left, right);
        self.value(result)
    }

    pub(super) fn term(&mut self, kind: Kind, value: Value) -> Option<Term> {
        match value {
            Value::Bits(bits) => Some(self.context.terms.number(kind, bits)),
            Value::Term(term) => Some(term),
            _ => None,
        }
    }

    fn value(&self, term: Term) -> Value {
        match self.context.terms.known(term) {
            Some(bits) => Value::Bits(bits),
            None if self.context.terms.depth(term) > TERM_DEPTH_LIMIT => Value::Any,
            None => Value::Term(term),
        }
    }
}
