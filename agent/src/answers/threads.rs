//! Who else is alive. A proof may rest on the answer "nobody", so a thread counts as the application's unless it is
//! positively known to be the JVM's own, and an empty answer is taken from a single safepoint.

use std::time::Duration;

use hangproof_trace::event::Stack;
use hangproof_trace::fact::{OtherThread, Threads};

use super::Answerer;
use crate::hold::Hold;
use crate::jvm::{Frame, Global, Local, Object, Result};
use crate::life;

/// More frames than any of the JVM's own threads has.
const OWN_STACK_LIMIT: usize = 64;
const BLOCKED_STACK_LIMIT: usize = 12;
const FINALIZER: &str = "Finalizer";
const PLAIN_THREAD: &str = "java.lang.Thread";

/// The name, class and group of each thread that the JVM runs for itself.
const OWN_THREADS: [(&str, &str, &str); 7] = [
    ("Reference Handler", "java.lang.ref.Reference$ReferenceHandler", "system"),
    (FINALIZER, "java.lang.ref.Finalizer$FinalizerThread", "system"),
    ("Common-Cleaner", "jdk.internal.misc.InnocuousThread", "InnocuousThreadGroup"),
    ("Signal Dispatcher", PLAIN_THREAD, "system"),
    ("Notification Thread", PLAIN_THREAD, "system"),
    ("Attach Listener", PLAIN_THREAD, "system"),
    ("DestroyJavaVM", PLAIN_THREAD, "main"),
];

impl<'t> Answerer<'t> {
    pub(super) fn threads(&mut self, hold: &dyn Hold) -> Result<Threads> {
        let env = self.env;
        let carrier = self.jdk.carrier(env, self.thread)?;
        let is_ours = |thread: &Object| {
            env.is_same(thread, &carrier) || life::is_own_thread(env, thread) || hold.has_started(thread)
        };

        let mut others = Vec::new();
        let mut finalizer = None;
        for thread in env.platform_threads()?.into_iter().filter(|thread| !is_ours(thread)) {
            match self.own_name(&thread)? {
                Some(FINALIZER) => finalizer = Some(thread),
                Some(_) => {}
                None => others.push(thread),
            }
        }

        // A finalizer is taken off the list before it runs, and can make more. So the list is complete only if the
        // finalizer thread did nothing from before it was read until after the other threads were counted.
        let finalizer_time = || finalizer.as_ref().map_or(Ok(Duration::ZERO), |thread| env.cpu_time(thread));
        let time_before = finalizer_time()?;
        let (finalizable, is_finalizer_due) = self.finalizable_objects()?;
        let has_cleaner = self.has_application_cleaner();
        if others.is_empty() {
            for (thread, frames) in self.inspector.timed(|| env.snapshot_threads(OWN_STACK_LIMIT))? {
                if !is_ours(&thread) && (self.own_name(&thread)?.is_none() || !self.are_all_boot(&frames)) {
                    others.push(thread);
                }
            }
        }
        let is_finalizer_busy = match &finalizer {
            Some(thread) => !self.awaits_references(thread)? || finalizer_time()? != time_before,
            None => false,
        };

        let mut others = self.describe_others(&others, hold)?;
        // No list shows an unmounted virtual thread, but there is none before its class is initialised.
        if others.is_empty()
            && let Some(class) = self.find_loaded(None, "Ljava/lang/VirtualThread;")?
            && env.is_initialized(&class)?
        {
            let name = "virtual threads".to_owned();
            others.push(OtherThread {
                name,
                is_runnable: false,
                is_blocked_by_current: false,
                stack: Stack::default(),
            });
        }
        Ok(Threads {
            current: self.registry.object_id(self.thread)?,
            carrier: self.registry.object_id(&carrier)?,
            others,
            finalizable: finalizable.iter().map(|object| self.registry.object_id(object)).collect::<Result<_>>()?,
            finalizer_may_run: is_finalizer_due || is_finalizer_busy || has_cleaner,
        })
    }

    /// The thread's name, if all but its frames show it to be one of the JVM's own.
    pub(super) fn own_name(&self, thread: &Object) -> Result<Option<&'static str>> {
        let env = self.env;
        let info = env.thread_info(thread)?;
        let Some(&(name, class_name, group_name)) = OWN_THREADS.iter().find(|(name, ..)| *name == info.name) else {
            return Ok(None);
        };
        let (class, Some(group)) = (env.class_of(thread), info.group) else { return Ok(None) };
        let is_own = env.loader_of(&class)?.is_none()
            && env.class_name(&class)? == class_name
            && env.thread_group_name(&group)? == group_name
            && !(class_name == PLAIN_THREAD && self.has_task(thread)?);
        Ok(is_own.then_some(name))
    }

    /// An application's thread that has only just started has no frames yet, but it has a `Runnable`.
    fn has_task(&self, thread: &Object) -> Result<bool> {
        let env = self.env;
        if let Ok(target) = env.field(&self.jdk.thread, "target") {
            return Ok(env.read(thread, target).object().is_some());
        }
        let Some(holder) = env.read(thread, env.field(&self.jdk.thread, "holder")?).object() else { return Ok(true) };
        Ok(env.read(&holder, env.field(&env.class_of(&holder), "task")?).object().is_some())
    }

    fn are_all_boot(&self, frames: &[Frame]) -> bool {
        let loader = |frame: &Frame| self.env.loader_of(&*self.env.declaring_class(frame.method)?);
        frames.len() < OWN_STACK_LIMIT && frames.iter().all(|frame| matches!(loader(frame), Ok(None)))
    }

    /// Whether the finalizer thread's own loop is in its call of `ReferenceQueue.remove`.
    fn awaits_references(&self, finalizer: &Object) -> Result<bool> {
        let frames = self.env.frames(finalizer, OWN_STACK_LIMIT)?;
        let [.., callee, _] = frames[..] else { return Ok(false) };
        Ok(self.are_all_boot(&frames) && self.env.describe_method(callee.method)?.name == "remove")
    }

    fn describe_others(&mut self, threads: &[Local], hold: &dyn Hold) -> Result<Vec<OtherThread>> {
        let env = self.env;
        let states: Vec<_> = threads.iter().map(|thread| env.thread_state(thread)).collect();
        let mut monitors: Vec<(usize, Global)> = Vec::new();
        for (index, thread) in threads.iter().enumerate().filter(|&(index, _)| states[index].is_blocked_on_monitor()) {
            if let Some(monitor) = env.contended_monitor(thread) {
                monitors.push((index, env.global(&monitor)?));
            }
        }
        let behind_monitors = hold.owned_monitors(monitors);

        let mut others = Vec::new();
        for (index, thread) in threads.iter().enumerate() {
            let is_blocked_by_current = behind_monitors.contains(&index) || self.is_parked_behind_current(thread);
            let stack = is_blocked_by_current.then(|| self.registry.stack_of(thread, BLOCKED_STACK_LIMIT).ok());
            others.push(OtherThread {
                name: env.thread_info(thread)?.name,
                is_runnable: states[index].is_runnable(),
                is_blocked_by_current,
                stack: stack.flatten().unwrap_or_default(),
            });
        }
        Ok(others)
    }

    fn is_parked_behind_current(&self, thread: &Object) -> bool {
        let (env, jdk) = (self.env, self.jdk);
        let lock = env.read(thread, jdk.park_blocker).object().filter(|lock| env.is_instance(lock, &jdk.ownable_lock));
        lock.and_then(|lock| env.read(&lock, jdk.lock_owner).object())
            .is_some_and(|owner| env.is_same(&owner, self.thread))
    }
}
