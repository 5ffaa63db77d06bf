//! Passes over the heap that end by a deadline. Each stops every thread.

use std::time::{Duration, Instant};

use rustc_hash::FxHashSet;

use super::Answerer;
use crate::jvm::os::crowding;
use crate::jvm::{Edge, Global, Link, Local, Result, Visit};

/// Before JDK 19 even an aborted walk ends with a pass over the whole heap, to clear its marks.
const FIRST_JDK_WITHOUT_CLEARING: u32 = 19;
const CLEARED_BYTES_PER_SECOND: f64 = 4e9;
/// A search for instances cannot be cut short. It is as fast as clearing only if it is for one class.
const SEARCHED_BYTES_PER_SECOND: f64 = 1e9;
/// A walk cannot be cut short among the stacks, and takes 5 KB for each frame besides.
const TIME_PER_FRAME: Duration = Duration::from_micros(16);
/// Even a tiny `pause` leaves this much, since a suspended thread cannot be read without a pass over the stacks.
pub(super) const LEAST_TIME_FOR_FRAMES: Duration = Duration::from_millis(20);
/// A walk cannot be cut short among the null elements of an array either. Shorter arrays than this lie between two looks at the clock.
const TIME_PER_ELEMENT: Duration = Duration::from_nanos(5);
const LONG_ARRAY: u32 = 1 << 14;
const PRIMITIVE_ARRAYS: [&str; 8] = ["[Z", "[B", "[C", "[S", "[I", "[J", "[F", "[D"];

impl<'t> Answerer<'t> {
    /// What the stops of this check so far have left of `pause`.
    pub(super) fn pause_left(&self) -> Duration {
        let [stopped, _] = self.inspector.stops();
        // On a crowded machine most of a safepoint goes to threads that wait for a processor anyway.
        self.pause.saturating_sub(Duration::from_micros(stopped) / crowding())
    }

    /// How long a walk takes for the frames of all threads, unless that is longer than `pause`.
    pub(super) fn time_for_frames(&mut self) -> Result<Option<Duration>> {
        if let Some(known) = self.frame_time {
            return Ok(known);
        }
        let time = self.env.platform_threads()?.iter().try_fold(Duration::ZERO, |time, thread| {
            Some(time + TIME_PER_FRAME * self.env.frame_count(thread).unwrap_or(0))
                .filter(|&it| it <= self.pause.max(LEAST_TIME_FOR_FRAMES))
        });
        Ok(*self.frame_time.insert(time))
    }

    /// Says whether the walk came to its end. One that could not be over by the deadline is not begun.
    pub(super) fn walk_heap(
        &mut self,
        deadline: Instant,
        mut visitor: impl FnMut(&Edge) -> Visit + Send,
    ) -> Result<bool> {
        let mut leaves = Vec::new();
        for signature in PRIMITIVE_ARRAYS {
            leaves.extend(self.find_loaded(None, signature)?.map(|class| self.registry.mark(&class)).transpose()?);
        }
        let Some(deadline) = self.walk_deadline(deadline)? else { return Ok(false) };
        // The JVM may come to an array's elements at any later time.
        let (mut owed, mut lengths) = (Duration::ZERO, FxHashSet::default());
        self.inspector.walk_heap(deadline, |edge| {
            let visit = visitor(edge);
            if visit == Visit::Follow && edge.length >= LONG_ARRAY && !leaves.contains(&edge.target_class) {
                // Many edges may lead to one array, but only one leads to each row of a table.
                if lengths.insert(edge.length) || edge.link == Link::FieldOrElement {
                    owed += TIME_PER_ELEMENT * edge.length;
                }
                if Instant::now() + owed > deadline {
                    return Visit::Stop;
                }
            }
            visit
        })
    }

    pub(super) fn walk_deadline(&mut self, deadline: Instant) -> Result<Option<Instant>> {
        let clears = self.env.java_version() < FIRST_JDK_WITHOUT_CLEARING;
        let frames = self.time_for_frames()?;
        let latest = self.latest_start(if clears { CLEARED_BYTES_PER_SECOND } else { f64::INFINITY }, deadline)?;
        Ok(latest.filter(|&latest| frames.is_some_and(|frames| Instant::now() + frames < latest)))
    }

    /// Every instance of exactly these classes. `None` if there are too many, or the search would take too long.
    pub(super) fn instances(
        &mut self,
        classes: &[&Global],
        most: usize,
        deadline: Instant,
    ) -> Result<Option<Vec<Local<'t>>>> {
        let rate = match classes {
            [] => return Ok(Some(Vec::new())),
            [_] => CLEARED_BYTES_PER_SECOND,
            _ => SEARCHED_BYTES_PER_SECOND,
        };
        // HotSpot first goes through all frames, for the objects that its compiler took apart.
        let Some(deadline) = self.time_for_frames()?.and_then(|time| deadline.checked_sub(time)) else {
            return Ok(None);
        };
        self.latest_start(rate, deadline)?.map_or(Ok(None), |_| self.inspector.instances(self.env, classes, most))
    }

    /// When a pass over the whole heap must begin in order to end by the deadline, unless that time is past.
    fn latest_start(&self, bytes_per_second: f64, deadline: Instant) -> Result<Option<Instant>> {
        let pass = Duration::from_secs_f64(self.jdk.memory.used(self.env)? / bytes_per_second);
        Ok(deadline.checked_sub(pass).filter(|&start| Instant::now() < start))
    }
}
