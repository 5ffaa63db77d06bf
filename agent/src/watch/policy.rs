//! The hang policy: which finding `on-hang` acts on, and when. It serves the watchdog's rounds and attach alike.

use std::time::Instant;

use hangproof_trace::Verdict;
use hangproof_trace::event::Conclusion;
use hangproof_trace::options::{OnHang, Options};

use crate::hold::junit::Test;

/// What the latest checks of one thread have found, and when the first of them ended.
pub struct Standing {
    pub loop_key: String,
    pub verdict: Verdict,
    since: Instant,
}

/// What a thread is to the program.
#[derive(Clone, Copy, Default)]
pub struct Role {
    pub test: Option<Test>,
    /// Its loop is meant to be endless.
    pub is_by_design: bool,
    pub is_sleeper: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    None,
    /// `on-hang` acts if a check finds the same from this time on.
    AwaitGrace(Instant),
    Throw,
    Exit,
}

impl Standing {
    /// `before` is what earlier checks found about the same invocation.
    pub fn after(before: Option<&Standing>, conclusion: &Conclusion, now: Instant) -> Standing {
        let (loop_key, verdict) = (conclusion.loop_key.clone(), conclusion.verdict);
        let same = before.filter(|before| before.loop_key == loop_key && before.verdict == verdict);
        Standing { loop_key, verdict, since: same.map_or(now, |same| same.since) }
    }

    /// A proof needs no grace. A thread that runs a test is thrown out of a hang, whatever `on-hang` says.
    pub fn action(&self, options: &Options, role: Role, now: Instant) -> Action {
        let action = match options.on_hang {
            _ if role.test.is_some() && self.verdict == Verdict::Deadlock => Action::Throw,
            _ if !options.hang.contains(&self.verdict) || role.is_by_design => return Action::None,
            _ if role.test.is_some() => Action::Throw,
            // A thread that sleeps does no harm, and must not end a service unasked.
            _ if role.is_sleeper && !options.is_hang_given => return Action::None,
            OnHang::Report => return Action::None,
            OnHang::Throw => Action::Throw,
            OnHang::Exit => Action::Exit,
        };
        let grace_ends = self.since + options.grace;
        if self.verdict == Verdict::Infinite || grace_ends <= now { action } else { Action::AwaitGrace(grace_ends) }
    }
}

impl Action {
    pub fn grace_ends(self) -> Option<Instant> {
        if let Action::AwaitGrace(time) = self { Some(time) } else { None }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    /// The last action, when these are found ten seconds apart. Grace is counted in seconds from the first.
    fn check(options: &str, findings: &[(Verdict, &str)], expected: Result<Action, u64>) {
        let (options, start) = (Options::parse(options).unwrap(), Instant::now());
        let (mut standing, mut action) = (None, Action::None);
        for (&(verdict, key), seconds) in findings.iter().zip((0..).step_by(10)) {
            let conclusion = Conclusion { verdict, loop_key: key.into(), loop_depth: 1, text: String::new() };
            let now = start + Duration::from_secs(seconds);
            let next = Standing::after(standing.as_ref(), &conclusion, now);
            action = standing.insert(next).action(&options, Role::default(), now);
        }
        assert_eq!(action, expected.unwrap_or_else(|end| Action::AwaitGrace(start + Duration::from_secs(end))));
    }

    #[test]
    fn a_proof_acts_at_once_unless_it_is_only_to_be_reported() {
        check("on-hang=exit,grace=10s", &[(Verdict::Infinite, "a")], Ok(Action::Exit));
        check("on-hang=report", &[(Verdict::Infinite, "a")], Ok(Action::None));
        check("on-hang=exit", &[(Verdict::Finite, "a")], Ok(Action::None));
    }

    #[test]
    fn a_sleeper_is_acted_on_only_if_hang_is_given_and_a_loop_by_design_never() {
        let now = Instant::now();
        let standing = Standing { loop_key: "a".into(), verdict: Verdict::Infinite, since: now };
        let action = |options, role| standing.action(&Options::parse(options).unwrap(), role, now);
        let sleeper = Role { is_sleeper: true, ..Role::default() };
        assert_eq!(action("on-hang=exit", sleeper), Action::None);
        assert_eq!(action("on-hang=exit,hang=infinite:stuck", sleeper), Action::Exit);
        assert_eq!(action("on-hang=exit,hang=infinite", Role { is_by_design: true, ..sleeper }), Action::None);
    }

    #[test]
    fn any_other_hang_must_outlast_its_grace_unchanged() {
        let (options, stuck) = ("on-hang=throw,hang=stuck,grace=10s", (Verdict::Stuck, "a"));
        check(options, &[stuck], Err(10));
        check(options, &[stuck, stuck], Ok(Action::Throw));
        check(options, &[stuck, (Verdict::Stuck, "b")], Err(20));
        check(options, &[stuck, (Verdict::Unknown, "a"), stuck], Err(30));
    }
}
