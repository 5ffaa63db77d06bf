//! How far the two sides of one test are apart, from lap to lap. Korel's branch distance (1990), taken over time.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use hangproof_bytecode::arithmetic::{Binary, to_double, to_float};
use hangproof_bytecode::{Instruction, Kind};
use hangproof_kernel::machine::{Machine, Ref, Value};
use hangproof_trace::event::Place;
use rustc_hash::FxHashSet;

use super::series::LEAST_MOVES;

/// A test that was made in fewer laps than this shows no course.
const LEAST_LAPS: usize = 4;
const LEAST_PERIODS: usize = 3;
/// Values are few if each comes up this often, on average.
pub const LEAST_RECURRENCES: usize = 4;

/// Where the operands of a test lie, counted from the end of the newest frame's slots. None stands for 0 or null.
#[derive(Clone, Copy)]
pub struct Operands {
    kind: Kind,
    positions: [Option<usize>; 2],
}

/// One instruction, called in one way.
pub struct Test {
    pub place: Place,
    pub kind: Kind,
    /// It lies in the loop's own frame or the program's code, or concerns something that an exit reads.
    pub is_watched: bool,
    pub is_in_jdk: bool,
    /// The JDK's collections keep positions of their own, which wrap around or make them grow.
    pub is_in_collection: bool,
    laps: Vec<Sample>,
}

/// All the times that a test was made in one lap.
struct Sample {
    lap: usize,
    /// The sides when they were nearest.
    sides: [f64; 2],
    least_gap: f64,
    sum_of_gaps: f64,
    /// Of the exact differences, or of the real objects that were compared.
    hash: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Drift {
    /// The gap stands still, or repeats itself exactly.
    Periodic,
    Widening,
    Narrowing,
    /// It takes a few values, in no order.
    Few,
    Erratic,
}

/// A way to make a test go the other way.
#[derive(Clone, Copy)]
pub enum Flip {
    Equal,
    Swapped,
}

impl Operands {
    /// None unless the next instruction is a test. A division tests its divisor.
    pub fn of(machine: &Machine) -> Option<Operands> {
        let frame = machine.frame();
        let one = |kind: Kind| Some(Operands { kind, positions: [Some(kind.slots()), None] });
        let two = |kind: Kind| Some(Operands { kind, positions: [Some(2 * kind.slots()), Some(kind.slots())] });
        match frame.body.code.instructions[..=frame.index as usize] {
            [.., Instruction::Binary(_, operator), Instruction::IfZero(..)] if operator.is_comparison() => None,
            [.., Instruction::IfZero(..)] => one(Kind::Int),
            [.., Instruction::IfNull(..)] => one(Kind::Reference),
            [.., Instruction::IfInts(..)] => two(Kind::Int),
            [.., Instruction::IfSame(..)] => two(Kind::Reference),
            [.., Instruction::Binary(kind, operator)] if operator.is_comparison() => two(kind),
            [.., Instruction::Binary(kind, Binary::Divide | Binary::Remainder)] if kind.is_integer() => one(kind),
            _ => None,
        }
    }

    pub fn kind(self) -> Kind {
        self.kind
    }

    fn values(self, slots: &[Value]) -> [Value; 2] {
        self.positions.map(|position| position.map_or(Value::Bits(0), |position| slots[slots.len() - position]))
    }

    pub fn flip(self, machine: &mut Machine, flip: Flip) {
        let ([left, right], slots) = (self.values(machine.slots()), machine.slots_mut());
        let flipped = match (flip, self.positions[1], left) {
            (Flip::Equal, ..) => [right, right],
            (Flip::Swapped, None, Value::Bits(bits)) => [Value::Bits(-bits.signum()), right],
            (Flip::Swapped, ..) => [right, left],
        };
        let end = slots.len();
        self.positions
            .into_iter()
            .zip(flipped)
            .for_each(|(at, value)| at.iter().for_each(|at| slots[end - at] = value));
    }
}

impl Test {
    pub fn new(place: Place, kind: Kind) -> Test {
        Test { place, kind, is_watched: false, is_in_jdk: false, is_in_collection: false, laps: Vec::new() }
    }

