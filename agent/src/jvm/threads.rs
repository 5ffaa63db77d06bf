//! Threads and their stacks.

use std::sync::OnceLock;
use std::time::{Duration, Instant};
use std::{mem, ptr, slice};

use jvmti_bindings::sys::jni::{jint, jthread};
use jvmti_bindings::sys::jvmti::*;

use super::{Env, Local, Method, Object, Result};

/// A method and an offset in it. A native frame has the offset 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Frame {
    pub method: Method,
    pub pc: u16,
}

impl Frame {
    pub(super) fn from_raw(frame: &jvmtiFrameInfo) -> Frame {
        Frame { method: Method::from_raw(frame.method), pc: frame.location.max(0) as u16 }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ThreadState(jint);

impl ThreadState {
    pub fn is_alive(self) -> bool {
        self.0 & JVMTI_THREAD_STATE_ALIVE != 0
    }

    pub fn is_runnable(self) -> bool {
        self.0 & JVMTI_THREAD_STATE_RUNNABLE != 0
    }

    /// Whether only the collector, a safepoint or the operating system can be keeping it from running.
    pub fn is_running_java(self) -> bool {
        self.is_runnable() && self.0 & (JVMTI_THREAD_STATE_IN_NATIVE | JVMTI_THREAD_STATE_SUSPENDED) == 0
    }

    /// It sleeps, waits on a monitor, or is parked.
    pub fn is_waiting(self) -> bool {
        self.0 & JVMTI_THREAD_STATE_WAITING != 0
    }

    pub fn is_sleeping(self) -> bool {
        self.0 & JVMTI_THREAD_STATE_SLEEPING != 0
    }

    pub fn is_parked(self) -> bool {
        self.0 & JVMTI_THREAD_STATE_PARKED != 0
    }

    pub fn is_in_object_wait(self) -> bool {
        self.0 & JVMTI_THREAD_STATE_IN_OBJECT_WAIT != 0
    }

    pub fn is_timed(self) -> bool {
        self.0 & JVMTI_THREAD_STATE_WAITING_WITH_TIMEOUT != 0
    }

    pub fn is_in_native(self) -> bool {
        self.0 & JVMTI_THREAD_STATE_IN_NATIVE != 0
    }

    pub fn has_ended(self) -> bool {
        self.0 & JVMTI_THREAD_STATE_TERMINATED != 0
    }

    /// Either may be all that keeps it from leaving its wait.
    pub fn is_suspended_or_interrupted(self) -> bool {
        self.0 & (JVMTI_THREAD_STATE_SUSPENDED | JVMTI_THREAD_STATE_INTERRUPTED) != 0
    }

    pub fn is_blocked_on_monitor(self) -> bool {
        self.0 & JVMTI_THREAD_STATE_BLOCKED_ON_MONITOR_ENTER != 0
    }
}

pub struct ThreadInfo<'t> {
    pub name: String,
    pub group: Option<Local<'t>>,
    pub is_daemon: bool,
}

impl<'t> Env<'t> {
    pub fn current_thread(self) -> Result<Local<'t>> {
        let mut thread = ptr::null_mut();
        // SAFETY: The result is a new local reference.
        unsafe {
            jvmti!(self.jvmti, GetCurrentThread, &mut thread)?;
            self.adopt(thread).ok_or_else(|| "the JVM has no current thread".into())
        }
    }

