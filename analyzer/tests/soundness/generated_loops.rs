//! No generated loop that ends on the real JVM is proved to hang, and none outruns its bound.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

use hangproof_trace::Verdict;

use crate::generator::{FARTHEST, Generated, generate};
use crate::held::{Held, REACH, is_refuted};
use crate::oracle::Oracle;

const BATCH: usize = 1_000;
/// Nothing was claimed of such a loop, so its twin runs only for the tally.
const FUEL_IF_UNKNOWN: u64 = 1 << 16;
const QUERIES: u32 = 40;
/// No lap is shorter than this many instructions.
const SHORTEST_LAP: u64 = 4;

const ENDS_EARLY: &str = "ends early";
const ENDS_LATE: &str = "ends out of reach";
const RUNS_ON: &str = "runs on";

#[derive(Debug, Default)]
struct Tally {
    by_fate_and_verdict: BTreeMap<(&'static str, &'static str), usize>,
    proved_by_solver: usize,
}

impl Tally {
    fn count(&self, fate: &str, verdicts: &[Verdict]) -> usize {
        verdicts.iter().filter_map(|verdict| self.by_fate_and_verdict.get(&(fate, verdict.name()))).sum()
    }
}

/// `HANGPROOF_SEEDS=0..100000` asks for the long form.
fn seeds() -> Range<u64> {
    let Ok(text) = std::env::var("HANGPROOF_SEEDS") else { return 0..1_000 };
    let range = text.split_once("..").and_then(|(first, end)| Some(first.parse().ok()?..end.parse().ok()?));
    range.expect("HANGPROOF_SEEDS is a range, such as 0..100000")
}

/// One loop in this many may use the solver, which takes most of the time.
fn solver_share() -> u64 {
    std::env::var("HANGPROOF_SOLVER_SHARE").map_or(4, |text| text.parse().expect("HANGPROOF_SOLVER_SHARE is a number"))
}

#[test]
fn no_loop_that_ends_is_proved_to_hang() {
    let (oracle, seeds) = (Rc::new(RefCell::new(Oracle::start())), seeds().collect::<Vec<_>>());
    let mut tally = Tally::default();
    for seeds in seeds.chunks(BATCH) {
        let batch: Vec<Generated> = seeds.iter().map(|&seed| generate(seed)).collect();
        oracle.borrow_mut().compile(batch.iter().map(|generated| &generated.source));
        for (number, generated) in batch.iter().enumerate() {
            let judged = catch_unwind(AssertUnwindSafe(|| judge(&oracle, number, generated, &mut tally)));
            assert!(judged.is_ok(), "{generated}");
        }
        println!("up to seed {}: {tally:?}", seeds[seeds.len() - 1]);
    }
    // A few seeds are asked for to look into a failure, and are no fair sample.
    if seeds.len() >= BATCH {
        let proved = tally.count(RUNS_ON, &[Verdict::Infinite, Verdict::Stuck]);
        assert!(3 * proved > tally.count(RUNS_ON, &Verdict::ALL), "too few hangs are proved");
        assert!(10 * tally.count(ENDS_LATE, &Verdict::ALL) > seeds.len(), "too few loops end out of reach");
        assert!(100 * tally.proved_by_solver > seeds.len(), "too few proofs need the solver");
        assert!(tally.count(ENDS_LATE, &[Verdict::Finite]) > 0, "no bound is proved");
        assert!(tally.count(RUNS_ON, &[Verdict::Stuck]) > 0 && tally.count(ENDS_LATE, &[Verdict::Overflow]) > 0);
    }
}

fn judge(oracle: &Rc<RefCell<Oracle>>, number: usize, generated: &Generated, tally: &mut Tally) {
    let queries = if generated.seed.is_multiple_of(solver_share()) { QUERIES } else { 0 };
    let outcome = Held::new(oracle, number, &generated.start, generated.company).judge(queries);
    let verdict = outcome.verdict();
    let fuel = if verdict == Verdict::Unknown { FUEL_IF_UNKNOWN } else { FARTHEST + REACH };
    let fate = oracle.borrow_mut().fate(number, &generated.start, fuel);
    assert!(!is_refuted(verdict, fate), "called {verdict}, but {fate:?}");
    if let Some(evidence) = outcome.evidence().filter(|_| verdict == Verdict::Finite) {
        let bound = evidence.accepted.bound();
        assert!(u128::from(fate.laps) <= bound, "said to end within {bound} iterations, but {fate:?}");
    }
    let fate = match fate.ends {
        true if fate.laps > REACH / SHORTEST_LAP => ENDS_LATE,
        true => ENDS_EARLY,
        false => RUNS_ON,
    };
    *tally.by_fate_and_verdict.entry((fate, verdict.name())).or_default() += 1;
    tally.proved_by_solver += usize::from(outcome.evidence().is_some_and(|it| !it.accepted.obligations().is_empty()));
}
