//! What has been concluded about one thread: what is news, what has outlasted its grace, and how much rest is owed.

use std::time::{Duration, Instant};

use hangproof_trace::Verdict;
use hangproof_trace::event::Conclusion;
use hangproof_trace::options::{OnHang, Options};
use rustc_hash::FxHashMap;

use crate::junit::{self, Test};

/// After a check, a thread runs undisturbed for this many times as long as the check took.
pub(super) const REST_FACTOR: u32 = 3;
/// With each check beyond this many the factor grows, so that checks soon cost a busy, healthy thread next to nothing.
const EAGER_CHECKS: u32 = 5;
const LARGEST_REST_FACTOR: u32 = 200;
/// A thread that runs generated code can come to new loops without end.
const MOST_REMEMBERED_LOOPS: usize = 1024;

#[derive(Default)]
pub(super) struct History {
    /// By loop key.
    reported: FxHashMap<String, Verdict>,
    /// The finding of the latest checks, and when the first of them ended.
    standing: Option<(String, Verdict, Instant)>,
    checks: u32,
    rest_until: Option<Instant>,
    test: Option<Test>,
}

pub struct Assessment {
    pub is_news: bool,
    /// Whether `on-hang` acts now.
    pub is_hang: bool,
    /// When `on-hang` acts if a check then finds the same.
    pub grace_ends: Option<Instant>,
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
        let factor = REST_FACTOR << self.checks.saturating_sub(EAGER_CHECKS).min(8);
        self.rest_until = Some(now + took * factor.min(LARGEST_REST_FACTOR));

        let since = match &self.standing {
            Some((key, standing, since)) if !is_fresh && (key, standing) == (loop_key, verdict) => *since,
            _ => now,
        };
        self.standing = Some((loop_key.clone(), *verdict, since));
        let acts_at = (junit::on_hang(self.test, options) != OnHang::Report && options.hang.contains(verdict))
            .then(|| if *verdict == Verdict::Infinite { now } else { since + options.grace });
        Assessment {
            is_news: self.reported.insert(loop_key.clone(), *verdict) != Some(*verdict),
            is_hang: acts_at.is_some_and(|time| time <= now),
            grace_ends: acts_at.filter(|&time| time > now),
        }
    }

    pub(super) fn forget_reports(&mut self) {
        self.reported.clear();
    }

    /// A healthy thread may fill the heap many times over, and a proved loop needs no second proof.
    pub(super) fn may_be_hurried(&self) -> bool {
        self.checks < EAGER_CHECKS && !matches!(self.standing, Some((_, Verdict::Infinite | Verdict::Stuck, _)))
    }

    pub(super) fn rest_until(&self) -> Option<Instant> {
        self.rest_until
    }
}
