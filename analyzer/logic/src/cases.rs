//! Settles the many easy queries over integers in a small part of the time that Z3 takes to read one.
//!
//! Each term is a variable, at first with no more than its range. Values that meet the linear conditions are tried on
//! the real terms. Where an operation disagrees with them, the search splits into that operation's cases, such as
//! wrapping around or not. The cases of a split cover all that can happen, so if each is impossible, so is the query.

use std::ops::RangeInclusive;
use std::rc::Rc;

use hangproof_bytecode::Kind;
use hangproof_bytecode::arithmetic::{Binary, Comparison, Unary};

use super::elimination::{Outcome, Row, System, Variable};
use super::{Answer, Assignment, Node, Term, Terms};

const TERM_LIMIT: usize = 400;
const CASE_LIMIT: u32 = 150;
/// An operation without linear cases is split by its operands' values, if they have no more than this many.
const FEW_VALUES: i128 = 3;

/// A sum of terms with factors, and the values that it may have.
type Constraint = (Vec<(i128, Term)>, RangeInclusive<i128>);
type Case = Vec<Constraint>;

const ANY: i128 = 1 << 72;

struct Search<'t> {
    terms: &'t Terms,
    /// A term's position is its variable.
    parts: Vec<Term>,
    ranges: Vec<(i128, i128)>,
    /// Each condition, and whether it is to hold.
    conditions: &'t [(Term, bool)],
    /// The terms that have been split on the way to the present case.
    split: Vec<Term>,
    cases_left: u32,
}

/// Looks for values under which each condition holds or fails, as it says. `Proved` means that there are none.
pub fn settle(terms: &Terms, conditions: &[(Term, bool)]) -> Answer {
    let parts: Vec<Term> = terms.parts(conditions.iter().map(|it| it.0)).into_iter().collect();
    if parts.len() > TERM_LIMIT || parts.iter().any(|&part| !terms.kind(part).is_integer()) {
        return Answer::Unsure;
    }
    // A split that has no bearing on the answer multiplies the work, and the small conditions have the fewest splits.
    let mut conditions = conditions.to_vec();
    conditions.sort_by_key(|&(condition, _)| terms.parts([condition]).len());
    let conditions = &conditions[..];
    let mut search = Search { terms, parts, ranges: Vec::new(), conditions, split: Vec::new(), cases_left: CASE_LIMIT };
    for position in 0..search.parts.len() {
        search.ranges.push(search.range(search.parts[position]));
    }
    let mut system = System::new(search.ranges.clone());
    for &(condition, holds) in conditions {
        if let Some([only]) = search.cases_of_condition(condition, holds).as_deref() {
            search.require(&mut system, only);
        }
    }
    search.explore(&system)
}

