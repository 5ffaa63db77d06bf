//! The three meanings of an operator must agree: on known values, after simplification, and in SMT-LIB.

use fastrand::Rng;
use hangproof_bytecode::Kind::{self, Double, Float, Int, Long};
use hangproof_bytecode::arithmetic::{Binary, Comparison, Unary, from_double, from_float, wrap};

use super::cases::settle;
use super::smt::Script;
use super::*;

fn edges(kind: Kind) -> Vec<i64> {
    let reals = [0.0, -0.0, 1.5, -2.75, 2147483648.0, -9.3e18, 1e-42, f64::INFINITY, f64::NAN];
    match kind {
        Int => [0, 2, -1, -7, 12, 33, 65_664, i32::MAX, i32::MIN].map(i64::from).into(),
        Long => vec![0, 1, 2, -1, -7, (1 << 53) + 1, 1 << 31, i64::MAX, i64::MIN],
        Float => reals.map(|value| from_float(value as f32)).into(),
        _ => reals.map(from_double).into(),
    }
}

#[derive(Default)]
struct Claims {
    terms: Terms,
    assumptions: Vec<Term>,
    goals: Vec<Term>,
    assignment: Assignment,
}

impl Claims {
    /// A term that the simplifier cannot see through, and that has this value.
    fn opaque(&mut self, kind: Kind, bits: i64) -> Term {
        if !kind.is_integer() {
            return self.terms.raw(Node::Number(kind, bits));
        }
        let (symbol, number) = (self.terms.symbol(kind), self.terms.number(kind, bits));
        self.assumptions.push(self.terms.compare(Comparison::Equal, symbol, number));
        self.assignment.insert(symbol, bits);
        symbol
    }

    fn expect(&mut self, term: Term, bits: i64) {
        assert_eq!(self.terms.evaluate(term, &self.assignment), bits, "{:?}", self.terms.node(term));
        let kind = self.terms.kind(term);
        let expected = self.terms.number(kind, bits);
        if kind.is_integer() {
            return self.goals.push(self.terms.compare(Comparison::Equal, term, expected));
        }
        for operator in [Binary::CompareLow, Binary::CompareHigh] {
            let order = self.terms.raw(Node::Binary(kind, operator, term, expected));
            self.expect(order, operator.apply(kind, bits, bits));
        }
    }

    /// The linear form may know less than the bit-vectors, but must not rule out the true values.
    fn prove(mut self, what: impl std::fmt::Debug) {
        let mut solver = Solver::default();
        let mut ask = |terms: &Terms, script: &Script| solver.ask(terms, script, 0);
        let exact = Script::new(&self.terms, &self.assumptions, &self.goals);
        assert!(matches!(ask(&self.terms, &exact), Some(Answer::Proved(_))), "{what:?}");
        let zero = self.terms.number(Int, 0);
        let never = self.terms.compare(Comparison::NotEqual, zero, zero);
        if let Some(consistent) = linear::script(&self.terms, &[self.assumptions, self.goals].concat(), &[never]) {
            assert!(matches!(ask(&self.terms, &consistent), Some(Answer::Refuted(_))), "{what:?}");
        }
    }
}

#[test]
fn unary_operators_agree() {
    let kinds = [Int, Long, Float, Double];
    let conversions = kinds
        .iter()
        .flat_map(|&from| kinds.map(|to| if from == to { Unary::Negate(to) } else { Unary::Convert(from, to) }));
    for operator in conversions.chain([Unary::ToBoolean, Unary::ToByte, Unary::ToChar, Unary::ToShort]) {
        let mut claims = Claims::default();
        for bits in edges(operator.operand()) {
            let operand = claims.opaque(operator.operand(), bits);
            let term = claims.terms.raw(Node::Unary(operator, operand));
            claims.expect(term, operator.apply(bits));
        }
        claims.prove(operator);
    }
}

