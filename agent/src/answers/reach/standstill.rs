//! Keeps the other threads where they are, from a look at their stacks until the end of a heap walk.
//!
//! JVMTI cannot do both at one safepoint, so the threads are suspended. One that cannot be, as beside a debugger,
//! must show by its clock that it did not run.

use std::thread;
use std::time::{Duration, Instant};

use rustc_hash::{FxHashMap, FxHashSet};

use super::VIRTUAL_THREAD;
use super::stacks::{Lent, Stacks};
use crate::answers::Answerer;
use crate::hold::Hold;
use crate::jvm::{Env, Failure, Global, Inspector, Object, Result, Tag};

/// A thread that is in the middle of a call is let go for a moment, and looked at again.
const MOMENT: Duration = Duration::from_micros(100);
const TRIES: usize = 60;
const PREVIEWED_FRAMES: usize = 256;

/// The threads go free when this is dropped.
pub(super) struct Standstill<'t> {
    env: Env<'t>,
    inspector: &'t Inspector,
    threads: FxHashMap<Tag, Stopped>,
}

struct Stopped {
    thread: Global,
    is_suspended: bool,
    /// Of one that is not suspended, from before its stack was read.
    clock: Option<Duration>,
    /// Once its stack is accounted for.
    lent: Option<Vec<Lent>>,
}

impl<'t> Standstill<'t> {
    pub fn new(env: Env<'t>, inspector: &'t Inspector) -> Standstill<'t> {
        Standstill { env, inspector, threads: FxHashMap::default() }
    }

    fn stop(&mut self, threads: Vec<(Tag, Global)>) {
        let suspended = self.inspector.suspend_each(&threads.iter().map(|(_, thread)| &**thread).collect::<Vec<_>>());
        for ((tag, thread), is_suspended) in threads.into_iter().zip(suspended) {
            let clock = (!is_suspended).then(|| self.env.cpu_time(&thread).ok()).flatten();
            self.threads.insert(tag, Stopped { thread, is_suspended, clock, lent: None });
        }
    }

    fn release(&self, stopped: &Stopped) {
        if stopped.is_suspended {
            // This fails only for a thread that has ended.
            let _ = self.inspector.resume(&stopped.thread);
        }
    }

    /// On a busy machine a moment is not enough for them to get a processor.
    fn let_move_on(&mut self, tags: &[Tag]) {
        let moving: Vec<Stopped> = tags.iter().filter_map(|tag| self.threads.remove(tag)).collect();
        let clocks: Vec<_> = moving.iter().map(|it| self.env.cpu_time(&it.thread).ok()).collect();
        moving.iter().for_each(|stopped| self.release(stopped));
        let let_go = Instant::now();
        thread::sleep(MOMENT);
        moving.iter().zip(clocks).for_each(|(it, clock)| self.env.await_turn_of(&it.thread, clock, let_go));
    }

    /// One that had ended before it was stopped has no clock.
    pub fn ensure_unmoved(&self) -> Result<()> {
        let has_run = |it: &Stopped| !it.is_suspended && self.env.cpu_time(&it.thread).ok() != it.clock;
        if self.threads.values().any(has_run) {
            return Err(
                "a thread ran while the heap was walked, since only a debugger or its like may suspend it".into()
            );
        }
        Ok(())
    }
}

impl Drop for Standstill<'_> {
    fn drop(&mut self) {
        self.threads.values().for_each(|stopped| self.release(stopped));
    }
}

impl<'t> Answerer<'t> {
    /// Looks at the stacks of the threads as they run, so that their methods need not be read while they are suspended.
    pub(super) fn preview(&mut self, stacks: &mut Stacks<'t>, hold: &dyn Hold) -> Result<Vec<Lent>> {
        let env = self.env;
        let carrier = self.jdk.carrier(env, self.thread)?;
        let mut lent = Vec::new();
        for (thread, frames) in self.inspector.timed(|| env.snapshot_threads(PREVIEWED_FRAMES))? {
            if self.is_ours(&thread, &carrier, hold) || stacks.leaves_out(self.registry.mark(&thread)?) {
                continue;
            } else if env.mounted_thread(&thread).is_some() {
                return Err(VIRTUAL_THREAD.into());
            }
            lent.extend(stacks.account_for(&thread, self.registry.mark(&thread)?, &frames).unwrap_or_default());
        }
        Ok(lent)
    }

    /// Gives the tags of the threads whose stacks are accounted for, and what they have lent to native code.
    pub(super) fn bring_to_standstill(
        &mut self,
        standstill: &mut Standstill<'t>,
        stacks: &mut Stacks<'t>,
        hold: &dyn Hold,
        deadline: Instant,
    ) -> Result<(FxHashSet<Tag>, Vec<Lent>)> {
        let env = self.env;
        let patience = Instant::now() + deadline.saturating_duration_since(Instant::now()) / 2;
        let mut obstacle = Failure::from("other threads were being started all the time");
        let carrier = self.jdk.carrier(env, self.thread)?;
        for attempt in 0..TRIES {
            // A thread may have started another before it was suspended.
            let (mut moving, mut tags) = (Vec::new(), FxHashSet::default());
            for thread in env.platform_threads()? {
                let tag = self.registry.mark(&thread)?;
                tags.insert(tag);
                if !standstill.threads.contains_key(&tag)
                    && !self.is_ours(&thread, &carrier, hold)
                    && !stacks.leaves_out(tag)
                {
                    moving.push((tag, env.global(&thread)?));
                }
            }
            if moving.is_empty() {
                let lent =
                    standstill.threads.values_mut().filter_map(|stopped| stopped.lent.take()).flatten().collect();
                return Ok((tags, lent));
            }
            if attempt > 1 && Instant::now() > patience {
                break;
            }
            standstill.stop(moving);
            let mut unsettled = Vec::new();
            for (&tag, stopped) in standstill.threads.iter_mut().filter(|(_, stopped)| stopped.lent.is_none()) {
                if Instant::now() > deadline {
                    return Err("`pause` was too short to find out what they can reach".into());
                }
                match account_for(env, stacks, &stopped.thread, tag) {
                    Ok(lent) => stopped.lent = Some(lent),
                    Err(reason) => {
                        obstacle = reason;
                        unsettled.push(tag);
                    }
                }
            }
            if !unsettled.is_empty() {
                standstill.let_move_on(&unsettled);
            }
        }
        Err(obstacle)
    }
}

fn account_for(env: Env, stacks: &mut Stacks, thread: &Object, tag: Tag) -> Result<Vec<Lent>> {
    // Suspending a carrier does not stop the thread that it carries.
    if env.mounted_thread(thread).is_some() {
        return Err(VIRTUAL_THREAD.into());
    }
    match env.whole_stack(thread, 0) {
        Ok(frames) => stacks.account_for(thread, tag, &frames),
        Err(_) if !env.thread_state(thread).is_alive() => Ok(Vec::new()),
        Err(failure) => Err(failure),
    }
}
