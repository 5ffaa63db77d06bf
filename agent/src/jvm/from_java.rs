//! Joins a JVM whose Java code has loaded this library, and calls one of its native methods.

use std::mem::ManuallyDrop;
use std::ptr;

use jvmti_bindings::sys::jni::{JNI_OK, JNIEnv, jstring};
use jvmti_bindings::sys::jvmti::{JVMTI_EVENT_GARBAGE_COLLECTION_FINISH, jvmtiCapabilities};

use super::events::{join_live, listen};
use super::{Env, Handlers, Object, Result, vm};

/// Joins, and runs `work` on the text of `argument`. Gives what the method returns: null, or the reason for a failure.
///
/// # Safety
/// `jni` must be the current thread's, and `argument` a live string.
pub unsafe fn join_from_java(
    jni: *mut JNIEnv,
    argument: jstring,
    handlers: Handlers,
    work: fn(Env, &str) -> Result<()>,
) -> jstring {
    // SAFETY: The caller vouches for the interface, and neither result outlives this call.
    let (caller, joined) = unsafe { (vm::env(jni), join(vm::env(jni), handlers)) };
    let failure = joined.and_then(|env| work(env, &env.string_value(&Object(argument)))).err();
    let reason = failure.and_then(|failure| caller.new_string(&failure.0).ok());
    // The JVM takes the reference over.
    reason.map_or(ptr::null_mut(), |reason| ManuallyDrop::new(reason).0)
}

fn join(caller: Env, handlers: Handlers) -> Result<Env> {
    let mut vm = ptr::null_mut();
    // SAFETY: The JVM gives its own pointer, and the result lives no longer than the caller's interface.
    let env = unsafe {
        if jni!(caller, GetJavaVM, &mut vm) != JNI_OK {
            return Err("the JVM is exiting".into());
        }
        join_live(vm, handlers)?
    };
    // The watchdog learns from these that the heap is filling.
    let mut capabilities = jvmtiCapabilities::default();
    capabilities.set_can_generate_garbage_collection_events(true);
    listen(env.jvmti, &capabilities, &[JVMTI_EVENT_GARBAGE_COLLECTION_FINISH]).map(|()| env)
}
