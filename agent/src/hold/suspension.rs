//! Holds a thread by suspending it, and reads its frames.
//!
//! A JVM that was started without the agent grants neither single steps nor access to locals. So the analyzer runs ahead
//! from wherever the thread stops. The thread stays in its compiled code, and is at full speed the moment it is let go.

mod code;
mod compiled;
mod processor;
mod raw;
mod resume_timer;
mod stream;
mod values;
mod walk;

use std::ops::RangeInclusive;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use hangproof_bytecode::access;
use hangproof_trace::event::{self, Conclusion};
use hangproof_trace::fact::Stance;

use super::{Hold, Progress, Record, junit};
use crate::jdk::Jdk;
use crate::jdk::frames::LiveFrame;
use crate::jdk::structs::Vm;
use crate::jdk::task::{Reads, Task};
use crate::jvm::{Env, Failure, Frame, Global, Inspector, Object, Result};
use crate::life;
use resume_timer::ResumeTimer;
pub use values::numbers_in_frame;
use values::{join, references};
use walk::Walk;

/// The releases whose frames are known to be laid out as [`walk`] expects.
const READABLE_JDKS: RangeInclusive<u32> = 11..=25;
const FIRST_JDK_THAT_STOPS_AT_ONCE: u32 = 14;
const TIME_TO_STOP: Duration = Duration::from_secs(5);
const MOMENT: Duration = Duration::from_micros(60);
/// Before an `Error` is thrown, each depth of call inside the loop is tried this often before the next is allowed.
const TRIES_PER_DEPTH: u32 = 40;
/// After this any depth will do, since a recursion only gets deeper.
const TIME_TO_FIND_A_PLACE: Duration = Duration::from_secs(1);

const RUNNING: &str = "the thread is running";

pub fn require_readable_frames(env: Env) -> Result<()> {
    if cfg!(any(target_arch = "x86_64", target_arch = "aarch64")) && READABLE_JDKS.contains(&env.java_version()) {
        return Ok(());
    }
    Err("attaching reads the frames of JDK 11 to 25 on x86-64 and AArch64 only; start this JVM with the agent".into())
}

/// The thread goes free when this is dropped.
pub struct Suspension<'t> {
    env: Env<'t>,
    jdk: &'t Jdk,
    inspector: &'t Inspector,
    thread: &'t Object,
    vm: Result<Vm>,
    timer: Result<ResumeTimer<'t>>,
    held: Result<()>,
    /// Set while it may be seized: since when it has run, and how much processor time it had used by then.
    released: Option<(Instant, Option<Duration>)>,
    /// At the moment of the suspension, since a sleep runs out all the same.
    was_asleep: bool,
    /// The threads that were alive before the first suspension. Every later one was started by one of them.
    first_threads: Result<Vec<Global>>,
    /// The earliest count since which the thread has read no byte.
    quiet_since: Option<Reads>,
}

