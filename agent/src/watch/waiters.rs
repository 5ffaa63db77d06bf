//! The threads that stay in one wait. One that only waits for work costs a look at its clock, and one at its stack.

use std::time::{Duration, Instant};

use hangproof_trace::options::Options;
use hangproof_trace::wait::{DueThread, Purpose};
use rustc_hash::FxHashMap;

use super::is_ignored;
use super::meter::{CENSUS_SHARE, Throttle, own_cpu_time};
use super::record::Record;
use crate::hold::junit;
use crate::jdk::structs::Vm;
use crate::jdk::task::Task;
use crate::jdk::virtual_threads::VirtualThreads;
use crate::jvm::{Env, Field, Frame, Global, Object, Result, ThreadState, Weak};
use crate::life;
use crate::purpose::Purposes;

const CENSUSES_PER_WAIT: u32 = 4;
/// Before JDK 24, one of the threads that wait for a monitor wakes now and then, and tries again.
const TIME_TO_TRY_AGAIN: Duration = Duration::from_millis(1);

pub struct Waiters {
    /// By thread id.
    stays: FxHashMap<u64, Stay>,
    thread_class: Global,
    thread_id: Field,
    virtual_threads: Option<VirtualThreads>,
    purposes: Purposes,
    next_census: Instant,
    throttle: Throttle,
}

pub struct Stay {
    pub thread: Weak,
    pub record: Record,
    since: Instant,
    state: ThreadState,
    mark: Mark,
    is_daemon: bool,
    /// Known once it has lasted.
    role: Option<Role>,
}

/// What changes when a thread moves on.
enum Mark {
    Clock(Duration),
    /// Of a virtual thread. Its stack is read only once the stay has lasted.
    Blocker(Option<Weak>, Vec<Frame>),
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Idle,
    Listening,
    /// `main`, in a wait that may be meant to last for as long as a server runs.
    Anchor,
    Work,
    Ignored,
}

impl Waiters {
    pub fn new(env: Env) -> Result<Waiters> {
        let class = env.boot_class("java.lang.Thread")?;
        Ok(Waiters {
            stays: FxHashMap::default(),
            thread_id: env.field(&class, "tid")?,
            thread_class: env.global(&class)?,
            virtual_threads: None,
            purposes: Purposes::default(),
            next_census: Instant::now(),
            throttle: Throttle::default(),
        })
    }

    pub fn stay(&mut self, thread_id: u64) -> Option<&mut Stay> {
        self.stays.get_mut(&thread_id)
    }

    /// For a thread whose wait has been ended, or that of another in its way.
    pub fn forget(&mut self, thread_id: u64) {
        self.stays.remove(&thread_id);
    }

    /// The threads that are due, if it is time for a census and one of them is worth a check now.
    pub(super) fn watch(&mut self, env: Env, options: &Options) -> Result<Vec<DueThread>> {
        let (now, cost_before) = (Instant::now(), own_cpu_time());
        if now < self.next_census {
            return Ok(Vec::new());
        }
        self.take_census(env)?;
        let cost = own_cpu_time().saturating_sub(cost_before);
        let interval = options.time_to_block() / CENSUSES_PER_WAIT;
        self.next_census = now + interval.max(self.throttle.pause_after(cost, CENSUS_SHARE));
        let due = self.due(env, options, options.time_to_block());
        let is_wanted = |it: &DueThread| self.stays[&it.id].record.wants_check(now);
        // Threads that began to wait at about the same time belong in one check.
        Ok(if due.iter().any(is_wanted) { self.due(env, options, options.time_to_block() / 2) } else { Vec::new() })
    }

    pub fn take_census(&mut self, env: Env) -> Result<()> {
        let mut before = std::mem::take(&mut self.stays);
        for thread in env.platform_threads()? {
            let (id, state) = (env.read(&thread, self.thread_id).bits() as u64, env.thread_state(&thread));
            let Ok(clock) = env.cpu_time(&thread) else { continue };
            let slack = if state.is_blocked_on_monitor() { TIME_TO_TRY_AGAIN } else { Duration::ZERO };
            let stay = match before.remove(&id) {
                Some(stay @ Stay { mark: Mark::Clock(then), .. }) if stay.state == state && clock <= then + slack => {
                    Stay { mark: Mark::Clock(clock), ..stay }
                }
                Some(stay) => Stay::begin(stay.thread, state, Mark::Clock(clock), stay.is_daemon),
                None if life::is_own_thread(env, &thread) => continue,
                None => {
                    let Ok(info) = env.thread_info(&thread) else { continue };
                    if self.virtual_threads.is_none() && VirtualThreads::are_served_by(env, &thread) {
                        self.virtual_threads = VirtualThreads::look_up(env).ok();
                    }
                    let is_daemon = info.is_daemon || info.name == "DestroyJavaVM";
                    Stay::begin(env.weak(&thread)?, state, Mark::Clock(clock), is_daemon)
                }
            };
            self.stays.insert(id, stay);
        }
        let Some(all) = &self.virtual_threads else { return Ok(()) };
        for thread in all.list(env)? {
            let (id, state) = (env.read(&thread, self.thread_id).bits() as u64, env.thread_state(&thread));
            let blocker = env.read(&thread, all.park_blocker).object();
            let is_same = |stay: &Stay| {
                let Mark::Blocker(then, stack) = &stay.mark else { return false };
                let has_same_blocker = match (then, &blocker) {
                    (Some(then), Some(now)) => env.upgrade(then).is_some_and(|then| env.is_same(&then, now)),
                    (then, now) => then.is_none() && now.is_none(),
                };
                let has_same_stack = || stack.is_empty() || env.whole_stack(&thread, 0).is_ok_and(|now| now == *stack);
                stay.state == state && !state.is_running_java() && has_same_blocker && has_same_stack()
            };
            let stay = match before.remove(&id).filter(is_same) {
                Some(stay) => stay,
                None => {
                    let blocker = blocker.as_ref().map(|it| env.weak(it)).transpose()?;
                    Stay::begin(env.weak(&thread)?, state, Mark::Blocker(blocker, Vec::new()), true)
                }
            };
            self.stays.insert(id, stay);
        }
        Ok(())
    }