    pub fn note(&mut self, lap: usize, operands: Operands, slots: &[Value]) {
        let (sides, gap, exact) = match (operands.kind, operands.values(slots)) {
            (Kind::Reference, values) => {
                // What the loop makes itself is new in each lap, and says nothing by that.
                let name = |value| if let Value::Object(Ref::Real(id)) = value { i128::from(id.0) + 1 } else { 0 };
                ([f64::NAN; 2], f64::NAN, name(values[0]) << 64 | name(values[1]))
            }
            (Kind::Int | Kind::Long, [Value::Bits(left), Value::Bits(right)]) => {
                let difference = i128::from(left) - i128::from(right);
                ([left as f64, right as f64], difference.abs() as f64, difference)
            }
            (kind, [Value::Bits(left), Value::Bits(right)]) => {
                let number = |bits| if kind == Kind::Float { to_float(bits).into() } else { to_double(bits) };
                let sides = [number(left), number(right)];
                (sides, (sides[0] - sides[1]).abs(), i128::from(left) << 64 ^ i128::from(right))
            }
            _ => return,
        };
        if self.laps.last().is_none_or(|last| last.lap != lap) {
            self.laps.push(Sample { lap, sides, least_gap: gap, sum_of_gaps: 0.0, hash: 0 });
        }
        let Some(sample) = self.laps.last_mut() else { return };
        if gap < sample.least_gap {
            (sample.sides, sample.least_gap) = (sides, gap);
        }
        sample.sum_of_gaps += gap;
        sample.hash = BuildHasherDefault::<DefaultHasher>::new().hash_one((sample.hash, exact));
    }

    /// Drops what was seen in a lap that did not come to its end.
    pub fn keep_laps(&mut self, laps: usize) {
        self.laps.retain(|sample| sample.lap < laps);
    }

    pub fn drift(&self) -> Drift {
        // The first laps may still use objects from before the run.
        let hashes: Vec<u64> = self.laps[self.laps.len() / 8..].iter().map(|sample| sample.hash).collect();
        let is_period = |period: usize| hashes.iter().zip(&hashes[period..]).all(|(early, late)| early == late);
        let goes =
            |gap: fn(&Sample) -> f64, is_step: fn(&f64, &f64) -> bool| self.laps.iter().map(gap).is_sorted_by(is_step);
        let (least, sum) = (|it: &Sample| it.least_gap, |it: &Sample| it.sum_of_gaps);
        let has_grown = self.laps.first().map(sum) < self.laps.last().map(sum);
        let moves = self.laps.windows(2).filter(|pair| pair[0].least_gap != pair[1].least_gap).count();
        if self.laps.len() < LEAST_LAPS || (1..=hashes.len() / LEAST_PERIODS).any(is_period) {
            Drift::Periodic
        } else if moves >= LEAST_MOVES && goes(least, f64::ge) {
            Drift::Narrowing
        } else if has_grown && goes(least, f64::le) && goes(sum, f64::le) {
            Drift::Widening
        } else if hashes.iter().collect::<FxHashSet<_>>().len() * LEAST_RECURRENCES <= hashes.len() {
            Drift::Few
        } else {
            Drift::Erratic
        }
    }

    /// Whether the sides were nearer in each lap of this run than in any of an earlier one.
    pub fn is_nearer_than(&self, earlier: &Test) -> bool {
        let least_before = earlier.laps.iter().map(|sample| sample.least_gap).reduce(f64::min);
        least_before.is_some_and(|least| !self.laps.is_empty() && self.laps.iter().all(|it| it.least_gap < least))
    }

    /// In the first lap and in the last.
    pub fn sides(&self) -> Option<[[f64; 2]; 2]> {
        Some([self.laps.first()?.sides, self.laps.last()?.sides])
    }
}

#[cfg(test)]
mod tests {
    use hangproof_trace::fact::MethodId;

    use super::*;

    fn test(sides: impl Fn(i64) -> [i64; 2]) -> Test {
        let mut test = Test::new(Place { method: MethodId(0), pc: 0 }, Kind::Int);
        let operands = Operands { kind: Kind::Int, positions: [Some(2), Some(1)] };
        (0..100).for_each(|lap| test.note(lap as usize, operands, &sides(lap).map(Value::Bits)));
        test
    }

    #[test]
    fn tells_the_drifts_apart() {
        assert_eq!(test(|lap| [lap, lap + 2]).drift(), Drift::Periodic);
        assert_eq!(test(|lap| [lap % 7, 30]).drift(), Drift::Periodic);
        assert_eq!(test(|lap| [lap, 500]).drift(), Drift::Narrowing);
        assert_eq!(test(|lap| [lap, 0]).drift(), Drift::Widening);
        assert_eq!(test(|lap| [lap.count_ones().into(), 9]).drift(), Drift::Few);
        assert_eq!(test(|lap| [lap * lap % 1009, 0]).drift(), Drift::Erratic);
    }

    #[test]
    fn a_gap_too_wide_for_a_float_is_not_taken_to_stand_still() {
        assert_ne!(test(|lap| [lap, i64::MAX]).drift(), Drift::Periodic);
    }

    #[test]
    fn a_gap_that_stands_within_each_run_may_narrow_between_them() {
        assert!(test(|_| [23, 24]).is_nearer_than(&test(|_| [22, 24])));
        assert!(!test(|lap| [lap % 7, 24]).is_nearer_than(&test(|lap| [lap % 7, 24])));
    }
}
