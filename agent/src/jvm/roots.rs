//! The references in a thread's frames. A heap walk shows them without the capability to read locals.

use std::ffi::c_void;
use std::ptr;

use jvmti_bindings::sys::jni::{jint, jlong};
use jvmti_bindings::sys::jvmti::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Env, Frame, Global, Inspector, Object, Result, Tag};

/// The search for the tagged objects takes the square of their number.
const MOST_ROOTS: usize = 6_000;
/// Before this, the stacks are the first roots, and a walk that is given up among the roots skips a pass over the heap.
const FIRST_JDK_WITH_VIRTUAL_THREADS: u32 = 19;

pub struct StackRoot {
    pub frame: Frame,
    /// Operands count on from the locals. None for a reference that the newest frame's native code has made.
    pub slot: Option<usize>,
    pub object: Global,
}

/// The threads have the tags from 1 on.
struct Search {
    threads: Tag,
    frames: usize,
    stacks_come_first: bool,
    found: Vec<Found>,
}

struct Found {
    thread: Tag,
    index: usize,
    frame: Frame,
    slot: Option<usize>,
    tag: Tag,
}

impl Search {
    fn is_thread(&self, tag: Tag) -> bool {
        (1..=self.threads).contains(&tag)
    }

    fn note(&mut self, thread: Tag, index: usize, frame: jvmtiFrameInfo, slot: Option<usize>, tag: &mut Tag) {
        // A proof needs all of its one thread's roots.
        if !self.is_thread(thread) || index >= self.frames || (self.threads > 1 && self.found.len() == MOST_ROOTS) {
            return;
        }
        if *tag == 0 {
            *tag = self.threads + 1 + self.found.len() as Tag;
        }
        self.found.push(Found { thread, index, frame: Frame::from_raw(&frame), slot, tag: *tag });
    }
}

impl Inspector {
    /// For each of the thread's newest frames. It stops every thread for about as long as a thread dump does.
    pub fn stack_roots(&self, env: Env, thread: &Object, frames: usize) -> Result<Vec<Vec<StackRoot>>> {
        let mut roots: Vec<Vec<StackRoot>> = (0..frames).map(|_| Vec::new()).collect();
        for (_, index, root) in self.roots_of_each(env, &[thread], frames)? {
            roots[index].push(root.ok_or("an object on the thread's stack has been collected")?);
        }
        Ok(roots)
    }

    /// The same for several threads in one stop. Each root comes with the position of its thread and the index of its
    /// frame, and is `None` if its object has been collected since. Some may be left out.
    pub fn roots_of_each(
        &self,
        env: Env,
        threads: &[&Object],
        frames: usize,
    ) -> Result<Vec<(usize, usize, Option<StackRoot>)>> {
        let tagger = Inspector::tagger(env)?;
        threads.iter().zip(1..).try_for_each(|(thread, tag)| tagger.set_tag(thread, tag))?;
        let stacks_come_first = env.java_version() < FIRST_JDK_WITH_VIRTUAL_THREADS;
        let mut search = Search { threads: threads.len() as Tag, frames, stacks_come_first, found: Vec::new() };
        let callbacks = jvmtiHeapCallbacks { heap_reference_callback: Some(on_root), ..Default::default() };
        let (any_class, all_roots, data) = (ptr::null_mut(), ptr::null_mut(), (&raw mut search).cast());
        // SAFETY: `search` outlives the call, and only `on_root` touches it meanwhile.
        self.timed(|| unsafe { jvmti!(tagger.jvmti, FollowReferences, 0, any_class, all_roots, &callbacks, data) })?;

        let tags = Vec::from_iter(FxHashSet::from_iter(search.found.iter().map(|found| found.tag)));
        if tags.is_empty() {
            return Ok(Vec::new());
        }
        // SAFETY: The count is that of the tags, and the function returns a list of new local references.
        let tagged = unsafe {
            env.locals(|count, list| {
                jvmti!(
                    tagger.jvmti,
                    GetObjectsWithTags,
                    tags.len() as jint,
                    tags.as_ptr(),
                    count,
                    list,
                    ptr::null_mut()
                )
            })
        }?;
        let objects = tagged.into_iter().map(|object| Ok((tagger.tag(&object)?, object)));
        let objects = objects.collect::<Result<FxHashMap<_, _>>>()?;
        let root = |Found { thread, index, frame, slot, tag }| {
            let object = objects.get(&tag).map(|object| env.global(object)).transpose()?;
            Ok((thread as usize - 1, index, object.map(|object| StackRoot { frame, slot, object })))
        };
        search.found.into_iter().map(root).collect()
    }
}

unsafe extern "system" fn on_root(
    kind: jvmtiHeapReferenceKind,
    info: *const jvmtiHeapReferenceInfo,
    _target_class: jlong,
    _source_class: jlong,
    _size: jlong,
    target: *mut jlong,
    _source: *mut jlong,
    _length: jint,
    search: *mut c_void,
) -> jint {
    // SAFETY: `search` is the one that `roots_of_each` passed, and the JVM passes a valid tag.
    let (search, tag) = unsafe { (&mut *search.cast::<Search>(), &mut *target) };
    match kind {
        JVMTI_HEAP_REFERENCE_STACK_LOCAL => {
            // SAFETY: The JVM fills in this variant for this kind.
            let root = unsafe { (*info).stack_local };
            let frame = jvmtiFrameInfo { method: root.method, location: root.location };
            search.note(root.thread_tag, root.depth as usize, frame, Some(root.slot as usize), tag);
            0
        }
        JVMTI_HEAP_REFERENCE_JNI_LOCAL => {
            // SAFETY: As above.
            let root = unsafe { (*info).jni_local };
            if root.depth == 0 && !root.method.is_null() {
                search.note(root.thread_tag, 0, jvmtiFrameInfo { method: root.method, location: 0 }, None, tag);
            }
            0
        }
        JVMTI_HEAP_REFERENCE_THREAD if search.stacks_come_first => 0,
        _ if search.stacks_come_first => JVMTI_VISIT_ABORT,
        // A virtual thread's frames hang from its object.
        _ if search.is_thread(*tag) => JVMTI_VISIT_OBJECTS,
        _ => 0,
    }
}
