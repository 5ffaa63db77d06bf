//! The class-file hook. It passes classes to their handler, and copies a loaded class's class file.
//!
//! JVMTI shows that file only to a retransformation, and as it was before it got probes. The hook takes the copy and
//! returns invalid bytes. The retransformation then fails, so nothing is redefined and no compiled code is thrown away.

use std::cell::Cell;
use std::ffi::{c_char, c_uchar};
use std::{ptr, slice};

use jvmti_bindings::sys::jni::{JNIEnv, jclass, jint, jobject};
use jvmti_bindings::sys::jvmti::{JVMTI_DISABLE, JVMTI_ENABLE, JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, jvmtiEnv};

use super::{Env, Object, Result, events, text};

thread_local! {
    static WANTED: Cell<jclass> = const { Cell::new(ptr::null_mut()) };
    static COPY: Cell<Option<Vec<u8>>> = const { Cell::new(None) };
}

impl Env<'_> {
    pub fn hook_class_files(self, is_on: bool) -> Result<()> {
        let mode = if is_on { JVMTI_ENABLE } else { JVMTI_DISABLE };
        // SAFETY: This event has no per-thread switch, so the thread is null.
        unsafe { jvmti!(self.jvmti, SetEventNotificationMode, mode, JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, ptr::null_mut()) }
    }

    pub fn class_file(self, class: &Object) -> Result<Vec<u8>> {
        self.hook_class_files(true)?;
        WANTED.set(class.0);
        // SAFETY: The list is one live class.
        let outcome = unsafe { jvmti!(self.jvmti, RetransformClasses, 1, &class.0) };
        WANTED.set(ptr::null_mut());
        let copy = COPY.take();
        self.hook_class_files((events::handlers().wants_classes)())?;
        copy.ok_or_else(|| outcome.err().unwrap_or_else(|| "the JVM did not show the class file".into()))
    }
}

pub(super) unsafe extern "system" fn on_class_file(
    jvmti: *mut jvmtiEnv,
    jni: *mut JNIEnv,
    class: jclass,
    loader: jobject,
    name: *const c_char,
    _protection_domain: jobject,
    length: jint,
    bytes: *const c_uchar,
    new_length: *mut jint,
    new_bytes: *mut *mut c_uchar,
) {
    const INVALID: [u8; 8] = [0; 8];
    events::shielded(|| {
        let wanted = WANTED.get();
        // SAFETY: The JVM's arguments are valid during the callback, `wanted` is borrowed by `class_file` further up
        // this stack, and the new bytes are allocated as JVMTI requires.
        unsafe {
            let (env, bytes) = (events::env(jni), slice::from_raw_parts(bytes, length as usize));
            // HotSpot also passes `wanted` for a class that loads during the retransformation.
            let is_named = |wanted: String| wanted == text::decode_c_string(name).replace('/', ".");
            let is_wanted = !wanted.is_null()
                && !class.is_null()
                && env.is_same(&Object(class), &Object(wanted))
                && env.class_name(&Object(wanted)).is_ok_and(is_named);
            let replacement = if is_wanted {
                COPY.set(Some(bytes.to_vec()));
                Some(INVALID.to_vec())
            } else if loader.is_null() {
                None
            } else {
                (events::handlers().on_class_load)(env, &Object(loader), text::decode_c_string(name), bytes)
            };
            let mut memory = ptr::null_mut();
            if let Some(replacement) = replacement
                && jvmti!(jvmti, Allocate, replacement.len() as i64, &mut memory).is_ok()
            {
                ptr::copy_nonoverlapping(replacement.as_ptr(), memory, replacement.len());
                (*new_length, *new_bytes) = (replacement.len() as jint, memory);
            }
        }
    });
}
