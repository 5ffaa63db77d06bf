//! Who else is alive. A proof may rest on the answer "nobody", so a thread counts as the application's unless it is
//! positively known to be the JVM's own, and an empty answer is taken from a single safepoint.

use std::time::Duration;

use hangproof_trace::fact::{OtherThread, Threads};

use super::Answerer;
use crate::hold::Hold;
use crate::jvm::{Frame, Global, Local, Object, Result};
use crate::life;

/// More frames than any of the JVM's own threads has.
const OWN_STACK_LIMIT: usize = 64;
const BLOCKED_STACK_LIMIT: usize = 12;
/// The JVM's own threads are busy for a moment after each collection.
const RECOUNTS: usize = 8;
const TIME_TO_FINISH_WORK: Duration = Duration::from_millis(5);
const PLAIN_THREAD: &str = "java.lang.Thread";

/// The name, class and group of each thread that the JVM runs for itself.
const OWN_THREADS: [(&str, &str, &str); 7] = [
    ("Reference Handler", "java.lang.ref.Reference$ReferenceHandler", "system"),
    ("Finalizer", "java.lang.ref.Finalizer$FinalizerThread", "system"),
    ("Common-Cleaner", "jdk.internal.misc.InnocuousThread", "InnocuousThreadGroup"),
    ("Signal Dispatcher", PLAIN_THREAD, "system"),
    ("Notification Thread", PLAIN_THREAD, "system"),
    ("Attach Listener", PLAIN_THREAD, "system"),
    ("DestroyJavaVM", PLAIN_THREAD, "main"),
];
/// The methods that make up their loops, and the calls in which those wait.
const OWN_LOOPS: [&str; 5] = ["run", "runWith", "tryHandlePending", "processPendingReferences", "access$000"];
const OWN_WAITS: [&str; 3] = ["remove", "wait", "waitForReferencePendingList"];

struct Census<'t> {
    others: Vec<Local<'t>>,
    finalizable: Vec<Local<'t>>,
    /// What the JVM's own threads may come to run.
    unlisted: Vec<String>,
    /// One of them that was not idle throughout. They are watched only if there are no others.
    busy: Option<&'static str>,
}

impl<'t> Answerer<'t> {
    pub(super) fn threads(&mut self, hold: &dyn Hold) -> Result<Threads> {
        let mut census = self.census(hold)?;
        for _ in 0..RECOUNTS {
            if !census.others.is_empty() || census.busy.is_none() {
                break;
            }
            life::nap(TIME_TO_FINISH_WORK);
            census = self.census(hold)?;
        }
        let Census { others, finalizable, mut unlisted, busy } = census;

        // What follows stays true once it is, so it may be read after the threads were counted.
        let mut note = |is_so: bool, reason: &str| unlisted.extend(is_so.then(|| reason.to_owned()));
        note(self.has_made_virtual_threads()?, "virtual threads may be alive");
        note(self.has_management_listener(), "the JVM may call a management listener");
        note(self.has_memory_threshold(), "the JVM counts the crossings of a memory threshold");
        if others.is_empty() {
            note(hold.may_have_been_interrupted(), "a thread that has just ended may have interrupted it");
            unlisted.extend(busy.map(|name| format!("the JVM's {name} is at work")));
        }
        self.unlisted_threads = unlisted;
        Ok(Threads {
            current: self.registry.object_id(self.thread)?,
            carrier: self.registry.object_id(&*self.jdk.carrier(self.env, self.thread)?)?,
            others: self.describe_others(&others, hold)?,
            finalizable: finalizable.iter().map(|object| self.registry.object_id(object)).collect::<Result<_>>()?,
            finalizer_may_run: !self.unlisted_threads.is_empty(),
        })
    }

    /// A finalizer or cleaning action is taken off its list before it runs, and can make more. So the lists are
    /// complete only if the JVM's threads did nothing from before they were read until after the others were counted.
    fn census(&mut self, hold: &dyn Hold) -> Result<Census<'t>> {
        let env = self.env;
        let carrier = self.jdk.carrier(env, self.thread)?;
        let (mut others, mut own) = (Vec::new(), Vec::new());
        for thread in env.platform_threads()?.into_iter().filter(|thread| !self.is_ours(thread, &carrier, hold)) {
            match self.own_name(&thread)? {
                Some(name) => own.push((name, env.cpu_time(&thread).ok(), thread)),
                None => others.push(thread),
            }
        }

        let (finalizable, is_finalizer_due) = self.finalizable_objects()?;
        let mut unlisted = Vec::from_iter(is_finalizer_due.then(|| "a finalizer may run".to_owned()));
        unlisted.extend(self.has_application_cleaner().then(|| "a cleaning action may run".to_owned()));
        let mut busy = None;
        if others.is_empty() {
            for (thread, frames) in self.inspector.timed(|| env.snapshot_threads(OWN_STACK_LIMIT))? {
                match self.own_name(&thread)? {
                    _ if self.is_ours(&thread, &carrier, hold) => {}
                    Some(name) if self.are_all_boot(&frames) => {
                        busy = busy.or((!self.awaits_work(&frames)?).then_some(name));
                    }
                    _ => others.push(thread),
                }
            }
            let has_run = |(_, before, thread): &&(_, _, Local)| env.cpu_time(thread).ok() != *before;
            busy = busy.or(own.iter().find(has_run).map(|&(name, ..)| name));
        }
        Ok(Census { others, finalizable, unlisted, busy })
    }

    /// Whether the platform thread carries the held one, or is the agent's.
    pub(super) fn is_ours(&self, thread: &Object, carrier: &Object, hold: &dyn Hold) -> bool {
        self.env.is_same(thread, carrier) || life::is_own_thread(self.env, thread) || hold.has_started(thread)
    }

    /// No list shows a virtual thread that is unmounted or bound, but there is none before its class is initialised.
    pub(super) fn has_made_virtual_threads(&mut self) -> Result<bool> {
        Ok(self.initialized_boot_class("Ljava/lang/VirtualThread;")?.is_some()
            || self.initialized_boot_class("Ljava/lang/ThreadBuilders$BoundVirtualThread;")?.is_some())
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

    pub(super) fn are_all_boot(&self, frames: &[Frame]) -> bool {
        let loader = |frame: &Frame| self.env.loader_of(&*self.env.declaring_class(frame.method)?);
        frames.len() < OWN_STACK_LIMIT && frames.iter().all(|frame| matches!(loader(frame), Ok(None)))
    }

    /// Whether one of the JVM's own threads runs no Java code, or its loop is in the call that waits for work.
    pub(super) fn awaits_work(&self, frames: &[Frame]) -> Result<bool> {
        let names = frames.iter().rev().map(|frame| Ok(self.env.describe_method(frame.method)?.name));
        let names = names.collect::<Result<Vec<_>>>()?;
        let call = names.iter().find(|name| !OWN_LOOPS.contains(&name.as_str()));
        Ok(names.is_empty() || call.is_some_and(|name| OWN_WAITS.contains(&name.as_str())))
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