#[test]
fn binary_operators_agree() {
    use Binary::*;
    let common = [Add, Subtract, Multiply, Divide, CompareLow, CompareHigh];
    let of_integers = [Remainder, ShiftLeft, ShiftRight, ShiftRightUnsigned, And, Or, Xor];
    for kind in [Int, Long, Float, Double] {
        for operator in common.into_iter().chain(of_integers.into_iter().filter(|_| kind.is_integer())) {
            let (mut claims, right_kind) = (Claims::default(), operator.right_operand(kind));
            for (left, right) in
                edges(kind).into_iter().flat_map(|left| edges(right_kind).into_iter().map(move |right| (left, right)))
            {
                if right != 0 || !kind.is_integer() || !matches!(operator, Divide | Remainder) {
                    // The linear form treats a constant on the right apart.
                    for second in [claims.opaque(right_kind, right), claims.terms.number(right_kind, right)] {
                        let node = Node::Binary(kind, operator, claims.opaque(kind, left), second);
                        let (term, result) = (claims.terms.raw(node), operator.apply(kind, left, right));
                        claims.expect(term, result);
                        if matches!(operator, And | Or | Xor) {
                            let mask = claims.terms.number(kind, 0b1101);
                            let masked = claims.terms.binary(kind, And, term, mask);
                            claims.expect(masked, result & 0b1101);
                        }
                    }
                }
            }
            claims.prove((kind, operator));
        }
    }
}

#[test]
fn masks_and_shifts_agree_at_every_position() {
    for position in 0..63 {
        let mut claims = Claims::default();
        for bits in [-1, 0x5a5a_a5a5_3c3c_c3c3, i64::MIN + 1] {
            let cases =
                [(Binary::And, 1 << position), (Binary::And, 0xff << position), (Binary::Remainder, 1 << position)];
            let shifts =
                [Binary::ShiftLeft, Binary::ShiftRight, Binary::ShiftRightUnsigned].map(|shift| (shift, position));
            for (operator, right) in cases.into_iter().chain(shifts) {
                let (left, number) =
                    (claims.opaque(Long, bits), claims.terms.number(operator.right_operand(Long), right));
                let term = claims.terms.binary(Long, operator, left, number);
                claims.expect(term, operator.apply(Long, bits, right));
            }
        }
        claims.prove(position);
    }
}

#[test]
fn folded_offsets_keep_their_value() {
    for kind in [Int, Long] {
        let mut claims = Claims::default();
        for (first, second) in edges(kind).into_iter().zip(edges(kind).into_iter().rev()) {
            let (start, added, taken) =
                (claims.opaque(kind, 5), claims.terms.number(kind, first), claims.terms.number(kind, second));
            let sum = claims.terms.binary(kind, Binary::Add, added, start);
            let difference = claims.terms.binary(kind, Binary::Subtract, sum, taken);
            claims.expect(difference, wrap(kind, first.wrapping_add(5).wrapping_sub(second)));
            let product = claims.terms.binary(kind, Binary::Multiply, sum, taken);
            claims.expect(product, wrap(kind, first.wrapping_add(5).wrapping_mul(second)));
        }
        claims.prove(kind);
    }
}

#[test]
fn a_counter_stays_positive_only_if_it_does_not_wrap() {
    let (mut terms, mut solver) = (Terms::default(), Solver::default());
    solver.budget = 2;
    let (count, zero, one) = (terms.symbol(Int), terms.number(Int, 0), terms.number(Int, 1));
    let next = terms.binary(Int, Binary::Add, count, one);
    let (before, after) =
        (terms.compare(Comparison::Greater, count, zero), terms.compare(Comparison::Greater, next, zero));
    let fits = terms.fits(Binary::Add, count, one);
    assert!(
        matches!(solver.implies(&terms, &[before], &[after]), Answer::Refuted(model) if model[&count] == i64::from(i32::MAX))
    );
    assert!(matches!(solver.implies(&terms, &[before, fits], &[after]), Answer::Proved(Some(_))));
    solver.budget = 0;
    assert!(matches!(solver.implies(&terms, &[after, fits], &[before]), Answer::Unsure), "the budget is spent");
}

