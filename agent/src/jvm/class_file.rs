//! Copies a loaded class's class file, which JVMTI shows only to a retransformation.
//!
//! The hook takes the copy and returns invalid bytes. The retransformation then fails, so nothing is redefined and no
//! compiled code is thrown away.

use std::cell::Cell;
use std::ffi::{c_char, c_uchar};
use std::{ptr, slice};

use jvmti_bindings::sys::jni::{JNIEnv, jclass, jint, jobject};
use jvmti_bindings::sys::jvmti::{JVMTI_DISABLE, JVMTI_ENABLE, JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, jvmtiEnv};

use super::{Env, Object, Result, entry};

thread_local! {
    static WANTED: Cell<jclass> = const { Cell::new(ptr::null_mut()) };
    static COPY: Cell<Option<Vec<u8>>> = const { Cell::new(None) };
}

impl Env<'_> {
    pub fn class_file(self, class: &Object) -> Result<Vec<u8>> {
        // SAFETY: This event has no per-thread switch, so the thread is null.
        let switch = |mode| unsafe {
            jvmti!(self.jvmti, SetEventNotificationMode, mode, JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, ptr::null_mut())
        };
        switch(JVMTI_ENABLE)?;
        WANTED.set(class.0);
        // SAFETY: The list is one live class.
        let outcome = unsafe { jvmti!(self.jvmti, RetransformClasses, 1, &class.0) };
        WANTED.set(ptr::null_mut());
        let copy = COPY.take();
        switch(JVMTI_DISABLE)?;
        copy.ok_or_else(|| outcome.err().unwrap_or_else(|| "the JVM did not show the class file".into()))
    }
}

pub(super) unsafe extern "system" fn on_class_file(
    jvmti: *mut jvmtiEnv,
    jni: *mut JNIEnv,
    class: jclass,
    _loader: jobject,
    _name: *const c_char,
    _protection_domain: jobject,
    length: jint,
    bytes: *const c_uchar,
    new_length: *mut jint,
    new_bytes: *mut *mut c_uchar,
) {
    const INVALID: [u8; 8] = [0; 8];
    entry::shielded(|| {
        let wanted = WANTED.get();
        // SAFETY: The JVM's arguments are valid during the callback, `wanted` is borrowed by `class_file` further up
        // this stack, and the new bytes are allocated as JVMTI requires.
        unsafe {
            if wanted.is_null() || class.is_null() || !entry::env(jni).is_same(&Object(class), &Object(wanted)) {
                return;
            }
            let mut invalid = ptr::null_mut();
            if jvmti!(jvmti, Allocate, INVALID.len() as i64, &mut invalid).is_ok() {
                ptr::copy_nonoverlapping(INVALID.as_ptr(), invalid, INVALID.len());
                (*new_length, *new_bytes) = (INVALID.len() as jint, invalid);
            }
            COPY.set(Some(slice::from_raw_parts(bytes, length as usize).to_vec()));
        }
    });
}
