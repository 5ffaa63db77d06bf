//! A JVMTI environment that lasts for one check. It owns the tags and the means to hold a thread, and gives both up
//! when it is dropped.

use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, Ordering};
use std::time::Instant;

use jvmti_bindings::sys::jni::{jint, jlong};
use jvmti_bindings::sys::jvmti::*;

use super::{Env, InspectorId, Object, Result, events, vm};

/// HotSpot frees the table of a disposed environment's tags only at a later collection, which a hung program may never
/// have. So one that has grown large is emptied and used again.
static SPARE_TAGS: AtomicPtr<jvmtiEnv> = AtomicPtr::new(ptr::null_mut());

pub struct Inspector {
    pub(super) jvmti: *mut jvmtiEnv,
    /// The environment that has the tags. In a mere tagger it is the same one.
    tags: *mut jvmtiEnv,
    keeps_tags: AtomicBool,
    suspends: bool,
    /// Another inspector that has the means to suspend at present.
    suspender: Option<Arc<Inspector>>,
    /// For how many microseconds it has stopped all threads, in sum and at most at one time.
    stopped: AtomicU64,
    longest_stop: AtomicU64,
}

// SAFETY: A JVMTI environment may be used on every thread.
unsafe impl Send for Inspector {}
// SAFETY: As above, and at the same time.
unsafe impl Sync for Inspector {}

/// A number on an object. Zero means none.
pub type Tag = i64;

/// A reference that a heap walk has come upon.
pub struct Edge {
    pub link: Link,
    /// Zero for a root.
    pub source: Tag,
    pub source_class: Tag,
    pub target: Tag,
    pub target_class: Tag,
    /// Of a target that is an array, and else 0.
    pub length: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Link {
    /// From a Java frame of this thread. The newest frame has the index 0.
    Frame {
        thread: Tag,
        index: i32,
        /// Operands count on from the locals.
        slot: i32,
    },
    JniLocal {
        thread: Tag,
    },
    /// To a live thread's `Thread` object.
    Thread,
    JniGlobal,
    /// Before JDK 15, to each object whose monitor has had to make a thread wait.
    Monitor,
    OtherRoot,
    FieldOrElement,
    Static,
    /// To a class, or from a class to its loader or its constants.
    Metadata,
}

/// An object that is skipped along one edge is still visited if another edge to it is followed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Visit {
    Follow,
    Skip,
    Stop,
}

impl Inspector {
    pub fn stepping(env: Env, suspender: Option<Arc<Inspector>>) -> Result<Inspector> {
        Inspector::new(env, false, suspender)
    }

    /// Only one inspector or agent at a time may have the means to suspend, so those of `suspender` are borrowed.
    pub fn suspending(env: Env, suspender: Option<Arc<Inspector>>) -> Result<Inspector> {
        Inspector::new(env, true, suspender)
    }

    /// One for a check that holds no thread.
    pub fn tagging(env: Env) -> Result<Inspector> {
        let mut inspector = Inspector::tagger(env)?;
        inspector.tags = SPARE_TAGS.swap(ptr::null_mut(), Ordering::SeqCst);
        if inspector.tags.is_null() {
            inspector.tags = new_tags(env)?;
        } else {
            inspector.keep_tags();
        }
        Ok(inspector)
    }

    pub fn suspends(&self) -> bool {
        self.suspends
    }

    fn new(env: Env, suspends: bool, suspender: Option<Arc<Inspector>>) -> Result<Inspector> {
        let mut inspector = Inspector::tagging(env)?;
        (inspector.suspends, inspector.suspender) = (suspends, suspender);
        let mut capabilities = jvmtiCapabilities::default();
        capabilities.set_can_generate_single_step_events(!suspends);
        capabilities.set_can_suspend(suspends && inspector.suspender.is_none());
        capabilities.set_can_signal_thread(suspends);
        let mut callbacks = jvmtiEventCallbacks::default();
        callbacks.SingleStep = Some(events::on_step);
        // SAFETY: Both structures are copied by the JVM, which is told the size of the second.
        unsafe {
            jvmti!(inspector.jvmti, AddCapabilities, &capabilities)
                .map_err(|_| "another agent has taken the JVM's only means to hold a thread")?;
            jvmti!(inspector.jvmti, SetEventCallbacks, &callbacks, size_of_val(&callbacks) as jint)?;
        }
        Ok(inspector)
    }

    /// One that has tags of its own, and holds no thread.
    pub(super) fn tagger(env: Env) -> Result<Inspector> {
        let (jvmti, (keeps_tags, stopped, longest_stop)) = (new_tags(env)?, Default::default());
        Ok(Inspector { jvmti, tags: jvmti, keeps_tags, suspends: false, suspender: None, stopped, longest_stop })
    }

