//! Which monitor a thread waits for, and who owns it.

use hangproof_trace::fact::ObjectId;
use hangproof_trace::wait::{State, Waiter};
use rustc_hash::FxHashMap;

use crate::answers::Answerer;
use crate::jdk::structs::Vm;
use crate::jdk::virtual_threads;
use crate::jvm::{HandleReader, Local, Object, Result};

/// Each costs a short stop of all threads.
const MOST_MONITORS: usize = 64;
const MOST_VIRTUAL_OWNERS: usize = 500;
/// Before this, HotSpot's record of a monitor has the bare address of its object.
const FIRST_JDK_WITH_MONITOR_HANDLES: u32 = 16;

impl<'t> Answerer<'t> {
    pub(super) fn awaited_monitor(&mut self, vm: &Vm, thread: &Object) -> Option<ObjectId> {
        let env = self.env;
        let is_virtual = env.is_virtual(thread).unwrap_or(false);
        let monitor = match is_virtual {
            true => virtual_threads::monitors(env, thread)
                .inspect_err(|it| log::debug!("{it}"))
                .ok()
                .and_then(|it| it.awaited),
            false => None,
        };
        let monitor = monitor.or_else(|| env.contended_monitor(thread));
        let monitor = monitor.or_else(|| (!is_virtual).then(|| self.monitor_on_record(vm, thread).ok())??)?;
        self.registry.object_id(&monitor).ok()
    }

    /// For where JVMTI does not tell. While the thread is suspended, HotSpot keeps the record that it waits on.
    fn monitor_on_record(&self, vm: &Vm, thread: &Object) -> Result<Option<Local<'t>>> {
        let env = self.env;
        if env.java_version() < FIRST_JDK_WITH_MONITOR_HANDLES {
            return Ok(None);
        }
        let reader = HandleReader::new(env)?;
        let read = || {
            let (address, state) = (self.jdk.address_of_thread(env, thread)?, env.thread_state(thread));
            let record = match self.monitor_record(vm, address, "waiting")? {
                0 if state.is_blocked_on_monitor() => self.monitor_record(vm, address, "pending")?,
                record => record,
            };
            if record == 0 || state.is_runnable() {
                return Ok(None);
            }
            reader.object(env, thread, vm.word(vm.at(record, "ObjectMonitor::_object")?)?)
        };
        self.inspector.take_means_to_suspend()?;
        self.inspector.suspend(thread)?;
        let monitor = read();
        self.inspector.resume(thread).and(monitor)
    }

    /// `kind` is `waiting` or `pending`.
    pub(super) fn monitor_record(&self, vm: &Vm, thread: u64, kind: &str) -> Result<u64> {
        let [old, new] = ["Thread", "JavaThread"].map(|class| format!("{class}::_current_{kind}_monitor"));
        vm.word(vm.at(thread, vm.either(&old, &new))?)
    }

    pub(super) fn find_monitor_owners(&mut self, threads: &mut [Waiter]) -> Result<()> {
        let env = self.env;
        let mut owners: FxHashMap<ObjectId, Option<ObjectId>> = FxHashMap::default();
        for waiter in &*threads {
            if let State::Entering { monitor: Some(monitor), .. } = waiter.state
                && !owners.contains_key(&monitor)
                && owners.len() < MOST_MONITORS
                && !self.pause_left().is_zero()
            {
                let owner = self.inspector.monitor_owner(env, &*self.registry.live_object(monitor)?)?;
                owners.insert(monitor, owner.map(|owner| self.registry.object_id(&owner)).transpose()?);
            }
        }
        if owners.values().any(Option::is_none) {
            // Of a thread in `Object.wait` it must be known which monitor it has let go of.
            let is_known = |it: &&Waiter| {
                !matches!(it.state, State::Waiting { monitor: None, .. } | State::Entering { monitor: None, .. })
            };
            for waiter in threads.iter().filter(|it| it.is_virtual).filter(is_known).take(MOST_VIRTUAL_OWNERS) {
                let Ok(monitors) = virtual_threads::monitors(env, &*self.registry.live_object(waiter.thread)?) else {
                    break;
                };
                for monitor in monitors.owned {
                    owners.entry(self.registry.object_id(&monitor)?).and_modify(|it| *it = it.or(Some(waiter.thread)));
                }
            }
        }
        for waiter in threads {
            if let State::Entering { monitor: Some(monitor), owner } = &mut waiter.state {
                // A thread that owns the monitor has all but entered it.
                *owner = owners.get(monitor).copied().flatten().filter(|&owner| owner != waiter.thread);
            }
        }
        Ok(())
    }
}