    /// Not of one instant: it can miss both a thread that ends meanwhile and one which that thread started.
    pub fn platform_threads(self) -> Result<Vec<Local<'t>>> {
        // SAFETY: The function returns a list of new local references.
        unsafe { self.locals(|count, list| jvmti!(self.jvmti, GetAllThreads, count, list)) }
    }

    /// Every platform thread with its newest frames, as they were at one safepoint.
    pub fn snapshot_threads(self, most_frames: usize) -> Result<Vec<(Local<'t>, Vec<Frame>)>> {
        let (mut list, mut count) = (ptr::null_mut(), 0);
        // SAFETY: The function makes one allocation for the list and its frames, and a local reference for each thread.
        unsafe {
            jvmti!(self.jvmti, GetAllStackTraces, most_frames as jint, &mut list, &mut count)?;
            self.expect_locals(count as usize);
            let convert = |info: &jvmtiStackInfo| {
                let frames =
                    (0..info.frame_count as usize).map(|index| Frame::from_raw(&*info.frame_buffer.add(index)));
                Some((self.adopt(info.thread)?, frames.collect()))
            };
            let threads = slice::from_raw_parts(list, count as usize).iter().filter_map(convert).collect();
            self.deallocate(list);
            Ok(threads)
        }
    }

    pub fn system_thread_group(self) -> Result<Local<'t>> {
        // SAFETY: The function returns a list of new local references.
        let groups = unsafe { self.locals(|count, list| jvmti!(self.jvmti, GetTopThreadGroups, count, list)) }?;
        groups.into_iter().next().ok_or_else(|| "the JVM has no thread group".into())
    }

    pub fn thread_group_name(self, group: &Object) -> Result<String> {
        // SAFETY: Zero suits every field. The function allocates the name and makes the local reference.
        unsafe {
            let mut info: jvmtiThreadGroupInfo = mem::zeroed();
            jvmti!(self.jvmti, GetThreadGroupInfo, group.0, &mut info)?;
            drop(self.adopt(info.parent));
            Ok(self.take_text(info.name))
        }
    }

    pub fn thread_info(self, thread: &Object) -> Result<ThreadInfo<'t>> {
        // SAFETY: Zero suits every field. The function allocates the name and makes both local references.
        unsafe {
            let mut info: jvmtiThreadInfo = mem::zeroed();
            jvmti!(self.jvmti, GetThreadInfo, thread.0, &mut info)?;
            drop(self.adopt(info.context_class_loader));
            Ok(ThreadInfo {
                name: self.take_text(info.name),
                group: self.adopt(info.thread_group),
                is_daemon: info.is_daemon != 0,
            })
        }
    }

    pub fn is_virtual(self, thread: &Object) -> Result<bool> {
        Ok(self.class_name(&self.class_of(thread))? == "java.lang.VirtualThread")
    }

    /// A thread that cannot be asked about counts as ended.
    pub fn thread_state(self, thread: &Object) -> ThreadState {
        let mut state = 0;
        // SAFETY: The result goes to a local variable.
        let _ = unsafe { jvmti!(self.jvmti, GetThreadState, thread.0, &mut state) };
        ThreadState(state)
    }

    pub fn cpu_time(self, platform_thread: &Object) -> Result<Duration> {
        let mut nanos = 0;
        // SAFETY: The result goes to a local variable.
        unsafe { jvmti!(self.jvmti, GetThreadCpuTime, platform_thread.0, &mut nanos) }?;
        Ok(Duration::from_nanos(nanos.max(0) as u64))
    }

    /// Waits while a thread that has been let go is ready to run, and has used no more than `time_used`.
    pub fn await_turn_of(self, thread: &Object, time_used: Option<Duration>, let_go: Instant) {
        const TIME_TO_BE_SCHEDULED: Duration = Duration::from_millis(20);
        while let_go.elapsed() < TIME_TO_BE_SCHEDULED
            && self.thread_state(thread).is_running_java()
            && self.cpu_time(thread).is_ok_and(|now| Some(now) == time_used)
        {
            std::thread::sleep(Duration::from_micros(60));
        }
    }

    /// Newest first.
    pub fn frames(self, thread: &Object, most: usize) -> Result<Vec<Frame>> {
        let mut buffer = Vec::with_capacity(most);
        let mut count = 0;
        // SAFETY: The buffer has room for `most` frames, and the function says how many it has written.
        unsafe {
            jvmti!(self.jvmti, GetStackTrace, thread.0, 0, most as jint, buffer.as_mut_ptr(), &mut count)?;
            buffer.set_len(count as usize);
        }
        Ok(buffer.iter().map(Frame::from_raw).collect())
    }

    /// Newest first, down to the oldest.
    pub fn whole_stack(self, thread: &Object, expected_depth: usize) -> Result<Vec<Frame>> {
        let mut room = 2 * expected_depth + 256;
        loop {
            let frames = self.frames(thread, room)?;
            if frames.len() < room {
                return Ok(frames);
            }
            room *= 8;
        }
    }

    pub fn frame_count(self, thread: &Object) -> Result<u32> {
        let mut count = 0;
        // SAFETY: The result goes to a local variable.
        unsafe { jvmti!(self.jvmti, GetFrameCount, thread.0, &mut count) }?;
        Ok(count as u32)
    }

    /// The current thread's second newest frame.
    pub fn calling_frame(self) -> Option<Frame> {
        let (mut method, mut location) = (ptr::null_mut(), 0);
        // SAFETY: A null thread is the current one, and the results go to local variables.
        unsafe { jvmti!(self.jvmti, GetFrameLocation, ptr::null_mut(), 1, &mut method, &mut location) }.ok()?;
        Some(Frame::from_raw(&jvmtiFrameInfo { method, location }))
    }

    pub fn contended_monitor(self, thread: &Object) -> Option<Local<'t>> {
        let mut monitor = ptr::null_mut();
        // SAFETY: The result is null or a new local reference.
        unsafe {
            jvmti!(self.jvmti, GetCurrentContendedMonitor, thread.0, &mut monitor).ok()?;
            self.adopt(monitor)
        }
    }

    /// The virtual thread that this platform thread is running, if any.
    pub fn mounted_thread(self, carrier: &Object) -> Option<Local<'t>> {
        static GET_VIRTUAL_THREAD: OnceLock<Option<jvmtiExtensionFunction>> = OnceLock::new();
        let function =
            (*GET_VIRTUAL_THREAD.get_or_init(|| self.extension("com.sun.hotspot.functions.GetVirtualThread")))?;
        let mut thread: jthread = ptr::null_mut();
        // SAFETY: The extension takes a thread and a place for its result, which is null or a new local reference.
        unsafe {
            super::status("GetVirtualThread", function(self.jvmti, carrier.0, &raw mut thread)).ok()?;
            self.adopt(thread)
        }
    }

    fn extension(self, id: &str) -> Option<jvmtiExtensionFunction> {
        let mut found = None;
        // SAFETY: The function returns a list in which every string and array is an allocation of its own.
        unsafe {
            for info in self.list(|count, list| jvmti!(self.jvmti, GetExtensionFunctions, count, list)).ok()? {
                if self.take_text(info.id) == id {
                    found = info.func;
                }
                (0..info.param_count as usize).for_each(|index| self.deallocate((*info.params.add(index)).name));
                self.deallocate(info.params);
                self.deallocate(info.short_description);
                self.deallocate(info.errors);
            }
        }
        found
    }
}
