//! What has been concluded about one thread: what is news, what has outlasted its grace, and how much rest is owed.

use std::time::{Duration, Instant};

use hangproof_trace::Verdict;
use hangproof_trace::event::Conclusion;
use hangproof_trace::options::Options;
use rustc_hash::FxHashMap;

use super::policy::{Action, Role, Standing};

/// After a check, a thread runs undisturbed for this many times as long as the check took.
pub(super) const REST_FACTOR: u32 = 3;
/// With each check beyond this many the factor grows, so that checks soon cost a busy, healthy thread next to nothing.
const EAGER_CHECKS: u32 = 5;
const LARGEST_REST_FACTOR: u32 = 200;
/// A thread that is not hung loses at most this fraction of its time to checks.
const LOST_SHARE: u32 = 50;
/// A loop that is still unknown after this many checks has had the analyzer's best, and gets the longest rest at once.
const LEVELS_OF_EFFORT: u32 = 3;
/// A thread that runs generated code can come to new loops without end.
const MOST_REMEMBERED_LOOPS: usize = 1024;

#[derive(Default)]
pub(super) struct History {
    /// By loop key.
    reported: FxHashMap<String, Verdict>,
    shown: FxHashMap<String, Verdict>,
    standing: Option<Standing>,
    checks: u32,
    /// How many checks in a row have left the same loop without a proof.
    undecided: u32,
    /// How many checks have found neither `infinite` nor `finite`.
    open_checks: u32,
    /// No check comes before this, even of another loop.
    rest_until: Option<Instant>,
    is_by_design: bool,
}

#[derive(Clone, Copy)]
pub struct Cost {
    /// How long the check took, and for how much of that the thread was kept from running freely.
    pub took: Duration,
    pub lost: Duration,
}

/// What a check saw of the loop's invocation.
#[derive(Clone, Copy, Default)]
pub(super) struct Stay {
    /// Its frame is not one that an earlier check saw.
    pub is_fresh: bool,
    pub spun: Duration,
}

pub struct Assessment {
    /// For the report file.
    pub is_news: bool,
    pub is_shown: bool,
    pub action: Action,
    /// The next check of the same loop comes no sooner than this, but no later than `wanted_at`.
    pub(super) rest_until: Instant,
    pub(super) wanted_at: Option<Instant>,
}

impl History {
    pub(super) fn note(
        &mut self,
        conclusion: &Conclusion,
        (role, Stay { is_fresh, spun }): (Role, Stay),
        options: &Options,
        now: Instant,
        cost: Cost,
    ) -> Assessment {
        let Conclusion { loop_key, verdict, .. } = conclusion;
        if self.reported.len() >= MOST_REMEMBERED_LOOPS {
            self.forget_reports();
        }
        self.checks += 1;
        self.open_checks += u32::from(!matches!(verdict, Verdict::Infinite | Verdict::Finite));
        let is_same_loop = !is_fresh && self.standing.as_ref().is_some_and(|it| it.loop_key == *loop_key);
        self.undecided = if verdict.is_proof() { 0 } else { 1 + self.undecided * u32::from(is_same_loop) };
        let factor = match self.undecided {
            LEVELS_OF_EFFORT.. => LARGEST_REST_FACTOR,
            _ => REST_FACTOR << self.checks.saturating_sub(EAGER_CHECKS).min(8),
        };
        let is_hang =
            matches!(verdict, Verdict::Infinite | Verdict::Stuck | Verdict::Overflow | Verdict::LikelyInfinite);
        // The time since the last rest ended has paid for some of this check already.
        let paid = self.rest_until.map_or(spun, |end| now.saturating_duration_since(end).min(spun));
        let owed = now + (cost.lost * if is_hang { REST_FACTOR } else { LOST_SHARE }).saturating_sub(paid);
        let rest_until = owed.max(now + cost.took * factor.min(LARGEST_REST_FACTOR));
        (self.rest_until, self.is_by_design) = (Some(owed), role.is_by_design);

        let standing = Standing::after(self.standing.as_ref().filter(|_| !is_fresh), conclusion, now);
        let action = self.standing.insert(standing).action(options, role, now);
        // Near its end a loop is too short to explain the spin, and glances may be unlucky. Neither takes anything back.
        let says_less = !is_fresh
            && matches!(
                (self.reported.get(loop_key), verdict),
                (Some(Verdict::Finite), Verdict::Unknown | Verdict::LikelyFinite)
                    | (Some(Verdict::LikelyFinite | Verdict::LikelyInfinite), Verdict::Unknown)
            );
        let is_new_to =
            |known: &mut FxHashMap<_, _>| !says_less && known.insert(loop_key.clone(), *verdict) != Some(*verdict);
        let is_acted_on = matches!(action, Action::Throw | Action::Exit);
        let is_urgent = is_hang || is_acted_on;
        let wait = if is_urgent { Duration::ZERO } else { options.time_to_show().saturating_sub(spun) };
        let may_show = !role.is_by_design && wait.is_zero();
        let show_at = (!role.is_by_design && !wait.is_zero()).then(|| owed.max(now + wait));
        Assessment {
            is_news: is_new_to(&mut self.reported),
            is_shown: may_show && is_new_to(&mut self.shown),
            action,
            rest_until,
            wanted_at: action.grace_ends().into_iter().chain(show_at).min(),
        }
    }

