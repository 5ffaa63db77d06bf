//! The references in a thread's frames. A heap walk shows them without the capability to read locals.

use std::ffi::c_void;
use std::ptr;

use jvmti_bindings::sys::jni::{jint, jlong};
use jvmti_bindings::sys::jvmti::*;

use super::{Env, Frame, Global, Inspector, Object, Result, Tag};

const THREAD_TAG: Tag = 1;
/// Before this, the stacks are the first roots, and a walk that is given up among the roots skips a pass over the heap.
const FIRST_JDK_WITH_VIRTUAL_THREADS: u32 = 19;

pub struct StackRoot {
    pub frame: Frame,
    /// Operands count on from the locals. None for a reference that the newest frame's native code has made.
    pub slot: Option<usize>,
    pub object: Global,
}

struct Search {
    frames: usize,
    stacks_come_first: bool,
    /// Each with the index of its frame.
    found: Vec<(usize, Frame, Option<usize>, Tag)>,
}

impl Search {
    fn note(&mut self, index: usize, frame: jvmtiFrameInfo, slot: Option<usize>, tag: &mut Tag) {
        if *tag == 0 {
            *tag = THREAD_TAG + 1 + self.found.len() as Tag;
        }
        self.found.push((index, Frame::from_raw(&frame), slot, *tag));
    }
}

impl Inspector {
    /// For each of the thread's newest frames. It stops every thread for about as long as a thread dump does.
    pub fn stack_roots(&self, env: Env, thread: &Object, frames: usize) -> Result<Vec<Vec<StackRoot>>> {
        let tagger = Inspector::tagger(env)?;
        tagger.set_tag(thread, THREAD_TAG)?;
        let stacks_come_first = env.java_version() < FIRST_JDK_WITH_VIRTUAL_THREADS;
        let mut search = Search { frames, stacks_come_first, found: Vec::new() };
        let callbacks = jvmtiHeapCallbacks { heap_reference_callback: Some(on_root), ..Default::default() };
        let (any_class, all_roots, data) = (ptr::null_mut(), ptr::null_mut(), (&raw mut search).cast());
        // SAFETY: `search` outlives the call, and only `on_root` touches it meanwhile.
        self.timed(|| unsafe { jvmti!(tagger.jvmti, FollowReferences, 0, any_class, all_roots, &callbacks, data) })?;

        let mut roots: Vec<Vec<StackRoot>> = (0..frames).map(|_| Vec::new()).collect();
        for (index, frame, slot, tag) in search.found {
            // SAFETY: One tag is passed, and the function returns a list of new local references.
            let tagged = unsafe {
                env.locals(|count, list| {
                    jvmti!(tagger.jvmti, GetObjectsWithTags, 1, &tag, count, list, ptr::null_mut())
                })
            }?;
            let object = env.global(tagged.first().ok_or("an object on the thread's stack has been collected")?)?;
            roots[index].push(StackRoot { frame, slot, object });
        }
        Ok(roots)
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
    // SAFETY: `search` is the one that `stack_roots` passed, and the JVM passes a valid tag.
    let (search, tag) = unsafe { (&mut *search.cast::<Search>(), &mut *target) };
    match kind {
        JVMTI_HEAP_REFERENCE_STACK_LOCAL => {
            // SAFETY: The JVM fills in this variant for this kind.
            let root = unsafe { (*info).stack_local };
            if root.thread_tag == THREAD_TAG && (root.depth as usize) < search.frames {
                let frame = jvmtiFrameInfo { method: root.method, location: root.location };
                search.note(root.depth as usize, frame, Some(root.slot as usize), tag);
            }
            0
        }
        JVMTI_HEAP_REFERENCE_JNI_LOCAL => {
            // SAFETY: As above.
            let root = unsafe { (*info).jni_local };
            if root.thread_tag == THREAD_TAG && root.depth == 0 && search.frames > 0 && !root.method.is_null() {
                search.note(0, jvmtiFrameInfo { method: root.method, location: 0 }, None, tag);
            }
            0
        }
        JVMTI_HEAP_REFERENCE_THREAD if search.stacks_come_first => 0,
        _ if search.stacks_come_first => JVMTI_VISIT_ABORT,
        // A virtual thread's frames hang from its object.
        _ if *tag == THREAD_TAG => JVMTI_VISIT_OBJECTS,
        _ => 0,
    }
}
