//! Where every thread sleeps, and later, which of them have not moved since.
//!
//! A thread that Linux has asleep at two moments, and whose clock has not moved between them, has neither run nor been
//! woken. An unmounted virtual thread has no clock. It has not moved if no carrier has, or if what the JDK has made for
//! this one wait is still in place.

mod initialisers;
mod monitors;

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::time::Duration;

use hangproof_trace::fact::ObjectId;
use hangproof_trace::wait::{Purpose, State, Stillness, Waiter, Waits};
use rustc_hash::FxHashSet;

use super::Answerer;
use crate::jdk::children::{self, Sighting};
use crate::jdk::locks;
use crate::jdk::structs::Vm;
use crate::jdk::task::Task;
use crate::jdk::virtual_threads::VirtualThreads;
use crate::jvm::{Frame, Global, Object, Result, ThreadInfo, ThreadState, Weak};
use crate::life::{self, lock};
use crate::purpose::Purposes;

/// The blocker that a `CompletableFuture` makes for one wait.
const SIGNALLER: &str = "java.util.concurrent.CompletableFuture$Signaller";
/// The JVM's own threads that sleep in Java code which they never leave, by the method that they sleep in.
const NATIVE_SLEEPS: [&str; 2] = ["waitForReferencePendingList", "takeVirtualThreadListToUnblock"];

/// The ids of the threads that are in an infinite loop which lets go of no lock.
static ENDLESS: Mutex<BTreeSet<u64>> = Mutex::new(BTreeSet::new());

/// It stays so until something is thrown in the thread.
pub fn set_endless(thread_id: u64, is_endless: bool) {
    let mut endless = lock(&ENDLESS);
    let _ = if is_endless { endless.insert(thread_id) } else { endless.remove(&thread_id) };
}

/// What the last answer about waits has seen.
#[derive(Default)]
pub(super) struct Sleepers {
    /// By `Thread.getId()`.
    platform_threads: FxHashSet<i64>,
    /// Those that may carry a virtual thread, if they were all asleep.
    carriers: Option<Vec<Pulse>>,
    asleep: Vec<Sleeper>,
    virtual_threads: Option<VirtualThreads>,
}

struct Sleeper {
    id: ObjectId,
    thread: Global,
    state: ThreadState,
    sign: Sign,
    child: Option<Sighting>,
}

enum Sign {
    Pulse(Pulse),
    /// With what is made anew for each wait, if anything is.
    Unmounted(Option<Weak>),
}

/// Of a platform thread that was asleep.
struct Pulse {
    thread: Global,
    task: Task,
    clock: Duration,
}

