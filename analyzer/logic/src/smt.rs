//! Terms as SMT-LIB text, exactly. Integers are bit-vectors, so they wrap as Java's do.

use std::fmt::Write;

use hangproof_bytecode::Kind;
use hangproof_bytecode::arithmetic::{Binary, Comparison, Unary, from_double, from_float};

use super::{Node, Term, Terms};

/// Assertions that cannot be satisfied only if the assumptions imply every goal.
pub struct Script {
    pub text: String,
    pub logic: &'static str,
    /// How Z3 should go about it.
    pub tactic: &'static str,
    pub symbols: Vec<Term>,
}

impl Script {
    pub fn new(terms: &Terms, assumptions: &[Term], goals: &[Term]) -> Script {
        let mut script = Script { text: String::new(), logic: "QF_BV", tactic: "qfbv", symbols: Vec::new() };
        for term in terms.parts(assumptions.iter().chain(goals).copied()) {
            let (node, kind) = (terms.node(term), terms.kind(term));
            if !kind.is_integer() {
                (script.logic, script.tactic) = ("QF_BVFP", "qffpbv");
            }
            if let Node::Symbol(..) = node {
                script.symbols.push(term);
                let _ = writeln!(script.text, "(declare-const {} (_ BitVec {}))", symbol_name(term), width(kind));
            }
            let sort = if matches!(node, Node::Compare(..) | Node::Fits(..)) { "Bool".into() } else { sort(kind) };
            let _ = writeln!(script.text, "(define-fun {} () {sort} {})", name(term), definition(terms, term));
        }
        script.deny(assumptions, goals);
        script
    }

    pub fn divides(&self) -> bool {
        ["(div ", "(bvsdiv ", "(bvsrem "].iter().any(|function| self.text.contains(function))
    }

    /// Asserts the assumptions, and that some goal fails.
    pub fn deny(&mut self, assumptions: &[Term], goals: &[Term]) {
        for &assumption in assumptions {
            let _ = writeln!(self.text, "(assert {})", name(assumption));
        }
        let goals: Vec<String> = goals.iter().copied().map(name).collect();
        let _ = writeln!(self.text, "(assert (not (and true {})))", goals.join(" "));
    }
}

/// A symbol is declared by its bits, even if it is a float.
pub fn symbol_name(symbol: Term) -> String {
    format!("s{}", symbol.0)
}

pub fn name(term: Term) -> String {
    format!("t{}", term.0)
}

fn width(kind: Kind) -> usize {
    32 * kind.slots()
}

fn format(kind: Kind) -> &'static str {
    if kind == Kind::Float { "8 24" } else { "11 53" }
}

fn sort(kind: Kind) -> String {
    if kind.is_integer() {
        format!("(_ BitVec {})", width(kind))
    } else {
        format!("(_ FloatingPoint {})", format(kind))
    }
}

fn from_bits(kind: Kind, bits: String) -> String {
    if kind.is_integer() { bits } else { format!("((_ to_fp {}) {bits})", format(kind)) }
}

fn number(kind: Kind, bits: i64) -> String {
    from_bits(kind, if width(kind) == 32 { format!("#x{:08x}", bits as u32) } else { format!("#x{bits:016x}") })
}

fn definition(terms: &Terms, term: Term) -> String {
    match terms.node(term) {
        Node::Symbol(kind, _) => from_bits(kind, symbol_name(term)),
        Node::Number(kind, bits) => number(kind, bits),
        Node::Unary(operator, operand) => unary(operator, &name(operand)),
        Node::Binary(kind, operator, left, right) if kind.is_integer() => {
            integer(kind, operator, &name(left), &name(right))
        }
        Node::Binary(_, operator, left, right) => float(operator, &name(left), &name(right)),
        Node::Compare(how, left, right) => {
            let relation = match how {
                Comparison::Equal => "=",
                Comparison::NotEqual => "distinct",
                Comparison::Less => "bvslt",
                Comparison::GreaterOrEqual => "bvsge",
                Comparison::Greater => "bvsgt",
                Comparison::LessOrEqual => "bvsle",
            };
            format!("({relation} {} {})", name(left), name(right))
        }
        Node::Fits(operator, left, right) => {
            let kind = terms.kind(left);
            let extra = if operator == Binary::Multiply { width(kind) } else { 1 };
            let widen = |text: String| format!("((_ sign_extend {extra}) {text})");
            let exact = integer(kind, operator, &widen(name(left)), &widen(name(right)));
            format!("(= {exact} {})", widen(integer(kind, operator, &name(left), &name(right))))
        }
    }
}

