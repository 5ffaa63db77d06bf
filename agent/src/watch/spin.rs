//! One stretch of work by one thread: how long each of its frames has stayed put, and when that calls for a check.
//!
//! The oldest frame always stays put, so what counts is the deepest one that has lasted.

use std::time::{Duration, Instant};

use hangproof_trace::steady_frames;
use rustc_hash::FxHashSet;

use crate::jvm::{Frame, Method};

/// The wait between checks doubles this many times.
const MOST_DOUBLINGS: u32 = 8;

pub(super) struct Spin {
    after: Duration,
    /// Oldest first.
    frames: Vec<SeenFrame>,
    /// How long a frame that no check has covered must last to start the count afresh. A short call that is made again
    /// and again can look steady by chance, so this doubles whenever such a start finds the same loop as before.
    patience: Duration,
    last_check: Option<LastCheck>,
}

struct SeenFrame {
    frame: Frame,
    since: Instant,
    /// Leaves out the time that checks took.
    age: Duration,
    is_covered: bool,
}

struct LastCheck {
    count: u32,
    loop_key: String,
    /// Those that were on the stack.
    methods: FxHashSet<Method>,
    next: Instant,
}

pub struct Due {
    pub steady_depth: u32,
    pub spun: Duration,
    pub earlier_checks: u32,
    /// Whether a frame that no check has covered called for this one.
    pub(super) is_fresh_start: bool,
    /// Whether a loop's counter did. The thread then waits for its check.
    pub is_by_count: bool,
    /// Whether an earlier check has proved a hang that the thread is still in.
    pub is_hung: bool,
}

impl Due {
    /// For a loop at this depth, whose counter has tripped.
    pub(super) fn by_count(steady_depth: u32) -> Due {
        Due { is_by_count: true, ..Due::at_once(steady_depth, Duration::ZERO) }
    }

    /// For a thread whose stack was not sampled.
    pub(super) fn at_once(steady_depth: u32, spun: Duration) -> Due {
        Due { steady_depth, spun, earlier_checks: 0, is_fresh_start: true, is_by_count: false, is_hung: false }
    }
}

impl Spin {
    pub(super) fn new(after: Duration) -> Spin {
        Spin { after, frames: Vec::new(), patience: after, last_check: None }
    }

    pub(super) fn depth(&self) -> usize {
        self.frames.len()
    }

    /// For how long the thread has been seen at work.
    pub(super) fn age(&self) -> Duration {
        self.frames.first().map_or(Duration::ZERO, |oldest| oldest.age)
    }

    /// The last sample, newest first.
    pub(super) fn stack(&self) -> Vec<Frame> {
        self.frames.iter().rev().map(|seen| seen.frame).collect()
    }

    /// `stack` is newest first.
    pub(super) fn note_sample(&mut self, stack: &[Frame], elapsed: Duration) {
        let place = |frame: &Frame| (frame.method, frame.pc);
        let kept = steady_frames(self.frames.iter().map(|seen| place(&seen.frame)), stack.iter().rev().map(place));
        self.frames.truncate(kept);
        for (seen, &frame) in self.frames.iter_mut().zip(stack.iter().rev()) {
            (seen.frame, seen.age) = (frame, seen.age + elapsed);
        }
        let since = Instant::now();
        let first_seen = |&frame| SeenFrame { frame, since, age: Duration::ZERO, is_covered: false };
        self.frames.extend(stack.iter().rev().skip(kept).map(first_seen));
    }

    /// Whether a check is due now, or will be within `early`. None is, while the thread is owed rest.
    pub(super) fn due(&self, now: Instant, early: Duration, rest_until: Option<Instant>) -> Option<Due> {
        let has_lasted = |seen: &SeenFrame, time| seen.age + early >= time && !seen.age.is_zero();
        let is_rested = rest_until.is_none_or(|time| now + early >= time);
        let Some(last_check) = &self.last_check else {
            // A loop that began a little after the thread got busy is worth waiting for.
            let index = self.deepest(|seen| seen.age >= self.after / 2)?;
            let is_ripe = has_lasted(&self.frames[index], self.after) || has_lasted(&self.frames[0], 2 * self.after);
            return (is_ripe && is_rested).then(|| self.due_at(index, 0));
        };
        let patience =
            |seen: &SeenFrame| if last_check.methods.contains(&seen.frame.method) { self.patience } else { self.after };
        let index = self.deepest(|seen| seen.is_covered || has_lasted(seen, patience(seen)))?;
        if !self.frames[index].is_covered && is_rested {
            // After one false start, the next is likely to be the same loop again, and must not get less effort.
            let earlier_checks = if patience(&self.frames[index]) > self.after { last_check.count } else { 0 };
            return Some(Due { is_fresh_start: true, ..self.due_at(index, earlier_checks) });
        }
        (now + early >= last_check.next).then(|| self.due_at(index, last_check.count))
    }

    /// For a thread that cannot wait. It takes two samples to see a frame stay put.
    pub(super) fn due_at_once(&self) -> Option<Due> {
        let least_age = self.frames.first().filter(|oldest| !oldest.age.is_zero())?.age.min(self.after) / 4;
        let index = self.deepest(|seen| seen.age >= least_age && !seen.age.is_zero())?;
        let last_check = self.last_check.as_ref().filter(|_| self.frames[index].is_covered);
        Some(self.due_at(index, last_check.map_or(0, |last_check| last_check.count)))
    }

