//! Terms over the mathematical integers, with each wrap-around spelled out.
//!
//! Sums and comparisons of `long`s take a solver a hundred times longer as bit-vectors. An operation that is not
//! linear becomes an unknown of its type, so what is proved here holds, but a counterexample may not be real.

use std::fmt::Write;

use hangproof_bytecode::Kind;
use hangproof_bytecode::arithmetic::{Binary, Comparison, Unary};

use super::smt::{Script, name, symbol_name};
use super::{Node, Term, Terms};

/// A larger factor makes the remainder as hard as the bit-vectors.
const FACTOR_LIMIT: u64 = 1 << 20;

/// Left to itself, Z3 takes some of these for difference logic, gives up, and says so on standard error.
const TACTIC: &str = "(using-params smt :auto_config false)";

/// None if there are floats, or a product must not wrap.
pub fn script(terms: &Terms, assumptions: &[Term], goals: &[Term]) -> Option<Script> {
    let mut script = Script { text: String::new(), logic: "QF_LIA", tactic: TACTIC, symbols: Vec::new() };
    for term in terms.parts(assumptions.iter().chain(goals).copied()) {
        let (node, kind, text) = (terms.node(term), terms.kind(term), &mut script.text);
        if !kind.is_integer() {
            return None;
        }
        let definition = definition(terms, term);
        if definition.is_none() && matches!(node, Node::Fits(..)) {
            return None;
        }
        let definition = definition.unwrap_or_else(|| {
            let unknown = symbol_name(term);
            let _ = writeln!(text, "(declare-const {unknown} Int)\n(assert {})", is_within(width(kind), &unknown));
            unknown
        });
        let sort = if matches!(node, Node::Compare(..) | Node::Fits(..)) { "Bool" } else { "Int" };
        let _ = writeln!(text, "(define-fun {} () {sort} {definition})", name(term));
        script.symbols.extend(matches!(node, Node::Symbol(..)).then_some(term));
    }
    script.deny(assumptions, goals);
    Some(script)
}

fn width(kind: Kind) -> u32 {
    32 * kind.slots() as u32
}

fn number(value: i128) -> String {
    if value < 0 { format!("(- {})", -value) } else { value.to_string() }
}

fn is_within(width: u32, value: &str) -> String {
    let half = 1i128 << (width - 1);
    format!("(and (<= {} {value}) (< {value} {half}))", number(-half))
}

fn wrapped(width: u32, value: &str) -> String {
    let half = 1i128 << (width - 1);
    format!("(- (mod (+ {value} {half}) {}) {half})", 2 * half)
}

/// For a value that is out of range by less than one turn.
fn wrapped_once(width: u32, value: &str) -> String {
    let (half, turn) = (1i128 << (width - 1), 1i128 << width);
    format!(
        "(ite (>= {value} {half}) (- {value} {turn}) (ite (< {value} {}) (+ {value} {turn}) {value}))",
        number(-half)
    )
}

/// The result before it wraps.
fn unbounded(terms: &Terms, operator: Binary, left: Term, right: Term) -> Option<String> {
    let factor =
        |term| terms.known(term).filter(|factor| factor.unsigned_abs() <= FACTOR_LIMIT).map(|it| number(it.into()));
    match operator {
        Binary::Add => Some(format!("(+ {} {})", name(left), name(right))),
        Binary::Subtract => Some(format!("(- {} {})", name(left), name(right))),
        _ => match factor(left) {
            Some(factor) => Some(format!("(* {factor} {})", name(right))),
            None => Some(format!("(* {} {})", factor(right)?, name(left))),
        },
    }
}

fn definition(terms: &Terms, term: Term) -> Option<String> {
    Some(match terms.node(term) {
        Node::Symbol(..) => return None,
        Node::Number(_, value) => number(value.into()),
        Node::Unary(operator, operand) => match (operator, name(operand)) {
            (Unary::Negate(kind), value) => wrapped_once(width(kind), &format!("(- {value})")),
            (Unary::Convert(_, Kind::Long), value) => value,
            (Unary::Convert(..), value) => wrapped(32, &value),
            (Unary::ToBoolean, value) => format!("(mod {value} 2)"),
            (Unary::ToByte, value) => wrapped(8, &value),
            (Unary::ToChar, value) => format!("(mod {value} 65536)"),
            (Unary::ToShort, value) => wrapped(16, &value),
        },
        Node::Binary(kind, operator, left, right) => binary(terms, width(kind), operator, left, right)?,
        Node::Compare(how, left, right) => {
            let relation = match how {
                Comparison::Equal => "=",
                Comparison::NotEqual => "distinct",
                order => order.symbol(),
            };
            format!("({relation} {} {})", name(left), name(right))
        }
        Node::Fits(operator, left, right) => {
            is_within(width(terms.kind(left)), &unbounded(terms, operator, left, right)?)
        }
    })
}

