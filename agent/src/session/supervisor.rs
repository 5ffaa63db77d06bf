//! Keeps an analyzer at hand. One that has failed is started again later, and only the first failure is told.

use std::rc::Rc;
use std::time::{Duration, Instant};

use hangproof_trace::options::Options;
use hangproof_trace::text::escaped;

use super::analyzer::Analyzer;
use super::keeper::Keeper;
use crate::jvm::{Failure, Result};
use crate::{life, output};

/// An analyzer that has had nothing to do for this long gives its memory back.
const IDLE_LIMIT: Duration = Duration::from_secs(60);
const FIRST_WAIT: Duration = Duration::from_secs(1);
const LONGEST_WAIT: Duration = Duration::from_secs(600);

pub struct Supervisor {
    analyzer: Option<Analyzer>,
    /// It outlasts its analyzers, since an `init` that reaps nothing would leave a zombie of each keeper.
    keeper: Option<Rc<Keeper>>,
    last_needed: Instant,
    back_off: BackOff,
    has_warned: bool,
}

struct BackOff {
    until: Instant,
    next_wait: Duration,
}

impl Supervisor {
    pub fn new() -> Supervisor {
        let now = Instant::now();
        let back_off = BackOff { until: now, next_wait: FIRST_WAIT };
        Supervisor { analyzer: None, keeper: None, last_needed: now, back_off, has_warned: false }
    }

    /// `None` if the work failed, or if it is too soon after a failure to try.
    pub fn with_analyzer<T>(&mut self, options: &Options, work: impl FnOnce(&mut Analyzer) -> Result<T>) -> Option<T> {
        // No thread is to be held for an analyzer that is already dead.
        self.notice_death();
        if Instant::now() < self.back_off.until {
            return None;
        }
        let outcome = match &mut self.analyzer {
            Some(analyzer) => work(analyzer),
            None => self.start(options).and_then(work),
        };
        self.last_needed = Instant::now();
        outcome.inspect_err(|failure| self.note_failure(failure)).ok()
    }

    /// The analyzer has seen a round of checks through.
    pub fn note_success(&mut self) {
        self.back_off.ease();
    }

    /// For a tick in which no check is near.
    pub fn idle(&mut self) {
        // The program may wait for its children, so one of them does not stay for the next check.
        let is_child = self.keeper.take_if(|keeper| keeper.is_child()).is_some();
        if self.analyzer.take_if(|_| is_child || self.last_needed.elapsed() > IDLE_LIMIT).is_some() {
            log::debug!("ended the idle analyzer");
        }
        self.notice_death();
    }

    fn start(&mut self, options: &Options) -> Result<&mut Analyzer> {
        log::debug!("starting the analyzer");
        let keeper = match self.keeper.take().filter(|keeper| !keeper.is_gone()) {
            Some(keeper) => keeper,
            None => Rc::new(Keeper::start(options)?),
        };
        let analyzer = Analyzer::start(self.keeper.insert(keeper).clone())?;
        Ok(self.analyzer.insert(analyzer))
    }

    fn notice_death(&mut self) {
        if let Some(Err(failure)) = self.analyzer.as_mut().map(Analyzer::ensure_alive) {
            self.note_failure(&failure);
        }
    }

    fn note_failure(&mut self, failure: &Failure) {
        self.analyzer = None;
        log::warn!("{}; the analyzer is not started again for {:?}", escaped(&failure.0), self.back_off.next_wait);
        self.back_off.begin(Instant::now());
        if !life::is_dying() && !std::mem::replace(&mut self.has_warned, true) {
            output::warn(format_args!("{failure}; the program runs on, and hangproof will try again quietly"));
        }
    }
}

impl BackOff {
    fn begin(&mut self, now: Instant) {
        self.until = now + self.next_wait;
        self.next_wait = (self.next_wait * 2).min(LONGEST_WAIT);
    }

    fn ease(&mut self) {
        self.next_wait = (self.next_wait / 2).max(FIRST_WAIT);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_wait_doubles_with_each_failure_and_halves_with_each_success() {
        let now = Instant::now();
        let mut back_off = BackOff { until: now, next_wait: FIRST_WAIT };
        let fail = |back_off: &mut BackOff| {
            back_off.begin(now);
            (back_off.until - now).as_secs()
        };
        let waits: Vec<_> = (0..12).map(|_| fail(&mut back_off)).collect();
        assert_eq!(waits, [1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 600, 600]);
        back_off.ease();
        assert_eq!(fail(&mut back_off), 300);
        (0..20).for_each(|_| back_off.ease());
        assert_eq!(fail(&mut back_off), 1);
    }
}
