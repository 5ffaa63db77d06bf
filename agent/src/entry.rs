//! Where the JVM calls the agent. No panic gets past these functions.
//!
//! The JVM finds the native methods by name, which needs no permission for native access. `RegisterNatives` would make
//! it print a warning to standard output.

use std::ffi::{CStr, c_char, c_void};

use jvmti_bindings::sys::jni::{JNI_ERR, JNI_OK, JNIEnv, JavaVM, jclass, jint, jstring};

use crate::hold::instrument::{self, trips};
use crate::hold::{self, junit};
use crate::jdk::frames;
use crate::jvm::{self, Handlers};
use crate::{life, session};

const HANDLERS: Handlers = Handlers {
    on_early_start: frames::initialize_early,
    on_start: session::start,
    on_death: session::stop,
    on_collection: life::note_collection,
    on_step: hold::on_step,
    on_class_load: instrument::on_load,
};

/// If the agent is named twice, its last options hold.
#[unsafe(no_mangle)]
unsafe extern "system" fn Agent_OnLoad(vm: *mut JavaVM, options: *const c_char, _reserved: *mut c_void) -> jint {
    // SAFETY: The JVM passes null or a string that ends in a zero byte.
    let options = if options.is_null() { c"" } else { unsafe { CStr::from_ptr(options) } };
    let loaded = jvm::shielded(|| {
        session::configure(options.to_bytes());
        // SAFETY: The JVM passes its own pointer.
        session::warn_if_failed(unsafe { jvm::join_at_start(vm, HANDLERS) });
    });
    if loaded.is_some() { JNI_OK } else { JNI_ERR }
}

/// The argument is the path of the command's socket. A failure would make the JVM unload this library.
#[unsafe(no_mangle)]
unsafe extern "system" fn Agent_OnAttach(vm: *mut JavaVM, socket: *const c_char, _reserved: *mut c_void) -> jint {
    // SAFETY: The JVM passes null or a string that ends in a zero byte.
    let socket = if socket.is_null() { c"" } else { unsafe { CStr::from_ptr(socket) } };
    // SAFETY: The JVM passes its own pointer, and the round is over when this returns.
    jvm::shielded(|| session::attach::run(unsafe { jvm::join_live(vm, HANDLERS) }, socket.to_bytes()));
    JNI_OK
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_java_lang_HangproofHooks_hit(jni: *mut JNIEnv, _class: jclass, tag: jint) {
    // SAFETY: The JVM passes the current thread's interface.
    jvm::shielded(|| hold::on_probe(unsafe { jvm::env(jni) }, tag as u8));
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_java_lang_HangproofHooks_trip(jni: *mut JNIEnv, _class: jclass) {
    // SAFETY: The JVM passes the current thread's interface.
    let env = unsafe { jvm::env(jni) };
    // A trip that fails leaves the loop to the watchdog.
    jvm::shielded(|| trips::on_trip(env));
}

#[unsafe(no_mangle)]
extern "system" fn Java_hangproof_junit_Agent_greet(_jni: *mut JNIEnv, _class: jclass) {
    junit::note_extension();
}

/// Starts the watchdog in a JVM that is running tests. Gives null, or else why it could not.
#[unsafe(no_mangle)]
unsafe extern "system" fn Java_hangproof_test_Loader_start(
    jni: *mut JNIEnv,
    _class: jclass,
    options: jstring,
) -> jstring {
    // SAFETY: The JVM passes the current thread's interface, and the caller a string.
    let start = || unsafe { jvm::join_from_java(jni, options, HANDLERS, session::late::start) };
    // The panic hook has said what went wrong.
    jvm::shielded(start).unwrap_or(std::ptr::null_mut())
}