    /// Those that have stayed for this long and are not idle, and those that are all that keeps the JVM from exiting.
    pub fn due(&mut self, env: Env, options: &Options, least: Duration) -> Vec<DueThread> {
        let has_lasted = |stay: &Stay| stay.since.elapsed() >= least;
        let mut stays = std::mem::take(&mut self.stays);
        for stay in stays.values_mut().filter(|stay| stay.role.is_none() && has_lasted(stay)) {
            stay.role = env.upgrade(&stay.thread).and_then(|thread| self.role(env, options, &thread, stay));
        }
        self.stays = stays;
        let is_in_role = |role| move |stay: &Stay| stay.role == Some(role);
        let is_idle_for_good = |stay: &Stay| {
            stay.role == Some(Role::Idle) && has_lasted(stay) && !stay.state.is_timed() && !stay.state.is_sleeping()
        };
        let has_anchor = self.stays.values().any(is_in_role(Role::Anchor));
        let is_all_idle = self.stays.values().all(|stay| stay.is_daemon || is_idle_for_good(stay));
        let is_server = (has_anchor || is_all_idle) && self.has_listener(env);
        let mut due = Vec::new();
        for (&id, stay) in &self.stays {
            if !has_lasted(stay) {
                continue;
            }
            let keeps_jvm_alive = is_all_idle && !is_server && !stay.is_daemon && stay.role == Some(Role::Idle);
            if keeps_jvm_alive || stay.role == Some(Role::Work) || (stay.role == Some(Role::Anchor) && !is_server) {
                due.push(DueThread {
                    id,
                    millis: stay.since.elapsed().as_millis() as u64,
                    keeps_jvm_alive,
                    is_named: false,
                });
            }
        }
        due.sort_by_key(|it| (self.stays[&it.id].since, it.id));
        due
    }

    /// One that has stayed since before the last census, in a wait without a time limit, whatever it is there for.
    pub fn named(&self, id: u64, least: Duration) -> Option<DueThread> {
        let stay = self.stays.get(&id).filter(|it| it.since.elapsed() >= least && !it.state.is_timed())?;
        Some(DueThread { id, millis: stay.since.elapsed().as_millis() as u64, keeps_jvm_alive: false, is_named: true })
    }

    /// A server's selector wakes too often to have a stay that lasts.
    fn has_listener(&mut self, env: Env) -> bool {
        self.stays.values().any(|stay| stay.role == Some(Role::Listening))
            || self.stays.values().filter(|stay| stay.role.is_none() && stay.state.is_in_native()).any(|stay| {
                let stack = env.upgrade(&stay.thread).and_then(|thread| env.whole_stack(&thread, 0).ok());
                stack.is_some_and(|stack| self.purposes.of(env, &stack) == Purpose::Listening)
            })
    }

    fn role(&mut self, env: Env, options: &Options, thread: &Object, stay: &mut Stay) -> Option<Role> {
        let stack = env.whole_stack(thread, 0).ok()?;
        if is_ignored(env, options, thread, &stack) {
            return Some(Role::Ignored);
        }
        let (purpose, is_test) = (self.purposes.of(env, &stack), junit::test_of(env, thread).is_some());
        let is_main = env.thread_info(thread).ok()?.name == "main";
        let role = match purpose {
            _ if stay.state.is_sleeping() => Role::Idle,
            _ if stay.state.is_in_native() && self.reads_standard_input(env, thread) => Role::Listening,
            Purpose::Idle | Purpose::Listening if is_test => Role::Work,
            Purpose::Listening if is_main && self.purposes.is_reading(env, &stack) => Role::Work,
            Purpose::Listening => Role::Listening,
            Purpose::Idle | Purpose::Own => Role::Idle,
            Purpose::Work if is_main && !is_test && self.purposes.may_anchor(env, &stack) => Role::Anchor,
            Purpose::Work => Role::Work,
        };
        if let (Mark::Blocker(_, frames), Role::Work) = (&mut stay.mark, role) {
            *frames = stack;
        }
        Some(role)
    }

    fn reads_standard_input(&self, env: Env, thread: &Object) -> bool {
        let address = env.field(&self.thread_class, "eetop").map(|field| env.read(thread, field).bits() as u64);
        let task = Vm::open().ok().zip(address.ok()).and_then(|(vm, address)| Task::of(&vm, address));
        task.and_then(Task::call).is_some_and(|call| call.number == libc::SYS_read && call.arguments[0] == 0)
    }
}

impl Stay {
    fn begin(thread: Weak, state: ThreadState, mark: Mark, is_daemon: bool) -> Stay {
        Stay { thread, record: Record::default(), since: Instant::now(), state, mark, is_daemon, role: None }
    }

    pub fn length(&self) -> Duration {
        self.since.elapsed()
    }
}
