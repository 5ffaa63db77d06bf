//! The JVM's own interfaces, from which every [`Env`] is made.

use std::marker::PhantomData;
use std::panic::{self, AssertUnwindSafe};
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering};

use jvmti_bindings::sys::jni::{JNI_OK, JNI_VERSION_1_8, JNIEnv, JavaVM, jint};
use jvmti_bindings::sys::jvmti::{JVMTI_VERSION_1_2, jvmtiCapabilities, jvmtiEnv};

use super::{Env, Result};

pub(super) static VM: AtomicPtr<JavaVM> = AtomicPtr::new(ptr::null_mut());
pub(super) static JVMTI: AtomicPtr<jvmtiEnv> = AtomicPtr::new(ptr::null_mut());

pub(super) fn has_virtual_threads(jvmti: *mut jvmtiEnv) -> bool {
    potential(jvmti).can_support_virtual_threads()
}

pub(super) fn potential(jvmti: *mut jvmtiEnv) -> jvmtiCapabilities {
    let mut potential = jvmtiCapabilities::default();
    // SAFETY: The environment is live, and the result goes to a local variable. On failure nothing is granted.
    let _ = unsafe { jvmti!(jvmti, GetPotentialCapabilities, &mut potential) };
    potential
}

pub(super) fn new_jvmti() -> Result<*mut jvmtiEnv> {
    interface(JVMTI_VERSION_1_2).ok_or_else(|| "this JVM does not offer JVMTI".into())
}

/// `None` on a thread that the JVM does not know.
pub(super) fn current_env<'t>() -> Option<Env<'t>> {
    // SAFETY: The JVM has just given the pointer for this thread.
    interface(JNI_VERSION_1_8).map(|jni| unsafe { env(jni) })
}

fn interface<T>(version: jint) -> Option<*mut T> {
    let vm = VM.load(Ordering::Relaxed);
    let mut interface = ptr::null_mut();
    // SAFETY: `vm` is null or the JVM's own pointer, which lasts as long as the process.
    let is_given = !vm.is_null() && unsafe { ((**vm).GetEnv)(vm, &mut interface, version) } == JNI_OK;
    is_given.then_some(interface.cast())
}

/// # Safety
/// `jni` must be the current thread's.
pub unsafe fn env<'t>(jni: *mut JNIEnv) -> Env<'t> {
    Env { jni, jvmti: JVMTI.load(Ordering::Relaxed), thread: PhantomData }
}

/// `None` if `work` panicked.
pub fn shielded<T>(work: impl FnOnce() -> T) -> Option<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).ok()
}

impl Env<'_> {
    /// False unless this agent, or another such as a debugger's, asked for single steps when the JVM started.
    pub fn can_step(self) -> bool {
        potential(self.jvmti).can_generate_single_step_events()
    }
}