fn unary(operator: Unary, value: &str) -> String {
    match operator {
        Unary::Negate(kind) if kind.is_integer() => format!("(bvneg {value})"),
        Unary::Negate(_) => format!("(fp.neg {value})"),
        Unary::Convert(Kind::Int, Kind::Long) => format!("((_ sign_extend 32) {value})"),
        Unary::Convert(Kind::Long, Kind::Int) => format!("((_ extract 31 0) {value})"),
        Unary::Convert(from, to) if to.is_integer() => saturate(from, to, value),
        Unary::Convert(_, to) => format!("((_ to_fp {}) RNE {value})", format(to)),
        Unary::ToBoolean => format!("(bvand {value} #x00000001)"),
        Unary::ToByte => format!("((_ sign_extend 24) ((_ extract 7 0) {value}))"),
        Unary::ToChar => format!("(bvand {value} #x0000ffff)"),
        Unary::ToShort => format!("((_ sign_extend 16) ((_ extract 15 0) {value}))"),
    }
}

/// SMT leaves a conversion that is out of range unspecified. Java's saturates, and sends NaN to zero.
fn saturate(from: Kind, to: Kind, value: &str) -> String {
    let (least, most) = if to == Kind::Int { (i32::MIN.into(), i32::MAX.into()) } else { (i64::MIN, i64::MAX) };
    let limit =
        |value: f64| number(from, if from == Kind::Float { from_float(value as f32) } else { from_double(value) });
    let (below, above) = (limit(least as f64), limit(-(least as f64)));
    let (zero, least, most) = (number(to, 0), number(to, least), number(to, most));
    let within = format!("((_ fp.to_sbv {}) RTZ {value})", width(to));
    format!(
        "(ite (fp.isNaN {value}) {zero} (ite (fp.leq {value} {below}) {least} (ite (fp.geq {value} {above}) {most} {within})))"
    )
}

fn integer(kind: Kind, operator: Binary, left: &str, right: &str) -> String {
    let function = match operator {
        Binary::Add => "bvadd",
        Binary::Subtract => "bvsub",
        Binary::Multiply => "bvmul",
        Binary::Divide => "bvsdiv",
        Binary::Remainder => "bvsrem",
        Binary::ShiftLeft => "bvshl",
        Binary::ShiftRight => "bvashr",
        Binary::ShiftRightUnsigned => "bvlshr",
        Binary::And => "bvand",
        Binary::Or => "bvor",
        Binary::Xor => "bvxor",
        Binary::CompareLow | Binary::CompareHigh => {
            return format!("(ite (bvslt {left} {right}) #xffffffff (ite (= {left} {right}) #x00000000 #x00000001))");
        }
    };
    match (operator.is_shift(), kind) {
        (true, Kind::Int) => format!("({function} {left} (bvand {right} #x0000001f))"),
        (true, _) => format!("({function} {left} ((_ zero_extend 32) (bvand {right} #x0000003f)))"),
        (false, _) => format!("({function} {left} {right})"),
    }
}

fn float(operator: Binary, left: &str, right: &str) -> String {
    let compare = |strict: &str, then: &str, otherwise: &str| {
        format!("(ite ({strict} {left} {right}) {then} (ite (fp.eq {left} {right}) #x00000000 {otherwise}))")
    };
    match operator {
        Binary::Add => format!("(fp.add RNE {left} {right})"),
        Binary::Subtract => format!("(fp.sub RNE {left} {right})"),
        Binary::Multiply => format!("(fp.mul RNE {left} {right})"),
        Binary::Divide => format!("(fp.div RNE {left} {right})"),
        Binary::CompareLow => compare("fp.gt", "#x00000001", "#xffffffff"),
        Binary::CompareHigh => compare("fp.lt", "#xffffffff", "#x00000001"),
        _ => unreachable!("Java's remainder of floats is not SMT's, so the machine makes no term of it"),
    }
}