impl Answerer<'_> {
    pub(super) fn waits(&mut self) -> Result<Waits> {
        let (env, vm) = (self.env, &Vm::open()?);
        let mut seen = Sleepers { carriers: Some(Vec::new()), ..Sleepers::default() };
        let (mut found, mut listed) = (Vec::new(), FxHashSet::default());
        let platform_threads = env.platform_threads()?.iter().map(|it| env.global(it)).collect::<Result<Vec<_>>>()?;
        // Loading the JDK's lists may wake its own threads, so it comes before any clock is read.
        if self.has_made_virtual_threads()? {
            seen.virtual_threads = VirtualThreads::look_up(env).ok();
        }
        let unmounted = seen.virtual_threads.as_ref().map(|all| all.list(env)).transpose()?.unwrap_or_default();
        for carrier in platform_threads {
            seen.platform_threads.insert(env.read(&carrier, self.jdk.thread_id).bits());
            if life::is_own_thread(env, &carrier) {
                continue;
            }
            if seen.virtual_threads.is_some() && VirtualThreads::are_served_by(env, &carrier) {
                let (carriers, pulse) = (seen.carriers.take(), self.pulse(vm, &carrier));
                seen.carriers = carriers.zip(pulse).map(|(all, pulse)| all.into_iter().chain([pulse]).collect());
            }
            let (pulse, mounted) = (self.pulse(vm, &carrier), env.mounted_thread(&carrier));
            let thread = mounted.as_deref().unwrap_or(&carrier);
            if listed.insert(self.registry.object_id(thread)?) {
                found.push((env.global(thread)?, mounted.is_some(), pulse.map(Sign::Pulse)));
            }
        }
        for thread in unmounted {
            if listed.insert(self.registry.object_id(&thread)?) {
                let is_at_rest = seen.virtual_threads.as_ref().is_some_and(|all| all.is_at_rest(env, &thread));
                let sign = is_at_rest.then(|| Sign::Unmounted(self.token_of_wait(&thread)));
                found.push((thread, true, sign));
            }
        }

        let (mut threads, mut unlisted, mut purposes) = (Vec::new(), Vec::new(), Purposes::default());
        for (thread, is_virtual, sign) in found {
            match self.look_at(vm, thread, is_virtual, sign, &mut purposes) {
                Ok((waiter, sleeper)) => {
                    threads.push(waiter);
                    seen.asleep.extend(sleeper);
                }
                // It may have done anything before.
                Err(_) => unlisted = vec!["a thread ended while the others were looked at".to_owned()],
            }
        }
        self.find_monitor_owners(&mut threads)?;
        self.find_initialisers(vm, &mut threads, &seen.asleep)?;
        unlisted.extend(self.unlisted_wakers()?);
        self.sleepers = seen;
        Ok(Waits { threads, unlisted })
    }

    /// The JVM's own threads add to these lists or run what is in them, which moves their clocks.
    fn unlisted_wakers(&mut self) -> Result<Vec<String>> {
        let (finalizable, is_finalizer_due) = self.finalizable_objects()?;
        let wakers = [
            (is_finalizer_due || !finalizable.is_empty(), "a finalizer may run"),
            (self.has_application_cleaner(), "a cleaning action may run"),
            (self.has_management_listener(), "the JVM may call a management listener"),
            (self.has_shutdown_hook().unwrap_or(true), "a shutdown hook may run"),
            (self.has_signal_handler().unwrap_or(true), "a signal handler may run"),
        ];
        Ok(wakers.into_iter().filter(|&(is_so, _)| is_so).map(|(_, reason)| reason.to_owned()).collect())
    }

    fn pulse(&self, vm: &Vm, platform_thread: &Object) -> Option<Pulse> {
        let env = self.env;
        let clock = env.cpu_time(platform_thread).ok()?;
        let task = Task::of(vm, env.read(platform_thread, self.jdk.thread_address.clone().ok()?).bits() as u64)?;
        task.is_idle().then_some(Pulse { thread: env.global(platform_thread).ok()?, task, clock })
    }

    fn has_kept(&self, pulse: &Pulse) -> bool {
        pulse.task.is_idle() && self.env.cpu_time(&pulse.thread).is_ok_and(|now| now == pulse.clock)
    }

    fn token_of_wait(&self, thread: &Object) -> Option<Weak> {
        let env = self.env;
        let blocker = env.read(thread, self.jdk.park_blocker).object()?;
        let is_signaller = env.class_name(&env.class_of(&blocker)).is_ok_and(|name| name == SIGNALLER);
        env.weak(&*if is_signaller { blocker } else { locks::queue_node(env, &blocker, thread)? }).ok()
    }

    /// `sign` is older than all that is read here, and `None` for a thread that was awake.
    fn look_at(
        &mut self,
        vm: &Vm,
        thread: Global,
        is_virtual: bool,
        sign: Option<Sign>,
        purposes: &mut Purposes,
    ) -> Result<(Waiter, Option<Sleeper>)> {
        let env = self.env;
        let (id, thread_id) = (self.registry.object_id(&thread)?, env.read(&thread, self.jdk.thread_id).bits() as u64);
        let (seen, frames) = (env.thread_state(&thread), env.whole_stack(&thread, 0)?);
        let is_own = self.is_idle_and_own(&thread, &frames)?;
        let sign = sign.filter(|_| is_own || !seen.is_suspended_or_interrupted());
        let task = if let Some(Sign::Pulse(pulse)) = &sign { Some(pulse.task) } else { None };
        let call = task.filter(|_| seen.is_in_native()).and_then(Task::call);
        let (is_timed, child) = (seen.is_timed(), call.and_then(children::awaited_in));
        let state = match () {
            _ if lock(&ENDLESS).contains(&thread_id) => State::Endless,
            _ if sign.is_none() => State::Running,
            _ if seen.is_sleeping() => State::Sleeping,
            _ if seen.is_parked() => {
                let blocker = env.read(&thread, self.jdk.park_blocker).object();
                State::Parked { blocker: blocker.map(|it| self.registry.object_id(&it)).transpose()?, is_timed }
            }
            _ if seen.is_in_object_wait() => State::Waiting { monitor: self.awaited_monitor(vm, &thread), is_timed },
            _ if seen.is_blocked_on_monitor() => {
                State::Entering { monitor: self.awaited_monitor(vm, &thread), owner: None }
            }
            _ if seen.is_in_native() => State::Native(child.as_ref().map(|it| it.child.clone())),
            _ => State::Running,
        };
        let ThreadInfo { name, is_daemon, .. } = env.thread_info(&thread)?;
        let waiter = Waiter {
            thread: id,
            id: thread_id,
            name,
            is_virtual,
            is_daemon,
            purpose: match () {
                _ if is_own => Purpose::Own,
                _ if sign.is_none() => Purpose::Work,
                _ => purposes.of(env, &frames),
            },
            state,
            stack: self.registry.stack(frames.len() as u32, &frames),
            millis_left: task.filter(|_| is_timed).and_then(|task| task.time_left(vm)).map(|it| it.as_millis() as u64),
        };
        Ok((waiter, sign.map(|sign| Sleeper { id, thread, state: seen, sign, child })))
    }

    fn is_idle_and_own(&self, thread: &Object, frames: &[Frame]) -> Result<bool> {
        let sleeps_in = |frame: &Frame| self.env.describe_method(frame.method).map(|it| it.name);
        let is_in_own_sleep =
            frames.first().map(sleeps_in).transpose()?.is_some_and(|it| NATIVE_SLEEPS.contains(&&*it));
        Ok((is_in_own_sleep || self.own_name(thread)?.is_some() && self.awaits_work(frames)?)
            && self.are_all_boot(frames))
    }

    pub(super) fn unmoved(&self) -> Result<Stillness> {
        let (env, seen) = (self.env, &self.sleepers);
        let mut unmoved = Vec::new();
        let mut by_carriers = Vec::new();
        for Sleeper { id, thread, state, sign, child } in &seen.asleep {
            let is_as_it_was = env.thread_state(thread) == *state;
            match sign {
                Sign::Pulse(pulse) => {
                    let is_stuck = child.as_ref().is_some_and(|it| it.child.stuck_on.is_some());
                    let has_child_moved = is_stuck && pulse.task.call().and_then(children::awaited_in) != *child;
                    unmoved.extend((is_as_it_was && !has_child_moved && self.has_kept(pulse)).then_some(*id));
                }
                Sign::Unmounted(token) => {
                    let (before, now) = (token.as_ref().and_then(|it| env.upgrade(it)), self.token_of_wait(thread));
                    let now = now.and_then(|it| env.upgrade(&it));
                    let has_token = before.zip(now).is_some_and(|(before, now)| env.is_same(&before, &now));
                    if is_as_it_was && seen.virtual_threads.as_ref().is_some_and(|all| all.is_at_rest(env, thread)) {
                        if has_token { &mut unmoved } else { &mut by_carriers }.push(*id);
                    }
                }
            }
        }
        let have_carriers_slept = seen.carriers.as_ref().is_some_and(|all| all.iter().all(|it| self.has_kept(it)));
        let is_new = |thread: &Object| !seen.platform_threads.contains(&env.read(thread, self.jdk.thread_id).bits());
        let has_newcomer = env.platform_threads()?.iter().any(|thread| is_new(thread));
        unmoved.extend(by_carriers.into_iter().filter(|_| have_carriers_slept && !has_newcomer));
        Ok(Stillness { unmoved, has_newcomer })
    }

    pub(super) fn has_ended(&self, thread: ObjectId) -> Result<bool> {
        let thread = self.registry.live_object(thread)?;
        Ok(self.env.is_instance(&thread, &self.jdk.thread) && self.env.thread_state(&thread).has_ended())
    }
}
