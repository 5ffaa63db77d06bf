//! The class-file hook, which passes classes to their handler as they load.

use std::ffi::{c_char, c_uchar};
use std::{ptr, slice};

use jvmti_bindings::sys::jni::{JNIEnv, jclass, jint, jobject};
use jvmti_bindings::sys::jvmti::{JVMTI_ENABLE, JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, jvmtiEnv};

use super::{Env, Object, Result, handlers, text, vm};

impl Env<'_> {
    pub fn hook_class_files(self) -> Result<()> {
        let event = JVMTI_EVENT_CLASS_FILE_LOAD_HOOK;
        // SAFETY: This event has no per-thread switch, so the thread is null.
        unsafe { jvmti!(self.jvmti, SetEventNotificationMode, JVMTI_ENABLE, event, ptr::null_mut()) }
    }
}

pub(super) unsafe extern "system" fn on_class_file(
    jvmti: *mut jvmtiEnv,
    jni: *mut JNIEnv,
    _class: jclass,
    loader: jobject,
    name: *const c_char,
    _protection_domain: jobject,
    length: jint,
    bytes: *const c_uchar,
    new_length: *mut jint,
    new_bytes: *mut *mut c_uchar,
) {
    vm::shielded(|| {
        // SAFETY: The JVM's arguments are valid during the callback, and the new bytes are allocated as JVMTI requires.
        unsafe {
            let (env, bytes) = (vm::env(jni), slice::from_raw_parts(bytes, length as usize));
            let replacement = if loader.is_null() {
                None
            } else {
                (handlers::handlers().on_class_load)(env, &Object(loader), text::decode_c_string(name), bytes)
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
