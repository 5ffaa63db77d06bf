//! For how long a check has kept its thread from running freely, and may.

use std::time::{Duration, Instant};

/// The longest that a brief check holds or steps its thread at a time. Letting it go takes a little more.
const MOMENT: Duration = Duration::from_millis(16);
/// A brief check may take this much in all: the first check of a loop, and any later one.
const BRIEF_LIMITS: [Duration; 2] = [Duration::from_millis(60), Duration::from_millis(240)];
/// A suspended thread must be sampled many times.
const SAMPLING_FACTOR: u32 = 4;
/// The most that a step and a peek take.
const TIME_PER_STEP: Duration = Duration::from_nanos(400);
const TIME_PER_PEEK: Duration = Duration::from_micros(700);

pub struct Budget {
    /// Before the present hold.
    used: Duration,
    /// Set while the thread is held or stepped.
    since: Option<Instant>,
    limit: Duration,
    /// Not even glances go beyond this.
    most: Duration,
    /// Set if the check is brief.
    moment: Option<Duration>,
}

/// The steps between two holds. A thread loses no time in them while it waits or runs native code.
pub struct Leg {
    began: Instant,
    recording: Duration,
}

impl Budget {
    pub fn long(limit: Duration) -> Budget {
        Budget { used: Duration::ZERO, since: None, limit, most: limit, moment: None }
    }

    /// Where `crowding` threads want each processor, this one would have had only its share of the time anyway.
    pub fn brief(most: Duration, earlier_checks: u32, is_sampled: bool, crowding: u32) -> Budget {
        let limit =
            BRIEF_LIMITS[usize::from(earlier_checks > 0)] * crowding * if is_sampled { SAMPLING_FACTOR } else { 1 };
        Budget { moment: Some(MOMENT * crowding), limit: limit.min(most), ..Budget::long(most) }
    }

    pub fn is_brief(&self) -> bool {
        self.moment.is_some()
    }

    pub fn limit(&self) -> Duration {
        self.limit
    }

    pub fn used(&self) -> Duration {
        self.used + self.since.map_or(Duration::ZERO, |since| since.elapsed())
    }

    pub fn is_spent(&self) -> bool {
        self.used() > self.limit
    }

    /// The analyzer takes only a few, and the thread's next rest makes up for them.
    pub fn allow_glance(&mut self) {
        self.limit = self.limit.max(self.used() + MOMENT).min(self.most);
    }

    pub fn start(&mut self) {
        self.since.get_or_insert_with(Instant::now);
    }

    pub fn stop(&mut self) {
        (self.used, self.since) = (self.used(), None);
    }

    /// The thread ran freely for this much of the present hold.
    fn give_back(&mut self, time: Duration) {
        self.since = self.since.map(|since| Instant::now().min(since + time));
    }

    /// When the thread must be released.
    pub fn end_of_moment(&self) -> Option<Instant> {
        Some(self.since? + self.moment?)
    }

    /// Whether a leg must end, so that the hold after it has some of the moment left.
    pub fn is_leg_over(&self, leg: &Leg) -> bool {
        let before = self.since.map_or(Duration::ZERO, |since| leg.began.saturating_duration_since(since));
        self.moment.is_some_and(|moment| before + leg.cost() >= moment * 3 / 4)
    }

    pub fn end_leg(&mut self, leg: &Leg) {
        if self.is_brief() {
            self.give_back(leg.began.elapsed().saturating_sub(leg.cost()));
        }
    }
}

impl Leg {
    pub fn begin() -> Leg {
        Leg { began: Instant::now(), recording: Duration::ZERO }
    }

    pub fn note_steps(&mut self, steps: usize) {
        self.recording += TIME_PER_STEP * steps as u32;
    }

    pub fn note_peek(&mut self) {
        self.recording += TIME_PER_PEEK;
    }

    fn cost(&self) -> Duration {
        self.recording.min(self.began.elapsed())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOLD: Duration = Duration::from_secs(10);

    #[test]
    fn a_brief_check_gets_more_later_but_never_more_than_hold() {
        let limits =
            [0, 1, 2, 9].map(|earlier_checks| Budget::brief(HOLD, earlier_checks, false, 1).limit().as_millis());
        assert_eq!(limits, [60, 240, 240, 240]);
        assert_eq!(Budget::brief(Duration::from_millis(5), 0, true, 3).limit(), Duration::from_millis(5));
    }

    #[test]
    fn a_leg_costs_its_steps_and_not_its_waiting() {
        let (mut budget, began) = (Budget::brief(HOLD, 0, false, 1), Instant::now() - Duration::from_secs(1));
        budget.since = Some(began);
        let mut leg = Leg { began, recording: Duration::ZERO };
        leg.note_steps(1_000);
        assert!(!budget.is_leg_over(&leg));
        leg.note_steps(40_000);
        assert!(budget.is_leg_over(&leg));
    }
}
