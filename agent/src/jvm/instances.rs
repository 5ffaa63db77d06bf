//! Finds every instance of some classes, also those that no root leads to.

use std::ffi::c_void;
use std::ptr;

use jvmti_bindings::sys::jni::{jint, jlong};
use jvmti_bindings::sys::jvmti::*;

use super::{Env, Global, Inspector, Local, Result, Tag};

const WANTED_CLASS: Tag = 1;
const INSTANCE: Tag = 2;

impl Inspector {
    /// Subclasses must be listed too. It stops every thread for one pass over the whole heap, garbage included.
    /// `None` if there are more than `most`.
    pub fn instances<'t>(&self, env: Env<'t>, classes: &[&Global], most: usize) -> Result<Option<Vec<Local<'t>>>> {
        let tagger = Inspector::tagger(env)?;
        classes.iter().try_for_each(|class| tagger.set_tag(class, WANTED_CLASS))?;
        let callbacks = jvmtiHeapCallbacks { heap_iteration_callback: Some(on_instance), ..Default::default() };
        // The JVM tests for one class much faster than for a tag.
        let only_class = if let [class] = classes { class.0 } else { ptr::null_mut() };
        let mut room = most + 1;
        let (filter, data) = (JVMTI_HEAP_FILTER_CLASS_UNTAGGED, (&raw mut room).cast());
        // SAFETY: `room` outlives the call, and only `on_instance` touches it meanwhile.
        self.timed(|| unsafe { jvmti!(tagger.jvmti, IterateThroughHeap, filter, only_class, &callbacks, data) })?;
        if room == 0 {
            return Ok(None);
        }
        // SAFETY: One tag is passed, and the function returns a list of new local references.
        unsafe {
            env.locals(|count, list| {
                jvmti!(tagger.jvmti, GetObjectsWithTags, 1, &INSTANCE, count, list, ptr::null_mut())
            })
        }
        .map(Some)
    }
}

unsafe extern "system" fn on_instance(
    _class: jlong,
    _size: jlong,
    tag: *mut jlong,
    _length: jint,
    room: *mut c_void,
) -> jint {
    // SAFETY: `room` is the one that `instances` passed, and the JVM passes a valid tag.
    let (room, tag) = unsafe { (&mut *room.cast::<usize>(), &mut *tag) };
    (*room, *tag) = (room.saturating_sub(1), INSTANCE);
    if *room == 0 { JVMTI_VISIT_ABORT } else { 0 }
}