fn random_term(terms: &mut Terms, random: &mut Rng, symbols: &[Term], kind: Kind, depth: u32) -> Term {
    use Binary::*;
    let pick = |random: &mut Rng, values: Vec<i64>| values[random.usize(..values.len())];
    match random.usize(..if depth == 0 { 3 } else { 12 }) {
        0 => terms.number(kind, pick(random, edges(kind))),
        1 | 2 => symbols[2 * random.usize(..2) + usize::from(kind == Long)],
        3 => {
            let narrowings =
                [Unary::Convert(Long, Int), Unary::ToBoolean, Unary::ToByte, Unary::ToChar, Unary::ToShort];
            let operator = match (kind, random.usize(..narrowings.len() + 1)) {
                (_, 0) => Unary::Negate(kind),
                (Long, _) => Unary::Convert(Int, Long),
                (_, choice) => narrowings[choice - 1],
            };
            let operand = random_term(terms, random, symbols, operator.operand(), depth - 1);
            terms.raw(Node::Unary(operator, operand))
        }
        _ => {
            let operators = [
                Add,
                Add,
                Subtract,
                Multiply,
                Divide,
                Remainder,
                ShiftLeft,
                ShiftRight,
                ShiftRightUnsigned,
                And,
                Or,
                Xor,
                CompareLow,
            ];
            let operator = operators[random.usize(..operators.len() - usize::from(kind == Long))];
            let of = if operator == CompareLow { Long } else { kind };
            let left = random_term(terms, random, symbols, of, depth - 1);
            let right = match random.usize(..2) {
                0 => terms.number(operator.right_operand(of), pick(random, edges(operator.right_operand(of)))),
                _ => random_term(terms, random, symbols, operator.right_operand(of), depth - 1),
            };
            terms.raw(Node::Binary(of, operator, left, right))
        }
    }
}

/// Each query is made to hold for known values, so a proof that it cannot hold would be false.
#[test]
fn cases_never_rule_out_what_happens() {
    use Comparison::*;
    let (mut random, mut found) = (Rng::with_seed(8), 0);
    const QUERIES: usize = 20_000;
    for _ in 0..QUERIES {
        let mut terms = Terms::default();
        let symbols = [Int, Long, Int, Long].map(|kind| terms.symbol(kind));
        let mut near_an_edge = |kind| wrap(kind, edges(kind)[random.usize(..9)].wrapping_add(random.i64(..3) - 1));
        let truth: Assignment = symbols.iter().map(|&symbol| (symbol, near_an_edge(terms.kind(symbol)))).collect();
        let mut conditions = Vec::new();
        for &symbol in &symbols[..random.usize(..symbols.len() + 1)] {
            let number = terms.number(terms.kind(symbol), truth[&symbol]);
            conditions.push(terms.compare(Equal, symbol, number));
        }
        for _ in 0..=random.usize(..3) {
            let kind = [Int, Long][random.usize(..2)];
            let [left, other] = [(); 2].map(|()| random_term(&mut terms, &mut random, &symbols, kind, 2));
            let own_value = terms.number(kind, terms.evaluate(left, &truth));
            conditions.push(match random.usize(..8) {
                0 => terms.fits([Binary::Add, Binary::Subtract, Binary::Multiply][random.usize(..3)], left, other),
                1..4 => terms.compare(Equal, left, own_value),
                _ => terms.compare(
                    [NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual][random.usize(..5)],
                    left,
                    other,
                ),
            });
        }
        let conditions: Vec<_> = conditions.into_iter().map(|it| (it, terms.evaluate(it, &truth) != 0)).collect();
        let script = || Script::new(&terms, &conditions.iter().map(|it| it.0).collect::<Vec<_>>(), &[]).text;
        match settle(&terms, &conditions) {
            Answer::Proved(_) => panic!("{truth:?} {conditions:?}\n{}", script()),
            Answer::Refuted(model) => {
                assert!(
                    conditions.iter().all(|&(it, holds)| (terms.evaluate(it, &model) != 0) == holds),
                    "{}",
                    script()
                );
                found += 1;
            }
            Answer::Unsure => {}
        }
    }
    assert!(found > QUERIES / 2, "{found}");
}

#[test]
fn cases_prove_that_a_gap_shrinks_unless_its_counter_can_wrap() {
    let mut terms = Terms::default();
    let (index, length, zero, one) = (terms.symbol(Int), terms.symbol(Int), terms.number(Int, 0), terms.number(Int, 1));
    let next = terms.binary(Int, Binary::Add, index, one);
    let [before, after] = [index, next].map(|at| terms.binary(Int, Binary::Subtract, length, at));
    let stays = (terms.compare(Comparison::Less, after, before), false);
    let in_bounds = [(index, length, true), (index, zero, false)]
        .map(|(a, b, holds)| (terms.compare(Comparison::Less, a, b), holds));
    assert!(matches!(settle(&terms, &[stays, in_bounds[0], in_bounds[1]]), Answer::Proved(_)));
    assert!(matches!(settle(&terms, &[stays, in_bounds[0]]), Answer::Refuted(_)));
}
