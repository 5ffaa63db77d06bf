//! Passes over the heap that end by a deadline. Each stops every thread.

use std::time::{Duration, Instant};

use super::Answerer;
use crate::jvm::{Edge, Global, Local, Result, Visit};

/// Before JDK 19 even an aborted walk ends with a pass over the whole heap, to clear its marks.
const FIRST_JDK_WITHOUT_CLEARING: u32 = 19;
const CLEARED_BYTES_PER_SECOND: f64 = 4e9;
/// A search for instances cannot be cut short. It is as fast as clearing only if it is for one class.
const SEARCHED_BYTES_PER_SECOND: f64 = 1e9;

impl<'t> Answerer<'t> {
    /// Says whether the walk came to its end. One that could not be over by the deadline is not begun.
    pub(super) fn walk_heap(&self, deadline: Instant, visitor: impl FnMut(&Edge) -> Visit + Send) -> Result<bool> {
        self.walk_deadline(deadline)?.map_or(Ok(false), |deadline| self.inspector.walk_heap(deadline, visitor))
    }

    pub(super) fn walk_deadline(&self, deadline: Instant) -> Result<Option<Instant>> {
        let clears = self.env.java_version() < FIRST_JDK_WITHOUT_CLEARING;
        self.latest_start(if clears { CLEARED_BYTES_PER_SECOND } else { f64::INFINITY }, deadline)
    }

    /// Every instance of exactly these classes. `None` if there are too many, or the search would take too long.
    pub(super) fn instances(
        &self,
        classes: &[&Global],
        most: usize,
        deadline: Instant,
    ) -> Result<Option<Vec<Local<'t>>>> {
        let rate = match classes {
            [] => return Ok(Some(Vec::new())),
            [_] => CLEARED_BYTES_PER_SECOND,
            _ => SEARCHED_BYTES_PER_SECOND,
        };
        self.latest_start(rate, deadline)?.map_or(Ok(None), |_| self.inspector.instances(self.env, classes, most))
    }

    /// When a pass over the whole heap must begin in order to end by the deadline, unless that time is past.
    fn latest_start(&self, bytes_per_second: f64, deadline: Instant) -> Result<Option<Instant>> {
        let pass = Duration::from_secs_f64(self.jdk.memory.used(self.env)? / bytes_per_second);
        Ok(deadline.checked_sub(pass).filter(|&start| Instant::now() < start))
    }
}