impl<'t> Suspension<'t> {
    /// The thread is never held for longer than `limit` at a time.
    pub fn new(
        env: Env<'t>,
        jdk: &'t Jdk,
        inspector: &'t Arc<Inspector>,
        thread: &'t Object,
        limit: Duration,
    ) -> Suspension<'t> {
        let vm = require_readable_frames(env).and_then(|()| Vm::open());
        let timer = ResumeTimer::start(env, inspector.clone(), thread, limit);
        let first_threads = env.platform_threads().and_then(|all| all.iter().map(|it| env.global(it)).collect());
        Suspension {
            env,
            jdk,
            inspector,
            thread,
            vm,
            timer,
            held: Err(RUNNING.into()),
            released: Some((Instant::now(), None)),
            was_asleep: false,
            first_threads,
            quiet_since: None,
        }
    }

    pub fn ensure_ready(&self) -> Result<()> {
        self.vm.as_ref().map_err(Clone::clone).and(self.timer()).map(drop)
    }

    fn move_on(&mut self) {
        self.release();
        life::nap(MOMENT);
        self.seize();
    }

    fn suspend(&mut self) {
        // An interrupted thread clears its flag and makes the exception while the JVM still calls it asleep.
        let was_idle = self.task().is_some_and(Task::is_idle);
        let is_alive = || self.env.thread_state(self.thread).is_alive();
        let watched = self.ensure_ready().and_then(|()| self.timer()?.watch());
        self.held = watched.and_then(|()| {
            self.inspector.suspend(self.thread).map_err(|it| if is_alive() { it } else { "the thread ended".into() })
        });
        self.timer.iter().filter(|_| self.held.is_err()).for_each(ResumeTimer::cancel);
        self.was_asleep = self.held.is_ok() && was_idle && self.is_asleep().unwrap_or(false);
        let reads = self.task().and_then(Task::reads);
        self.quiet_since =
            self.quiet_since.filter(|&old| reads.is_some_and(|new| new.got_nothing_since(old))).or(reads);
    }

    fn task(&self) -> Option<Task> {
        Task::of(self.vm.as_ref().ok()?, self.jdk.address_of_thread(self.env, self.thread).ok()?)
    }

    /// A thread's state says that it waits from before `Object.wait` has decided whether to throw.
    fn is_asleep(&self) -> Result<bool> {
        let (state, vm) = (self.env.thread_state(self.thread), self.vm.as_ref().map_err(Clone::clone)?);
        if state.is_runnable() || state.is_sleeping() {
            return Ok(state.is_sleeping());
        }
        let monitor = vm.either("Thread::_current_waiting_monitor", "JavaThread::_current_waiting_monitor");
        Ok(vm.word(vm.at(self.jdk.address_of_thread(self.env, self.thread)?, monitor)?)? != 0)
    }

    fn timer(&self) -> Result<&ResumeTimer<'t>> {
        self.timer.as_ref().map_err(Clone::clone)
    }

    fn walk(&self, places: &[Frame]) -> Result<(Walk<'_>, Stance)> {
        self.ensure_held()?;
        values::start_walk(self.env, self.jdk, self.vm.as_ref().map_err(Clone::clone)?, self.thread, places)
    }
}

