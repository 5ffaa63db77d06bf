//! What has been concluded about one thread: what is news, what has outlasted its grace, and how much rest is owed.

use std::time::{Duration, Instant};

use hangproof_trace::Verdict;
use hangproof_trace::event::Conclusion;
use hangproof_trace::options::Options;
use rustc_hash::FxHashMap;

use super::policy::{Action, Standing};
use crate::hold::junit::Test;

/// After a check, a thread runs undisturbed for this many times as long as the check took.
pub(super) const REST_FACTOR: u32 = 3;
/// With each check beyond this many the factor grows, so that checks soon cost a busy, healthy thread next to nothing.
const EAGER_CHECKS: u32 = 5;
const LARGEST_REST_FACTOR: u32 = 200;
/// A loop that is still unknown after this many checks has had the analyzer's best, and gets the longest rest at once.
const LEVELS_OF_EFFORT: u32 = 3;
/// A thread that runs generated code can come to new loops without end.
const MOST_REMEMBERED_LOOPS: usize = 1024;

#[derive(Default)]
pub(super) struct History {
    /// By loop key.
    reported: FxHashMap<String, Verdict>,
    standing: Option<Standing>,
    checks: u32,
    /// How many checks in a row have left the same loop unknown.
    undecided: u32,
    /// How many checks have found neither `infinite` nor `finite`.
    open_checks: u32,
    rest_until: Option<Instant>,
    test: Option<Test>,
}

pub struct Assessment {
    pub is_news: bool,
    pub action: Action,
}

impl History {
    /// Each test starts afresh. The stacks of two can look alike, and one must not use up the other's grace.
    pub(super) fn turn_to(&mut self, test: Option<Test>) {
        if self.test != test {
            *self = History { test, ..History::default() };
        }
    }

    /// `is_fresh` says that the loop's frame is not one that an earlier check saw.
    pub(super) fn note(
        &mut self,
        conclusion: &Conclusion,
        is_fresh: bool,
        options: &Options,
        now: Instant,
        took: Duration,
    ) -> Assessment {
        let Conclusion { loop_key, verdict, .. } = conclusion;
        if self.reported.len() >= MOST_REMEMBERED_LOOPS {
            self.forget_reports();
        }
        self.checks += 1;
        self.open_checks += u32::from(!matches!(verdict, Verdict::Infinite | Verdict::Finite));
        let is_same_loop = !is_fresh && self.standing.as_ref().is_some_and(|it| it.loop_key == *loop_key);
        self.undecided = if *verdict == Verdict::Unknown { 1 + self.undecided * u32::from(is_same_loop) } else { 0 };
        let factor = match self.undecided {
            LEVELS_OF_EFFORT.. => LARGEST_REST_FACTOR,
            _ => REST_FACTOR << self.checks.saturating_sub(EAGER_CHECKS).min(8),
        };
        self.rest_until = Some(now + took * factor.min(LARGEST_REST_FACTOR));

        let standing = Standing::after(self.standing.as_ref().filter(|_| !is_fresh), conclusion, now);
        let action = self.standing.insert(standing).action(options, self.test, now);
        // Near its end a loop is too short to explain the spin, which takes nothing from its proof.
        let is_ending =
            !is_fresh && *verdict == Verdict::Unknown && self.reported.get(loop_key) == Some(&Verdict::Finite);
        Assessment { is_news: !is_ending && self.reported.insert(loop_key.clone(), *verdict) != Some(*verdict), action }
    }

    pub(super) fn forget_reports(&mut self) {
        self.reported.clear();
    }

    /// A healthy thread may fill the heap many times over, and a proved loop needs no second proof.
    pub(super) fn may_be_hurried(&self) -> bool {
        self.checks < EAGER_CHECKS
            && !matches!(self.standing, Some(Standing { verdict: Verdict::Infinite | Verdict::Stuck, .. }))
    }

    /// A loop that has its last word needs no more effort than it took to find that.
    pub(super) fn earlier_checks(&self, count: u32) -> u32 {
        match self.standing {
            Some(Standing { verdict: Verdict::Infinite | Verdict::Finite, .. }) => count.min(self.open_checks),
            _ => count,
        }
    }

    pub(super) fn rest_until(&self) -> Option<Instant> {
        self.rest_until
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TOOK: Duration = Duration::from_secs(1);

    fn conclusion(verdict: Verdict) -> Conclusion {
        Conclusion { verdict, loop_key: "loop".into(), loop_depth: 1, text: String::new() }
    }

    /// The history after these verdicts on one loop, and the rest that the last check earns.
    fn after(verdicts: &[Verdict]) -> (History, Duration) {
        let (mut history, now) = (History::default(), Instant::now());
        for &verdict in verdicts {
            history.note(&conclusion(verdict), false, &Options::default(), now, TOOK);
        }
        let rest = history.rest_until().unwrap() - now;
        (history, rest)
    }

    #[test]
    fn a_loop_that_stays_unknown_is_held_for_under_a_hundredth_of_the_time() {
        assert_eq!(after(&[Verdict::Unknown; 2]).1, TOOK * REST_FACTOR);
        assert!(after(&[Verdict::Unknown; 3]).1 > TOOK * 100);
    }

    #[test]
    fn a_finite_loop_is_not_reported_as_unknown_when_it_nears_its_end() {
        for (is_fresh, is_news) in [(false, false), (true, true)] {
            let (mut history, _) = after(&[Verdict::Finite]);
            let noted =
                history.note(&conclusion(Verdict::Unknown), is_fresh, &Options::default(), Instant::now(), TOOK);
            assert_eq!(noted.is_news, is_news);
        }
    }

    #[test]
    fn effort_stops_growing_once_it_has_been_enough() {
        assert_eq!(after(&[Verdict::Finite; 3]).0.earlier_checks(3), 0);
        assert_eq!(after(&[Verdict::Unknown, Verdict::Infinite]).0.earlier_checks(2), 1);
        assert_eq!(after(&[Verdict::Overflow; 2]).0.earlier_checks(2), 2);
    }
}