    /// Whether its tags will serve a later check, and so must all be taken off.
    pub fn keeps_tags(&self) -> bool {
        self.keeps_tags.load(Ordering::SeqCst)
    }

    pub fn keep_tags(&self) {
        self.keeps_tags.store(true, Ordering::SeqCst);
    }

    /// Fails while another agent has them.
    pub fn take_means_to_suspend(&self) -> Result<()> {
        let mut capabilities = jvmtiCapabilities::default();
        capabilities.set_can_suspend(self.suspender.is_none());
        // SAFETY: The structure is copied by the JVM.
        unsafe { jvmti!(self.jvmti, AddCapabilities, &capabilities) }
    }

    pub fn suspend(&self, thread: &Object) -> Result<()> {
        // SAFETY: The thread reference is live.
        unsafe { jvmti!(self.suspender.as_deref().unwrap_or(self).jvmti, SuspendThread, thread.0) }
    }

    /// Says for each thread whether this call suspended it. None is while another agent, such as a debugger's, has
    /// the right to suspend.
    pub fn suspend_each(&self, threads: &[&Object]) -> Vec<bool> {
        if let Some(suspender) = &self.suspender {
            return suspender.suspend_each(threads);
        }
        let list: Vec<_> = threads.iter().map(|thread| thread.0).collect();
        let mut results = vec![jvmtiError::INTERNAL; list.len()];
        // SAFETY: The references are live, and there is a result for each.
        let _ = self.take_means_to_suspend().and_then(|()| unsafe {
            jvmti!(self.jvmti, SuspendThreadList, list.len() as jint, list.as_ptr(), results.as_mut_ptr())
        });
        results.into_iter().map(|result| result == jvmtiError::NONE).collect()
    }

    pub fn resume(&self, thread: &Object) -> Result<()> {
        // SAFETY: The thread reference is live.
        unsafe { jvmti!(self.suspender.as_deref().unwrap_or(self).jvmti, ResumeThread, thread.0) }
    }

    /// Makes a suspended thread throw as soon as it is resumed.
    pub fn stop(&self, thread: &Object, throwable: &Object) -> Result<()> {
        // SAFETY: Both references are live.
        unsafe { jvmti!(self.jvmti, StopThread, thread.0, throwable.0) }
    }

    /// Does something that stops all threads.
    pub fn timed<T>(&self, work: impl FnOnce() -> T) -> T {
        let (start, result) = (Instant::now(), work());
        let micros = start.elapsed().as_micros() as u64;
        self.stopped.fetch_add(micros, Ordering::Relaxed);
        self.longest_stop.fetch_max(micros, Ordering::Relaxed);
        result
    }

    /// Keeps all threads stopped throughout `work`, so the stops inside it do not count again.
    pub fn timed_as_one<T>(&self, work: impl FnOnce() -> T) -> T {
        let stopped = self.stopped.load(Ordering::Relaxed);
        self.timed(|| {
            let result = work();
            self.stopped.store(stopped, Ordering::Relaxed);
            result
        })
    }

    /// In microseconds: the sum of all that was [`timed`](Self::timed), and the longest.
    pub fn stops(&self) -> [u64; 2] {
        [&self.stopped, &self.longest_stop].map(|micros| micros.load(Ordering::Relaxed))
    }

    pub fn id(&self) -> InspectorId {
        InspectorId(self.jvmti.addr())
    }

    /// HotSpot may bring every thread to a safepoint for this.
    pub fn set_stepping(&self, thread: &Object, is_on: bool) -> Result<()> {
        let mode = if is_on { JVMTI_ENABLE } else { JVMTI_DISABLE };
        // SAFETY: The thread reference is live.
        self.timed(|| unsafe { jvmti!(self.jvmti, SetEventNotificationMode, mode, JVMTI_EVENT_SINGLE_STEP, thread.0) })
    }

    pub fn tag(&self, object: &Object) -> Result<Tag> {
        let mut tag = 0;
        // SAFETY: The reference is live, and the result goes to a local variable.
        unsafe { jvmti!(self.tags, GetTag, object.0, &mut tag) }?;
        Ok(tag)
    }

    pub fn set_tag(&self, object: &Object, tag: Tag) -> Result<()> {
        // SAFETY: The reference is live.
        unsafe { jvmti!(self.tags, SetTag, object.0, tag) }
    }

