//! Many threads that spin in one method. While they fill the processors, each safepoint and each message of a check
//! waits its turn among them, and one check takes seconds. So once one of them has a certificate that it never ends,
//! the others are suspended but for their own checks.

use std::cell::RefCell;
use std::sync::Arc;
use std::time::{Duration, Instant};

use hangproof_bytecode::access;
use hangproof_trace::Verdict;

use crate::jvm::{Env, Inspector, Object, os};
use crate::watch::Suspect;

/// Fewer threads than this slow no check much.
const LEAST_SIZE: usize = 4;

pub struct Crowd<'r> {
    env: Env<'r>,
    suspects: &'r [Suspect],
    /// For how long they may be suspended. It takes a new certificate to suspend them again.
    limit: Duration,
    hush: RefCell<Option<Hush<'r>>>,
    stuck: RefCell<Vec<&'r Suspect>>,
}

/// The threads go free when this is dropped.
struct Hush<'r> {
    inspector: Arc<Inspector>,
    like: &'r Suspect,
    suspended: Vec<&'r Object>,
    until: Instant,
}

impl<'r> Crowd<'r> {
    pub fn new(env: Env<'r>, suspects: &'r [Suspect], limit: Duration) -> Crowd<'r> {
        Crowd { env, suspects, limit, hush: RefCell::default(), stuck: RefCell::default() }
    }

    /// Suspends the threads that run as this one, if they crowd the machine.
    pub fn hush_around(&self, id: u64) {
        let (mut hush, Some(like)) = (self.hush.borrow_mut(), self.suspects.iter().find(|it| it.id == id)) else {
            return;
        };
        let others =
            self.suspects.iter().filter(|it| it.id != id && !it.is_virtual && !it.is_sleeper && it.runs_as(like));
        let threads: Vec<&Object> = others.map(|it| &*it.thread).collect();
        if hush.is_none() && threads.len() >= LEAST_SIZE && os::crowding() > 1 {
            *hush = Inspector::suspending(self.env, None).ok().map(|inspector| {
                let until = Instant::now() + self.limit;
                let mut hush = Hush { inspector: Arc::new(inspector), like, suspended: Vec::new(), until };
                hush.suspend(self.env, &threads);
                hush
            });
        }
    }

    /// Comes before each check.
    pub fn let_out(&self, suspect: &Suspect) {
        let mut hush = self.hush.borrow_mut();
        hush.take_if(|hush| suspect.is_sleeper || !suspect.runs_as(hush.like) || Instant::now() > hush.until);
        if let Some(hush) = hush.as_mut() {
            let position = hush.suspended.iter().position(|it| self.env.is_same(it, &suspect.thread));
            position.map(|position| hush.suspended.remove(position)).into_iter().for_each(|it| hush.resume(it));
        }
    }

    /// Comes after each check that has thrown nothing. Only a thread that has been proved to hang is taken back.
    pub fn take_back(&self, suspect: &'r Suspect, verdict: Verdict) {
        self.stuck.borrow_mut().extend((verdict == Verdict::Stuck).then_some(suspect));
        if matches!(verdict, Verdict::Infinite | Verdict::Stuck) && !suspect.is_virtual {
            self.hush.borrow_mut().iter_mut().for_each(|it| it.suspend(self.env, &[&suspect.thread]));
        }
    }

    /// Where one thread is stuck, a heap walk for the next would stop the program again, and show the same.
    pub fn may_walk_for(&self, suspect: &Suspect) -> bool {
        !self.stuck.borrow().iter().any(|stuck| stuck.runs_as(suspect))
    }

    /// Is called at short intervals.
    pub fn enforce_limit(&self) {
        self.hush.borrow_mut().iter_mut().filter(|hush| Instant::now() > hush.until).for_each(Hush::resume_all);
    }

    /// Only one inspector at a time has the means to suspend.
    pub fn suspender(&self) -> Option<Arc<Inspector>> {
        self.hush.borrow().as_ref().map(|hush| hush.inspector.clone())
    }
}

impl<'r> Hush<'r> {
    fn suspend(&mut self, env: Env, threads: &[&'r Object]) {
        let is_native = |thread: &Object| {
            let newest = env.frames(thread, 1).ok().and_then(|frames| frames.first().copied());
            newest.is_none_or(|it| env.describe_method(it.method).is_ok_and(|it| it.modifiers & access::NATIVE != 0))
        };
        for (&thread, is_suspended) in threads.iter().zip(self.inspector.suspend_each(threads)) {
            match is_suspended {
                // Native code may be holding up the collector.
                true if is_native(thread) => self.resume(thread),
                true => self.suspended.push(thread),
                false => {}
            }
        }
    }

    fn resume(&self, thread: &Object) {
        // This fails only for a thread that has ended.
        let _ = self.inspector.resume(thread);
    }

    fn resume_all(&mut self) {
        std::mem::take(&mut self.suspended).into_iter().for_each(|thread| self.resume(thread));
    }
}

impl Drop for Hush<'_> {
    fn drop(&mut self) {
        self.resume_all();
    }
}
