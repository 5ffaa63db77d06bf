//! What the checks of one wait have found, and when it is checked again.

use std::time::{Duration, Instant};

use hangproof_trace::Verdict;
use hangproof_trace::event::Conclusion;
use hangproof_trace::options::Options;

use super::policy::{Action, Role, Standing};

#[derive(Default)]
pub struct Record {
    filed: Option<Verdict>,
    shown: Option<Verdict>,
    standing: Option<Standing>,
    next: Next,
}

#[derive(Clone, Copy, Default, Debug, PartialEq)]
enum Next {
    #[default]
    Now,
    At(Instant),
    Never,
}

/// What follows from a finding for one of its threads.
pub struct Sequel {
    pub is_filed: bool,
    pub is_shown: bool,
    pub action: Action,
}

impl Record {
    pub(super) fn wants_check(&self, now: Instant) -> bool {
        self.next == Next::Now || matches!(self.next, Next::At(time) if time <= now)
    }

    /// For any check, with a finding or not. The next comes when the wait is twice as long.
    pub fn put_off(&mut self, waited: Duration, now: Instant) {
        if self.wants_check(now) {
            self.next = Next::At(now + waited);
        }
    }

    pub fn note(
        &mut self,
        conclusion: &Conclusion,
        role: Role,
        options: &Options,
        waited: Duration,
        now: Instant,
    ) -> Sequel {
        let verdict = conclusion.verdict;
        // A proof holds for as long as the wait lasts, even if a later check cannot afford it.
        if self.filed == Some(Verdict::Deadlock) && verdict != Verdict::Deadlock {
            return Sequel { is_filed: false, is_shown: false, action: Action::None };
        }
        let standing = Standing::after(self.standing.as_ref(), conclusion, now);
        let action = self.standing.insert(standing).action(options, role, now);
        let is_acted_on = matches!(action, Action::Throw | Action::Exit);
        let is_urgent = verdict == Verdict::Deadlock || is_acted_on;
        let until_shown = if is_urgent { Duration::ZERO } else { options.time_to_show().saturating_sub(waited) };
        let again = (!is_urgent).then_some(now + waited);
        let shown_at = (!until_shown.is_zero()).then_some(now + until_shown);
        self.next = [again, shown_at, action.grace_ends()].into_iter().flatten().min().map_or(Next::Never, Next::At);
        Sequel {
            is_filed: self.filed.replace(verdict) != Some(verdict),
            is_shown: until_shown.is_zero() && !role.is_by_design && self.shown.replace(verdict) != Some(verdict),
            action,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocked_is_filed_at_once_and_shown_later_and_a_proof_is_the_last_word() {
        let (mut record, now) = (Record::default(), Instant::now());
        let mut note = |verdict, seconds| {
            let conclusion = Conclusion { verdict, loop_key: "wait".into(), loop_depth: 0, text: String::new() };
            let sequel =
                record.note(&conclusion, Role::default(), &Options::default(), Duration::from_secs(seconds), now);
            (sequel.is_filed, sequel.is_shown, record.next)
        };
        let after = |seconds| Next::At(now + Duration::from_secs(seconds));
        assert_eq!(note(Verdict::Blocked, 10), (true, false, after(10)));
        assert_eq!(note(Verdict::Blocked, 20), (false, false, after(10)));
        assert_eq!(note(Verdict::Blocked, 30), (false, true, after(30)));
        assert_eq!(note(Verdict::Deadlock, 60), (true, true, Next::Never));
        assert_eq!(note(Verdict::Blocked, 70), (false, false, Next::Never));
    }
}
