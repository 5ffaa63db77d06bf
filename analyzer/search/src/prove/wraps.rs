//! When an operation will wrap around, going by its samples.

use hangproof_bytecode::Kind;
use hangproof_trace::event::Place;

use hangproof_kernel::machine::Operation;
use hangproof_logic::{Assignment, Terms};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wrap {
    pub place: Place,
    pub kind: Kind,
    /// The result of the operation now.
    pub value: i64,
    /// How many iterations from the hold it wraps, if it goes on as it does.
    pub laps: u64,
}

/// None unless the result moves by the same amount in each period. The first sample is `phase` laps from the hold.
pub fn foresee(terms: &Terms, operation: &Operation, samples: &[Assignment], phase: u64, period: u64) -> Option<Wrap> {
    let Operation { place, operator, left, right } = *operation;
    let results =
        samples.iter().map(|sample| operator.unbounded(terms.evaluate(left, sample), terms.evaluate(right, sample)));
    let results: Vec<i128> = results.collect::<Option<_>>()?;
    let kind = terms.kind(left);
    let range =
        if kind == Kind::Int { i32::MIN.into()..=i32::MAX.into() } else { i64::MIN.into()..=i128::from(i64::MAX) };
    let [first, second, _, ..] = results[..] else { return None };
    if !results.iter().all(|result| range.contains(result)) {
        return None;
    }
    let stride = second - first;
    if stride == 0 || results.windows(2).any(|pair| pair[1] - pair[0] != stride) {
        return None;
    }
    let periods = (if stride > 0 { range.end() } else { range.start() } - first) / stride + 1;
    let laps = u64::try_from(periods).unwrap_or(u64::MAX).saturating_mul(period).saturating_add(phase);
    Some(Wrap { place, kind, value: first as i64, laps })
}