    /// For a thread that is checked on request. Its steady frames were there in at least half of the samples.
    pub(super) fn due_as_it_stands(&self) -> Option<Due> {
        let least_age = self.frames.first()?.age / 2;
        Some(self.due_at(self.deepest(|seen| seen.age >= least_age)?, 0))
    }

    pub(super) fn note_check(
        &mut self,
        due: &Due,
        loop_key: &str,
        now: Instant,
        rest_until: Option<Instant>,
        wanted_at: Option<Instant>,
    ) {
        let same_loop = self.last_check.as_ref().filter(|last_check| last_check.loop_key == loop_key);
        let count = same_loop.map_or(due.earlier_checks, |last_check| last_check.count) + 1;
        if due.is_fresh_start {
            let longest = self.after * (1 << MOST_DOUBLINGS);
            self.patience = if same_loop.is_some() { longest.min(self.patience * 2) } else { self.after };
        }
        self.frames.iter_mut().take(due.steady_depth as usize).for_each(|seen| seen.is_covered = true);
        let next = (now + self.after * (1 << count.min(MOST_DOUBLINGS))).max(rest_until.unwrap_or(now));
        let (loop_key, methods) = (loop_key.to_owned(), self.frames.iter().map(|seen| seen.frame.method).collect());
        self.last_check = Some(LastCheck { count, loop_key, methods, next: next.min(wanted_at.unwrap_or(next)) });
    }

    /// Whether the frame at this depth was steady at an earlier check, and so is the same invocation.
    pub(super) fn has_covered(&self, depth: u32) -> bool {
        self.frames.get(depth.saturating_sub(1) as usize).is_some_and(|seen| seen.is_covered)
    }

    fn deepest(&self, is_steady: impl Fn(&SeenFrame) -> bool) -> Option<usize> {
        self.frames.iter().rposition(is_steady)
    }

    fn due_at(&self, index: usize, earlier_checks: u32) -> Due {
        Due {
            steady_depth: index as u32 + 1,
            spun: self.frames[index].since.elapsed(),
            earlier_checks,
            is_fresh_start: earlier_checks == 0,
            is_by_count: false,
            is_hung: false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TICK: Duration = Duration::from_millis(100);

    /// Samples for this many ticks with `after=1s`. A stack is given as methods, oldest first, and its deepest one
    /// names the loop. Gives the tick, the steady depth and the earlier checks of each check.
    fn checks(ticks: u32, stack_at: impl Fn(u32) -> Vec<usize>) -> Vec<(u32, u32, u32)> {
        let (mut spin, start) = (Spin::new(TICK * 10), Instant::now());
        let mut checks = Vec::new();
        for tick in 0..ticks {
            let methods = stack_at(tick);
            let stack: Vec<_> =
                methods.iter().rev().map(|&id| Frame { method: Method::imaginary(id), pc: 0 }).collect();
            spin.note_sample(&stack, TICK);
            let now = start + TICK * tick;
            if let Some(due) = spin.due(now, Duration::ZERO, None) {
                spin.note_check(&due, &methods[due.steady_depth as usize - 1].to_string(), now, None, None);
                checks.push((tick, due.steady_depth, due.earlier_checks));
            }
        }
        checks
    }

    #[test]
    fn a_steady_loop_is_checked_at_growing_intervals() {
        let with_changing_callee = |tick| vec![1, 2, 3 + tick as usize % 2];
        assert_eq!(checks(200, with_changing_callee), [(10, 2, 0), (30, 2, 1), (70, 2, 2), (150, 2, 3)]);
    }

    #[test]
    fn the_first_check_waits_for_a_loop_that_began_a_little_late() {
        assert_eq!(checks(20, |tick| if tick < 3 { vec![1] } else { vec![1, 2] }), [(13, 2, 0)]);
    }

    #[test]
    fn a_new_loop_starts_the_count_afresh() {
        let checks = checks(115, |tick| vec![1, if tick < 80 { 2 } else { 3 }]);
        assert_eq!(checks, [(10, 2, 0), (30, 2, 1), (70, 2, 2), (90, 2, 0), (110, 2, 1)]);
    }

    #[test]
    fn a_new_loop_that_cannot_wait_gets_only_the_effort_of_a_first_check() {
        let mut spin = Spin::new(TICK * 10);
        let mut earlier_checks = |method| {
            let stack = [method, 1].map(|id| Frame { method: Method::imaginary(id), pc: 0 });
            (0..9).for_each(|_| spin.note_sample(&stack, TICK));
            let due = spin.due_at_once().unwrap();
            spin.note_check(&due, &method.to_string(), Instant::now(), None, None);
            due.earlier_checks
        };
        assert_eq!([2, 2, 3].map(&mut earlier_checks), [0, 1, 0]);
    }

    #[test]
    fn a_call_that_keeps_coming_back_is_not_checked_each_time() {
        let checks = checks(2000, |tick| if tick % 15 == 14 { vec![1] } else { vec![1, 2] });
        assert!(checks.len() < 20, "{checks:?}");
        assert!(checks[2..].iter().all(|&(.., earlier_checks)| earlier_checks > 0), "{checks:?}");
    }
}