    /// Walks the heap from its roots with every Java thread stopped, and says whether it came to the end.
    /// `visitor` runs on the JVM's own thread, and must not call into the JVM.
    pub fn walk_heap(&self, deadline: Instant, mut visitor: impl FnMut(&Edge) -> Visit + Send) -> Result<bool> {
        let mut walk = Walk { visitor: &mut visitor, deadline, edges: 0, is_stopped: false };
        let callbacks = jvmtiHeapCallbacks { heap_reference_callback: Some(on_edge), ..Default::default() };
        let (any_class, all_roots, data) = (ptr::null_mut(), ptr::null_mut(), (&raw mut walk).cast());
        // SAFETY: `walk` outlives the call, and only `on_edge` touches it meanwhile.
        self.timed(|| unsafe { jvmti!(self.tags, FollowReferences, 0, any_class, all_roots, &callbacks, data) })?;
        Ok(!walk.is_stopped)
    }
}

impl Drop for Inspector {
    fn drop(&mut self) {
        let unwanted = if self.keeps_tags() { SPARE_TAGS.swap(self.tags, Ordering::SeqCst) } else { self.tags };
        for jvmti in [self.jvmti].into_iter().chain(Some(unwanted).filter(|&it| !it.is_null() && it != self.jvmti)) {
            // SAFETY: The environment is ours, and HotSpot keeps its memory until no callback of it is running.
            let _ = unsafe { jvmti!(jvmti, DisposeEnvironment) };
        }
    }
}

fn new_tags(env: Env) -> Result<*mut jvmtiEnv> {
    let (jvmti, mut capabilities) = (vm::new_jvmti()?, jvmtiCapabilities::default());
    capabilities.set_can_tag_objects(true);
    capabilities.set_can_support_virtual_threads(vm::has_virtual_threads(env.jvmti));
    // SAFETY: The structure is copied by the JVM.
    unsafe { jvmti!(jvmti, AddCapabilities, &capabilities) }.map(|()| jvmti)
}

struct Walk<'v> {
    visitor: &'v mut (dyn FnMut(&Edge) -> Visit + Send),
    deadline: Instant,
    edges: u64,
    is_stopped: bool,
}

unsafe extern "system" fn on_edge(
    kind: jvmtiHeapReferenceKind,
    info: *const jvmtiHeapReferenceInfo,
    target_class: jlong,
    source_class: jlong,
    _size: jlong,
    target: *mut jlong,
    source: *mut jlong,
    length: jint,
    walk: *mut c_void,
) -> jint {
    const EDGES_PER_LOOK_AT_THE_CLOCK: u64 = 256;
    // SAFETY: `walk` is the one that `walk_heap` passed. The JVM fills in `info` for the two kinds that read it, and
    // the tag pointers are valid, except that a root has no source.
    let (walk, edge) = unsafe {
        let link = match kind {
            JVMTI_HEAP_REFERENCE_FIELD | JVMTI_HEAP_REFERENCE_ARRAY_ELEMENT => Link::FieldOrElement,
            JVMTI_HEAP_REFERENCE_STATIC_FIELD => Link::Static,
            JVMTI_HEAP_REFERENCE_STACK_LOCAL => {
                let root = (*info).stack_local;
                Link::Frame { thread: root.thread_tag, index: root.depth, slot: root.slot }
            }
            JVMTI_HEAP_REFERENCE_JNI_LOCAL => Link::JniLocal { thread: (*info).jni_local.thread_tag },
            JVMTI_HEAP_REFERENCE_THREAD => Link::Thread,
            JVMTI_HEAP_REFERENCE_JNI_GLOBAL => Link::JniGlobal,
            JVMTI_HEAP_REFERENCE_MONITOR => Link::Monitor,
            _ if source.is_null() => Link::OtherRoot,
            _ => Link::Metadata,
        };
        let source = source.as_ref().copied().unwrap_or(0);
        (
            &mut *walk.cast::<Walk>(),
            Edge { link, source, source_class, target: *target, target_class, length: length.max(0) as u32 },
        )
    };
    walk.is_stopped |= walk.edges.is_multiple_of(EDGES_PER_LOOK_AT_THE_CLOCK) && Instant::now() >= walk.deadline;
    walk.edges += 1;
    let visit = if walk.is_stopped { None } else { vm::shielded(|| (walk.visitor)(&edge)) };
    match visit {
        Some(Visit::Follow) => JVMTI_VISIT_OBJECTS,
        Some(Visit::Skip) => 0,
        Some(Visit::Stop) | None => {
            walk.is_stopped = true;
            JVMTI_VISIT_ABORT
        }
    }
}
