//! Thin wrappers around JNI and JVMTI.
//!
//! They own the handles, the JVM's buffers and the pending exceptions. What they cannot check is left to the caller:
//! an object given as a class or a thread must be one, and a field or method must belong to the object it is used on.

/// Calls a JNI function for which the `jni` crate cannot serve. The crate lacks some, and where JNI may fail, it tells
/// exceptions apart by asking the thread's context class loader, which is application code.
macro_rules! jni {
    ($env:expr, $function:ident $(, $argument:expr)*) => {
        ((**$env.jni).$function)($env.jni $(, $argument)*)
    };
}

/// Calls a JVMTI function, and gives its status as a `Result`.
macro_rules! jvmti {
    ($jvmti:expr, $function:ident $(, $argument:expr)*) => {
        match (*(*$jvmti).functions).$function {
            Some(function) => $crate::jvm::status(stringify!($function), function($jvmti $(, $argument)*)),
            None => Err($crate::jvm::Failure::from(concat!("this JVM lacks ", stringify!($function)))),
        }
    };
}

mod calls;
mod class_file;
mod classes;
mod events;
mod from_java;
mod handlers;
mod handles;
mod hooks;
mod hotspot_handles;
mod identity;
mod inspector;
mod instances;
mod locals;
mod monitors;
mod orphan;
pub mod os;
mod roots;
mod text;
mod threads;
mod values;
mod vm;

use std::ffi::c_char;
use std::marker::PhantomData;
use std::{fmt, ptr, slice};

use jvmti_bindings::sys::jni::{JNIEnv, jint, jobject};
use jvmti_bindings::sys::jvmti::{jvmtiEnv, jvmtiError};

pub use calls::{Argument, Function};
pub use classes::Method;
pub use events::{join_at_start, join_live};
pub use from_java::join_from_java;
pub use handlers::{Handlers, InspectorId};
pub use handles::{Global, Local, Object, Weak};
pub use hotspot_handles::HandleReader;
pub use inspector::{Edge, Inspector, Link, Tag, Visit};
pub use orphan::spawn_orphan;
pub use roots::StackRoot;
pub use threads::{Frame, ThreadInfo, ThreadState};
pub use values::{Field, Kind, Value};
pub use vm::{env, shielded};

/// The current thread's access to the JVM.
#[derive(Clone, Copy)]
pub struct Env<'t> {
    jni: *mut JNIEnv,
    jvmti: *mut jvmtiEnv,
    thread: PhantomData<&'t ()>,
}

/// Why something could not be done, in words for the user.
#[derive(Clone, Debug)]
pub struct Failure(pub String);

pub type Result<T> = std::result::Result<T, Failure>;

impl From<&str> for Failure {
    fn from(reason: &str) -> Failure {
        Failure(reason.to_owned())
    }
}

impl From<hangproof_bytecode::Malformed> for Failure {
    fn from(malformed: hangproof_bytecode::Malformed) -> Failure {
        Failure(malformed.0)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

fn status(function: &str, error: jvmtiError) -> Result<()> {
    if error == jvmtiError::NONE { Ok(()) } else { Err(Failure(format!("{function} failed with {error}"))) }
}

impl<'t> Env<'t> {
    /// Lends the `jni` crate's view of this thread. No frame is pushed, so the local references that it makes last.
    fn with_jni<T>(self, work: impl FnOnce(&mut jni::Env<'t>) -> jni::errors::Result<T>) -> Result<T> {
        // SAFETY: The interface is this thread's. The guard does not leave this function.
        let mut guard = unsafe { jni::AttachGuard::from_unowned(self.jni.cast()) };
        work(guard.borrow_env_mut())
            .or_else(|error| self.take_exception().and(Err(Failure(format!("a JNI call failed: {error}")))))
    }

    /// For what fails only while an exception is pending, which the wrappers never allow.
    fn with_sure_jni<T>(self, work: impl FnOnce(&mut jni::Env<'t>) -> jni::errors::Result<T>) -> T {
        self.with_jni(work).expect("no exception is pending")
    }

    /// Runs a JVMTI function that allocates an array, and moves the array into Rust's memory.
    ///
    /// # Safety
    /// When `fill` succeeds, it must have stored a JVMTI allocation and the number of its elements.
    unsafe fn list<T>(self, fill: impl FnOnce(*mut jint, *mut *mut T) -> Result<()>) -> Result<Vec<T>> {
        let (mut count, mut start) = (0, ptr::null_mut());
        fill(&mut count, &mut start)?;
        if start.is_null() {
            return Ok(Vec::new());
        }
        // SAFETY: The caller vouches for the array. Its elements are plain C data, and it is not used after this.
        unsafe {
            let elements = slice::from_raw_parts(start, count as usize).iter().map(|item| ptr::read(item)).collect();
            self.deallocate(start);
            Ok(elements)
        }
    }

    /// # Safety
    /// As for [`Env::list`], and the elements must be new local references.
    unsafe fn locals(self, fill: impl FnOnce(*mut jint, *mut *mut jobject) -> Result<()>) -> Result<Vec<Local<'t>>> {
        // SAFETY: The caller vouches for `fill` and the references.
        unsafe {
            let references = self.list(fill)?;
            self.expect_locals(references.len());
            Ok(references.into_iter().filter_map(|raw| self.adopt(raw)).collect())
        }
    }

    /// Keeps `-Xcheck:jni` quiet about the references that JVMTI has just made.
    fn expect_locals(self, count: usize) {
        const SPARE: usize = 64;
        const MOST: usize = 1 << 16;
        // The `jni` crate would first ask for a pending exception, and that call would already draw the warning.
        // SAFETY: Any capacity may be asked for, and a refusal is cleared.
        unsafe {
            if jni!(self, EnsureLocalCapacity, (count + SPARE).min(MOST) as jint) != 0 {
                jni!(self, ExceptionClear);
            }
        }
    }

    /// # Safety
    /// `text` must be null, or a string that JVMTI allocated and that is not used again.
    unsafe fn take_text(self, text: *mut c_char) -> String {
        // SAFETY: The caller vouches for the string.
        unsafe {
            let decoded = text::decode_c_string(text);
            self.deallocate(text);
            decoded
        }
    }

    /// # Safety
    /// `memory` must be null, or a JVMTI allocation that is not used again.
    unsafe fn deallocate<T>(self, memory: *mut T) {
        // SAFETY: The caller vouches for the memory.
        let _ = unsafe { jvmti!(self.jvmti, Deallocate, memory.cast()) };
    }
}
