//! Tells when the heap is filling so fast that a check cannot wait. It looks only right after collections, when
//! garbage does not count.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use crate::jdk::memory::Memory;
use crate::jvm::{Env, Result};

/// Growth is measured over this long.
const WINDOW: Duration = Duration::from_secs(3);
/// Less growth than this, or than [`LEAST_GROWTH_SHARE`] of the heap, is the ordinary business of a program.
const LEAST_GROWTH: f64 = (128 << 20) as f64;
const LEAST_GROWTH_SHARE: f64 = 1.0 / 16.0;
/// However large the heap is, a `StringBuilder` ends here.
const LONGEST_ARRAY: f64 = i32::MAX as f64;
/// A list that grows by copying needs this many times its size.
const COPYING_FACTOR: f64 = 3.0;
/// Not every pause frees the young garbage, so a level counts only once it has lasted, and longer where it goes up and down.
const TIMES_TO_LAST: [Duration; 2] = [Duration::from_millis(40), Duration::from_millis(300)];
/// In bytes a second.
const FASTEST_ALLOCATION: f64 = 2e10;

pub(super) struct HeapGauge {
    memory: Memory,
    trend: Trend,
    last_collection: Instant,
}

struct Trend {
    limit: f64,
    /// The bytes in use after each recent collection, oldest first.
    survivors: VecDeque<(Instant, f64)>,
    /// When the level last fell by as much as would count as growth.
    last_fall: Option<Instant>,
}

impl HeapGauge {
    pub(super) fn new(env: Env) -> Result<HeapGauge> {
        let memory = Memory::look_up(env)?;
        let trend = Trend { limit: memory.limit, survivors: VecDeque::from([(Instant::now(), 0.0)]), last_fall: None };
        Ok(HeapGauge { memory, trend, last_collection: Instant::now() })
    }

    pub(super) fn note_collection(&mut self, env: Env, ended: Instant) {
        if let Ok(used) = self.memory.used(env) {
            let interval = ended.saturating_duration_since(std::mem::replace(&mut self.last_collection, ended));
            let garbage = most_new_garbage(self.memory.limit, interval, ended.elapsed());
            self.trend.note(Instant::now(), (used - garbage).max(0.0));
        }
    }

    /// Whether memory would run out before a check that waits for `after`.
    pub(super) fn is_filling(&self, after: Duration) -> bool {
        self.trend.is_filling(Instant::now(), after)
    }

    /// The growth so far has had its check.
    pub(super) fn start_afresh(&mut self) {
        let survivors = &mut self.trend.survivors;
        survivors.drain(..survivors.len().saturating_sub(1));
    }
}

/// The heap can be read only some time after a collection, and the program allocates meanwhile. It may fill the heap once
/// in each interval between two collections, or more often if a first one has set the pace too low.
fn most_new_garbage(limit: f64, interval: Duration, delay: Duration) -> f64 {
    const MARGIN: f64 = 8.0;
    FASTEST_ALLOCATION.min(MARGIN * limit / interval.as_secs_f64()) * delay.as_secs_f64()
}

impl Trend {
    fn note(&mut self, now: Instant, used: f64) {
        if self.survivors.back().is_some_and(|&(_, level)| level - used >= self.least_growth() / 2.0) {
            self.last_fall = Some(now);
        }
        // The last collection before the window stays, as the level from which the heap grew.
        while self.survivors.get(1).is_some_and(|&(time, _)| now - time > WINDOW) {
            self.survivors.pop_front();
        }
        // Only a level that the heap has stayed above is one that it grew from.
        while self.survivors.back().is_some_and(|&(_, level)| level >= used) {
            self.survivors.pop_back();
        }
        self.survivors.push_back((now, used));
    }

    fn least_growth(&self) -> f64 {
        LEAST_GROWTH.min(self.limit * LEAST_GROWTH_SHARE)
    }

    fn is_filling(&self, now: Instant, after: Duration) -> bool {
        let is_uneven = self.last_fall.is_some_and(|time| now - time < WINDOW);
        let latest = self.survivors.iter().rfind(|&&(time, _)| now - time >= TIMES_TO_LAST[usize::from(is_uneven)]);
        let (Some(&(start, low)), Some(&(end, used))) = (self.survivors.front(), latest) else { return false };
        let growth = used - low;
        let rate = growth / (end - start).min(WINDOW).as_secs_f64();
        let room = (self.limit - used).min(LONGEST_ARRAY);
        now - end < WINDOW
            && growth >= self.least_growth()
            && (growth + rate * after.min(WINDOW).as_secs_f64()) * COPYING_FACTOR >= room
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The levels are in MiB, a tenth of a second apart.
    fn is_filling_after(waited: Duration, limit: u32, levels: &[u32]) -> bool {
        let bytes = |mebibytes| f64::from(mebibytes) * f64::from(1 << 20);
        let mut trend = Trend { limit: bytes(limit), survivors: VecDeque::new(), last_fall: None };
        let mut now = Instant::now();
        for &level in levels {
            now += Duration::from_millis(100);
            trend.note(now, bytes(level));
        }
        trend.is_filling(now + waited, Duration::from_secs(2))
    }

    fn is_filling(limit: u32, levels: &[u32]) -> bool {
        is_filling_after(TIMES_TO_LAST[0], limit, levels)
    }

    #[test]
    fn only_fast_and_lasting_growth_fills_the_heap() {
        assert!(is_filling(1024, &[2, 40, 90]));
        assert!(is_filling(32_768, &[2, 70, 200]));
        assert!(!is_filling(1024, &[2, 10, 20]));
        assert!(!is_filling_after(Duration::ZERO, 1024, &[2, 300]));
        assert!(!is_filling(1024, &[600, 600, 601]));
        assert!(!is_filling(1024, &[2, 300, 4]));
        assert!(!is_filling(1024, &[2, 300, 4, 300]));
        assert!(is_filling(1024, &[2, 300, 4, 300, 310, 320, 330]));
        assert!(!is_filling(8192, &(0..100).map(|step| step * 5).collect::<Vec<_>>()));
    }
}