impl Search<'_> {
    fn explore(&mut self, system: &System) -> Answer {
        let Some(cases_left) = self.cases_left.checked_sub(1) else { return Answer::Unsure };
        self.cases_left = cases_left;
        let values = match system.solve() {
            Outcome::Impossible => return Answer::Proved(None),
            Outcome::Unsure => return Answer::Unsure,
            Outcome::Values(values) => values,
        };
        let mut real: Vec<i64> = Vec::with_capacity(values.len());
        for (position, &part) in self.parts.iter().enumerate() {
            real.push(self.apply(part, |operand| real[self.position(operand)]).unwrap_or(values[position] as i64));
        }
        let mut broken =
            self.conditions.iter().filter(|&&(it, holds)| (real[self.position(it)] != 0) != holds).peekable();
        if broken.peek().is_none() {
            let symbols = self
                .parts
                .iter()
                .zip(real.iter())
                .filter(|(part, _)| matches!(self.terms.node(**part), Node::Symbol(..)));
            return Answer::Refuted(Rc::new(symbols.map(|(&symbol, &value)| (symbol, value)).collect::<Assignment>()));
        }
        let Some((term, cases)) = broken.find_map(|&(it, holds)| self.next_split(it, holds, &values)) else {
            return Answer::Unsure;
        };
        self.split.push(term);
        let mut answer = Answer::Proved(None);
        for case in cases {
            let mut narrower = system.clone();
            self.require(&mut narrower, &case);
            match self.explore(&narrower) {
                Answer::Proved(_) => {}
                Answer::Unsure => answer = Answer::Unsure,
                refuted => return refuted,
            }
        }
        self.split.pop();
        answer
    }

    /// The condition itself if the values break it, or else an operation in it that they get wrong.
    fn next_split(&self, condition: Term, holds: bool, values: &[i128]) -> Option<(Term, Vec<Case>)> {
        let value = |term: Term| values[self.position(term)] as i64;
        if (self.apply(condition, value)? != 0) != holds && !self.split.contains(&condition) {
            return Some((condition, self.cases_of_condition(condition, holds)?));
        }
        let operations =
            self.terms.parts([condition]).into_iter().filter(|it| *it != condition && !self.split.contains(it));
        let mut wrong = operations.filter(|&it| self.apply(it, value).is_some_and(|right| right != value(it)));
        wrong.find_map(|term| Some((term, self.cases_by_value(term).or_else(|| self.cases_of_operation(term))?)))
    }

    /// None for a symbol.
    fn apply(&self, term: Term, value: impl Fn(Term) -> i64) -> Option<i64> {
        let is_symbol = matches!(self.terms.node(term), Node::Symbol(..));
        (!is_symbol).then(|| self.terms.evaluate_node(term, &Assignment::default(), value))
    }

    /// A constraint that makes no row is left out, which can only lose a proof.
    fn require(&self, system: &mut System, case: &Case) {
        for (sum, range) in case {
            let row_of = |term: Term| match self.terms.known(term) {
                Some(number) => Row::constant(number.into()),
                None => Row::variable(self.position(term) as Variable),
            };
            let sum = sum.iter().try_fold(Row::default(), |row, &(factor, term)| row.combine(1, &row_of(term), factor));
            let beyond = |limit: i128, sign: i128| {
                sum.filter(|_| limit.abs() < ANY)?.combine(sign, &Row::constant(limit), -sign)
            };
            if range.start() == range.end() {
                beyond(*range.start(), 1).into_iter().for_each(|row| system.require_zero(row));
            } else {
                let rows = [beyond(*range.start(), 1), beyond(*range.end(), -1)];
                rows.into_iter().flatten().for_each(|row| system.require_not_negative(row));
            }
        }
    }

    fn cases_of_condition(&self, condition: Term, holds: bool) -> Option<Vec<Case>> {
        let (sum, ranges) = match self.terms.node(condition) {
            Node::Compare(how, left, right) => {
                let ranges = match if holds { how } else { how.negated() } {
                    Comparison::Equal => vec![0..=0],
                    Comparison::NotEqual => vec![-ANY..=-1, 1..=ANY],
                    Comparison::Less => vec![-ANY..=-1],
                    Comparison::LessOrEqual => vec![-ANY..=0],
                    Comparison::Greater => vec![1..=ANY],
                    Comparison::GreaterOrEqual => vec![0..=ANY],
                };
                (vec![(1, left), (-1, right)], ranges)
            }
            Node::Fits(operator, left, right) => {
                let (least, most) = whole_range(self.terms.kind(left));
                let ranges = if holds { vec![least..=most] } else { vec![-ANY..=least - 1, most + 1..=ANY] };
                (self.unbounded(operator, left, right)?, ranges)
            }
            _ => return None,
        };
        Some(ranges.into_iter().map(|range| vec![(sum.clone(), range)]).collect())
    }

    /// The result before it wraps, if that is linear.
    fn unbounded(&self, operator: Binary, left: Term, right: Term) -> Option<Vec<(i128, Term)>> {
        match (self.terms.known(left), operator, self.terms.known(right)) {
            (_, Binary::Add, _) => Some(vec![(1, left), (1, right)]),
            (_, Binary::Subtract, _) => Some(vec![(1, left), (-1, right)]),
            (_, Binary::Multiply, Some(factor)) => Some(vec![(factor.into(), left)]),
            (Some(factor), Binary::Multiply, _) => Some(vec![(factor.into(), right)]),
            (_, Binary::ShiftLeft, _) => Some(vec![(self.shift_factor(left, right)?, left)]),
            _ => None,
        }
    }

    fn shift_factor(&self, value: Term, distance: Term) -> Option<i128> {
        Some(1 << (self.terms.known(distance)? & (32 * self.terms.kind(value).slots() as i64 - 1)))
    }

    fn cases_of_operation(&self, term: Term) -> Option<Vec<Case>> {
        let (least, most) = whole_range(self.terms.kind(term));
        let turn = most - least + 1;
        let one = |term: Term, range| (vec![(1, term)], range);
        let (not_negative, negative) = (|term| one(term, 0..=ANY), |term| one(term, -ANY..=-1));
        let excess = |sum: &[(i128, Term)], range| ([sum, &[(-1, term)]].concat(), range);
        let wrapping_once = |sum: &[(i128, Term)]| [0, turn, -turn].map(|by| vec![excess(sum, by..=by)]).to_vec();
        let exact_within = |sum: Vec<(i128, Term)>, (least, most): (i128, i128)| {
            vec![vec![excess(&sum, 0..=0)], vec![(sum.clone(), -ANY..=least - 1)], vec![(sum, most + 1..=ANY)]]
        };
        let remainder = |value: Term, divisor: i128, range| (vec![(1, value), (-divisor, term)], range);
        let (operator, left, right) = match self.terms.node(term) {
            Node::Unary(Unary::Negate(_), operand) => return Some(wrapping_once(&[(-1, operand)])),
            Node::Unary(_, operand) => return Some(exact_within(vec![(1, operand)], self.ranges[self.position(term)])),
            Node::Binary(_, operator, left, right) => (operator, left, right),
            _ => return None,
        };
        let constant = self.terms.known(right).map(i128::from);
        Some(match operator {
            Binary::Add | Binary::Subtract => wrapping_once(&self.unbounded(operator, left, right)?),
            Binary::Multiply | Binary::ShiftLeft => exact_within(self.unbounded(operator, left, right)?, (least, most)),
            Binary::ShiftRight => {
                self.shift_factor(left, right).map(|by| vec![vec![remainder(left, by, 0..=by - 1)]])?
            }
            Binary::ShiftRightUnsigned => {
                let by = self.shift_factor(left, right).filter(|&by| by > 1)?;
                vec![
                    vec![not_negative(left), remainder(left, by, 0..=by - 1)],
                    vec![negative(left), remainder(left, by, -turn..=by - 1 - turn)],
                ]
            }
            Binary::Divide => {
                let by = constant.filter(|&by| by > 0)?;
                vec![
                    vec![not_negative(left), remainder(left, by, 0..=by - 1)],
                    vec![negative(left), remainder(left, by, 1 - by..=0)],
                ]
            }
            // A remainder by zero is zero here and the dividend in SMT-LIB. These cases allow both.
            Binary::Remainder => {
                let (natural, below) = ([not_negative(left), not_negative(term)], excess(&[(1, left)], 0..=ANY));
                vec![
                    [&natural[..], &[below.clone(), one(right, 1..=ANY), excess(&[(1, right)], 1..=ANY)]].concat(),
                    [&natural[..], &[below, one(right, -ANY..=0)]].concat(),
                    vec![negative(left), one(term, -ANY..=0), excess(&[(1, left)], -ANY..=0)],
                ]
            }
            // Flipping the sign bit makes a signed comparison an unsigned one.
            Binary::Xor if constant == Some(least) => {
                [least, -least].map(|by| vec![excess(&[(1, left)], by..=by)]).to_vec()
            }
            Binary::Or => {
                let at_least = |operand| excess(&[(1, operand)], -ANY..=0);
                let at_most_the_sum = excess(&[(1, left), (1, right)], 0..=ANY);
                vec![
                    vec![not_negative(left), not_negative(right), at_least(left), at_least(right), at_most_the_sum],
                    vec![negative(left), negative(term), at_least(left)],
                    vec![not_negative(left), negative(right), negative(term), at_least(right)],
                ]
            }
            Binary::Xor if constant == Some(-1) => vec![vec![excess(&[(-1, left)], 1..=1)]],
            Binary::And => vec![
                vec![not_negative(left), not_negative(term), excess(&[(1, left)], 0..=ANY)],
                vec![negative(left), not_negative(right), not_negative(term), excess(&[(1, right)], 0..=ANY)],
                vec![negative(left), negative(right), excess(&[(1, left)], 0..=ANY), excess(&[(1, right)], 0..=ANY)],
            ],
            Binary::CompareLow | Binary::CompareHigh => [(0..=0, 0), (-ANY..=-1, -1), (1..=ANY, 1)]
                .map(|(range, result)| vec![(vec![(1, left), (-1, right)], range), one(term, result..=result)])
                .to_vec(),
            _ => return None,
        })
    }

    fn cases_by_value(&self, term: Term) -> Option<Vec<Case>> {
        let Node::Binary(kind, operator @ (Binary::And | Binary::Or | Binary::Xor), left, right) =
            self.terms.node(term)
        else {
            return None;
        };
        let few = |operand| Some(self.ranges[self.position(operand)]).filter(|(least, most)| most - least < FEW_VALUES);
        let (lefts, rights) = (few(left)?, few(right)?);
        let pairs = (lefts.0..=lefts.1).flat_map(|first| (rights.0..=rights.1).map(move |second| (first, second)));
        let case = |(first, second): (i128, i128)| {
            let result = operator.apply(kind, first as i64, second as i64).into();
            [(left, first), (right, second), (term, result)].map(|(it, value)| (vec![(1, it)], value..=value)).to_vec()
        };
        Some(pairs.map(case).collect())
    }

    /// Its operands have their ranges already.
    fn range(&self, term: Term) -> (i128, i128) {
        let natural =
            |operand| Some(self.ranges[self.position(operand)]).filter(|range| range.0 >= 0).map(|range| range.1);
        let narrower = match self.terms.node(term) {
            Node::Number(_, number) => Some((number.into(), number.into())),
            Node::Compare(..) | Node::Fits(..) | Node::Unary(Unary::ToBoolean, _) => Some((0, 1)),
            Node::Unary(Unary::ToByte, _) => Some((i8::MIN.into(), i8::MAX.into())),
            Node::Unary(Unary::ToShort, _) => Some((i16::MIN.into(), i16::MAX.into())),
            Node::Unary(Unary::ToChar, _) => Some((0, u16::MAX.into())),
            Node::Binary(_, Binary::CompareLow | Binary::CompareHigh, ..) => Some((-1, 1)),
            Node::Binary(_, Binary::And, left, right) => {
                natural(left).into_iter().chain(natural(right)).min().map(|most| (0, most))
            }
            Node::Binary(_, Binary::Or | Binary::Xor, left, right) => natural(left)
                .zip(natural(right))
                .map(|(left, right)| (0, ((left | right) as u128 + 1).next_power_of_two() as i128 - 1)),
            Node::Binary(_, Binary::Remainder, _, right) => self
                .terms
                .known(right)
                .map(|by| i128::from(by).abs() - 1)
                .filter(|&most| most >= 0)
                .map(|most| (-most, most)),
            Node::Binary(kind, operator, left, right) => self.unbounded(operator, left, right).and_then(|sum| {
                let scaled = |&(factor, operand): &(i128, Term)| {
                    let (low, high) = self.ranges[self.position(operand)];
                    ((factor * low).min(factor * high), (factor * low).max(factor * high))
                };
                let (low, high) = sum.iter().map(scaled).fold((0, 0), |sum, part| (sum.0 + part.0, sum.1 + part.1));
                (whole_range(kind).0 <= low && high <= whole_range(kind).1).then_some((low, high))
            }),
            _ => None,
        };
        narrower.unwrap_or_else(|| whole_range(self.terms.kind(term)))
    }

    fn position(&self, term: Term) -> usize {
        self.parts.partition_point(|&part| part < term)
    }
}

fn whole_range(kind: Kind) -> (i128, i128) {
    if kind == Kind::Int { (i32::MIN.into(), i32::MAX.into()) } else { (i64::MIN.into(), i64::MAX.into()) }
}