    pub(super) fn forget_reports(&mut self) {
        self.reported.clear();
        self.shown.clear();
    }

    pub(super) fn is_by_design(&self) -> bool {
        self.is_by_design
    }

    /// A healthy thread may fill the heap many times over, and a proved loop needs no second proof.
    pub(super) fn may_be_hurried(&self) -> bool {
        self.checks < EAGER_CHECKS
            && !matches!(self.standing, Some(Standing { verdict: Verdict::Infinite | Verdict::Stuck, .. }))
    }

    /// No thread gets out of an infinite loop, even if a frame above it looks new.
    pub(super) fn is_still_hung(&self, is_fresh: bool) -> bool {
        match self.standing.as_ref().map(|standing| standing.verdict) {
            Some(Verdict::Infinite) => true,
            Some(Verdict::Stuck) => !is_fresh,
            _ => false,
        }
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
    const COST: Cost = Cost { took: TOOK, lost: Duration::from_millis(20) };

    fn conclusion(verdict: Verdict) -> Conclusion {
        Conclusion { verdict, loop_key: "loop".into(), loop_depth: 1, text: String::new() }
    }

    /// The history after these verdicts on one loop, and the rest that the last check earns.
    fn after(verdicts: &[Verdict]) -> (History, Duration) {
        let (mut history, now) = (History::default(), Instant::now());
        let mut rest = Duration::ZERO;
        for &verdict in verdicts {
            rest =
                history.note(&conclusion(verdict), Default::default(), &Options::default(), now, COST).rest_until - now;
        }
        (history, rest)
    }

    #[test]
    fn a_loop_that_stays_unknown_is_held_for_under_a_hundredth_of_the_time() {
        assert_eq!(after(&[Verdict::Unknown; 2]).1, TOOK * REST_FACTOR);
        assert!(after(&[Verdict::Unknown; 3]).1 > TOOK * 100);
    }

    #[test]
    fn only_a_thread_that_cannot_have_left_its_hang_is_still_hung() {
        let still_hung = |verdict| [false, true].map(|is_fresh| after(&[verdict]).0.is_still_hung(is_fresh));
        assert_eq!(still_hung(Verdict::Infinite), [true, true]);
        assert_eq!(still_hung(Verdict::Stuck), [true, false]);
        assert_eq!(still_hung(Verdict::Waiting), [false, false]);
    }

    #[test]
    fn a_finite_loop_is_not_reported_as_unknown_when_it_nears_its_end() {
        for (is_fresh, is_news) in [(false, false), (true, true)] {
            let (mut history, _) = after(&[Verdict::Finite]);
            let seen = (Role::default(), Stay { is_fresh, spun: Duration::ZERO });
            let noted = history.note(&conclusion(Verdict::Unknown), seen, &Options::default(), Instant::now(), COST);
            assert_eq!(noted.is_news, is_news);
        }
    }

    #[test]
    fn what_is_no_hang_is_filed_at_once_and_shown_later() {
        let (mut history, now) = (History::default(), Instant::now());
        let mut note = |verdict, seconds| {
            let seen = (Role::default(), Stay { is_fresh: false, spun: Duration::from_secs(seconds) });
            let noted = history.note(&conclusion(verdict), seen, &Options::default(), now, COST);
            (noted.is_news, noted.is_shown, noted.wanted_at.map(|time| (time - now).as_secs()))
        };
        assert_eq!(note(Verdict::Waiting, 2), (true, false, Some(28)));
        assert_eq!(note(Verdict::Waiting, 30), (false, true, None));
        assert_eq!(note(Verdict::Waiting, 60), (false, false, None));
        assert_eq!(note(Verdict::Stuck, 2), (true, true, None));
    }

    #[test]
    fn a_working_thread_rests_for_fifty_times_what_it_lost() {
        let (history, now) = (after(&[Verdict::Finite]).0, Instant::now());
        assert!(history.rest_until().unwrap() > now + COST.lost * 25);
    }

    #[test]
    fn effort_stops_growing_once_it_has_been_enough() {
        assert_eq!(after(&[Verdict::Finite; 3]).0.earlier_checks(3), 0);
        assert_eq!(after(&[Verdict::Unknown, Verdict::Infinite]).0.earlier_checks(2), 1);
        assert_eq!(after(&[Verdict::Overflow; 2]).0.earlier_checks(2), 2);
    }
}