fn binary(terms: &Terms, width: u32, operator: Binary, left: Term, right: Term) -> Option<String> {
    let (value, constant) = (name(left), terms.known(right));
    let power = constant.map(|distance| 1i128 << (distance & i64::from(width - 1)));
    // SMT's quotient leaves a remainder that is not negative, and Java's rounds towards zero.
    let quotient =
        |divisor: u64| format!("(ite (>= {value} 0) (div {value} {divisor}) (- (div (- {value}) {divisor})))");
    Some(match operator {
        Binary::Add | Binary::Subtract => wrapped_once(width, &unbounded(terms, operator, left, right)?),
        Binary::Multiply if constant == Some(2) => wrapped_once(width, &unbounded(terms, operator, left, right)?),
        Binary::Multiply => wrapped(width, &unbounded(terms, operator, left, right)?),
        Binary::Divide => quotient(constant.filter(|&divisor| divisor > 0)?.unsigned_abs()),
        Binary::Remainder => {
            let divisor = constant.filter(|&divisor| divisor != 0)?.unsigned_abs();
            format!("(- {value} (* {divisor} {}))", quotient(divisor))
        }
        Binary::ShiftLeft => wrapped(width, &format!("(* {} {value})", power.filter(|&it| it <= FACTOR_LIMIT.into())?)),
        Binary::ShiftRight => format!("(div {value} {})", power?),
        Binary::ShiftRightUnsigned if power? == 1 => value,
        Binary::ShiftRightUnsigned => {
            format!("(div (ite (< {value} 0) (+ {value} {}) {value}) {})", 1i128 << width, power?)
        }
        Binary::And if is_bitwise(terms, left) && constant.is_some_and(|mask| (1..1 << 8).contains(&mask)) => {
            let weights =
                (0..8).map(|position| 1 << position).filter(|weight| constant.is_some_and(|mask| mask & weight != 0));
            format!(
                "(+ 0 0 {})",
                weights
                    .map(|weight| format!("(* {weight} {})", bit(terms, left, weight, 2)))
                    .collect::<Vec<_>>()
                    .join(" ")
            )
        }
        // One run of set bits is a difference of two remainders.
        Binary::And => {
            let mask = i128::from(constant.filter(|&mask| mask > 0)?);
            let (low, high) = (1i128 << mask.trailing_zeros(), mask + (1i128 << mask.trailing_zeros()));
            (high.count_ones() == 1).then(|| format!("(- (mod {value} {high}) (mod {value} {low}))"))?
        }
        Binary::Or | Binary::Xor => return None,
        Binary::CompareLow | Binary::CompareHigh => {
            format!("(ite (< {value} {0}) (- 1) (ite (= {value} {0}) 0 1))", name(right))
        }
    })
}

fn is_bitwise(terms: &Terms, term: Term) -> bool {
    matches!(terms.node(term), Node::Binary(_, Binary::And | Binary::Or | Binary::Xor, ..))
}

/// The bit of this weight as 0 or 1, looking through up to `depth` bitwise operations.
fn bit(terms: &Terms, term: Term, weight: i64, depth: u32) -> String {
    match terms.node(term) {
        Node::Binary(_, operator, left, right) if depth > 0 && is_bitwise(terms, term) => {
            let sum = format!("(+ {} {})", bit(terms, left, weight, depth - 1), bit(terms, right, weight, depth - 1));
            match operator {
                Binary::And => format!("(ite (= {sum} 2) 1 0)"),
                Binary::Or => format!("(ite (= {sum} 0) 0 1)"),
                _ => format!("(ite (= {sum} 1) 1 0)"),
            }
        }
        _ => format!("(mod (div {} {weight}) 2)", name(term)),
    }
}