impl Hold for Suspension<'_> {
    fn recorder(&self, _is_probed: bool) -> event::Recorder {
        event::Recorder::Ahead
    }

    fn has_started(&self, thread: &Object) -> bool {
        self.timer().is_ok_and(|timer| self.env.is_same(&timer.thread, thread))
    }

    fn may_have_been_interrupted(&self) -> bool {
        let are_alive = |threads: &Vec<Global>| threads.iter().all(|thread| self.env.thread_state(thread).is_alive());
        self.was_asleep && !self.first_threads.as_ref().is_ok_and(are_alive)
    }

    fn may_be_taking_input(&self) -> bool {
        let newest = self.env.frames(self.thread, 1).ok().and_then(|frames| frames.first().copied());
        let method = newest.and_then(|frame| self.env.describe_method(frame.method).ok());
        let is_reading =
            method.is_none_or(|method| method.modifiers & access::NATIVE != 0 && method.name.starts_with("read"));
        let counts = self.task().and_then(Task::reads).zip(self.quiet_since);
        is_reading && !counts.is_some_and(|(new, old)| new.got_nothing_since(old) && new.calls > old.calls)
    }

    /// A compiled frame that stands at a call reads everything anew afterwards.
    fn may_keep_values(&self) -> bool {
        match self.env.frames(self.thread, 1).and_then(|places| self.walk(&places)) {
            Ok((walk, stance)) => stance == Stance::Before && walk.has_met_compiled_code,
            Err(_) => true,
        }
    }

    fn ensure_held(&self) -> Result<()> {
        self.held.clone()?;
        self.timer()?.ensure_not_fired()
    }

    fn poll(&self) -> (Vec<Record>, Progress) {
        (Vec::new(), self.ensure_held().map_or_else(Progress::Lost, |()| Progress::Held))
    }

    fn stance(&self) -> Result<Stance> {
        self.walk(&self.env.frames(self.thread, 1)?)
            .map(|(_, stance)| if stance == Stance::InNative && self.was_asleep { Stance::Asleep } else { stance })
    }

    /// The operands of a native frame are the references that its code has made.
    fn frames(&self, count: u32) -> Result<Vec<LiveFrame>> {
        let env = self.env;
        self.ensure_held()?;
        let places = env.frames(self.thread, count.min(env.frame_count(self.thread)?) as usize)?;
        let (mut walk, _) = self.walk(&places)?;
        while walk.frames.len() < places.len() {
            walk.pass_caller()?;
        }
        // From JDK 16 on this also puts together the objects that a compiler took apart.
        let roots = self.inspector.stack_roots(env, self.thread, places.len())?;
        let frames = places.into_iter().zip(walk.frames).enumerate();
        frames.map(|(index, (place, raw))| join(env, place, raw, &roots[index])).collect()
    }

    fn glimpse(&self, count: u32, may_stop: bool) -> Result<Vec<LiveFrame>> {
        let env = self.env;
        self.ensure_held()?;
        let places = env.frames(self.thread, count.min(env.frame_count(self.thread)?) as usize)?;
        let walked = self.walk(&places).map(|(mut walk, _)| {
            while walk.frames.len() < places.len() && walk.pass_caller().is_ok() {}
            walk.frames
        });
        let mut raw = walked.unwrap_or_default().into_iter();
        let roots = if may_stop { self.inspector.stack_roots(env, self.thread, places.len())? } else { Vec::new() };
        let read = |(index, place): (usize, Frame)| {
            let roots = roots.get(index).map_or(&[][..], Vec::as_slice);
            let whole = raw.next().and_then(|raw| join(env, place, raw, roots).ok());
            whole.map_or_else(|| references(env, place, roots), Ok)
        };
        places.into_iter().enumerate().map(read).collect()
    }

    fn release(&mut self) {
        if self.ensure_held().is_ok() {
            let released = (Instant::now(), self.env.cpu_time(self.thread).ok());
            self.lose(RUNNING.into());
            self.released = Some(released);
        }
    }

    /// Waits until the thread has had a processor.
    fn seize(&mut self) {
        let Some((start, time_used)) = self.released.take() else { return };
        self.env.await_turn_of(self.thread, time_used, start);
        self.suspend();
    }

    fn lose(&mut self, reason: Failure) {
        self.released = None;
        if std::mem::replace(&mut self.held, Err(reason)).is_ok() {
            // This fails only for a thread that has ended.
            let _ = self.inspector.resume(self.thread);
        }
        self.timer.iter().for_each(ResumeTimer::cancel);
    }

    /// Lets the thread go with a `java.lang.Error`. The less deep it is in the loop's calls, the less likely it is to
    /// be halfway through something, such as taking a lock.
    fn throw(mut self: Box<Self>, conclusion: &Conclusion) -> Result<()> {
        let (env, message, loop_depth) = (self.env, &conclusion.text, conclusion.loop_depth);
        let error = self.jdk.error(env, message)?;
        junit::note_error(env, self.jdk, self.thread, &error)?;
        let began = Instant::now();
        for attempt in 0.. {
            self.ensure_held()?;
            match env.frame_count(self.thread)?.checked_sub(loop_depth) {
                None => return Err("the thread has left the loop".into()),
                Some(calls) if calls <= attempt / TRIES_PER_DEPTH || began.elapsed() > TIME_TO_FIND_A_PLACE => break,
                Some(_) => self.move_on(),
            }
        }
        stop(env, self.jdk, self.inspector, self.thread, &error, self.was_asleep)
    }
}

/// Makes a suspended thread throw.
///
/// The JVM also interrupts the thread, to wake it. That would make its next file channel close itself. A thread in
/// `sleep` or `wait` needs the flag in order to wake, and clears it by itself.
pub fn stop(
    env: Env,
    jdk: &Jdk,
    inspector: &Inspector,
    thread: &Object,
    error: &Object,
    is_asleep: bool,
) -> Result<()> {
    let must_clear = !is_asleep && !jdk.is_interrupted(env, thread, false)?;
    inspector.stop(thread, error)?;
    // Before JDK 14 the JVM does all that a moment later.
    let deadline = Instant::now() + TIME_TO_STOP;
    while must_clear
        && !jdk.is_interrupted(env, thread, true)?
        && env.java_version() < FIRST_JDK_THAT_STOPS_AT_ONCE
        && Instant::now() < deadline
    {
        thread::sleep(MOMENT);
    }
    Ok(())
}

impl Drop for Suspension<'_> {
    fn drop(&mut self) {
        self.lose("the check is over".into());
    }
}
