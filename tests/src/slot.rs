//! Limits how many JVMs run at once. Each one spins, and a starved JVM makes its test slow and unsteady.

use std::sync::{Condvar, Mutex, PoisonError};
use std::thread::{self, ThreadId};

const SLOTS: usize = 2;

static HOLDERS: Mutex<Vec<ThreadId>> = Mutex::new(Vec::new());
static FREED: Condvar = Condvar::new();

pub struct Slot(ThreadId);

impl Slot {
    pub fn take() -> Slot {
        let thread = thread::current().id();
        let holders = HOLDERS.lock().unwrap_or_else(PoisonError::into_inner);
        assert!(!holders.contains(&thread), "drop one JVM before starting the next, or two tests can deadlock");
        let free = FREED.wait_while(holders, |holders| holders.len() == SLOTS);
        free.unwrap_or_else(PoisonError::into_inner).push(thread);
        Slot(thread)
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        HOLDERS.lock().unwrap_or_else(PoisonError::into_inner).retain(|&holder| holder != self.0);
        FREED.notify_one();
    }
}
