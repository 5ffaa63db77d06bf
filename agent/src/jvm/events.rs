//! Joins the JVM, and passes its events to the [`Handlers`]. No panic gets past these functions.

use std::cell::Cell;
use std::ffi::c_void;
use std::ptr;
use std::sync::atomic::Ordering;

use jvmti_bindings::sys::jni::{JNIEnv, JavaVM, jint, jmethodID, jthread};
use jvmti_bindings::sys::jvmti::*;

use super::handlers::{HANDLERS, Handlers, InspectorId, handlers};
use super::vm::{JVMTI, VM, current_env, env, has_virtual_threads, new_jvmti, potential, shielded};
use super::{Env, Frame, Object, Result, class_file, identity};

thread_local! {
    /// Steps that the agent's own calls into Java make are not the program's.
    static IS_IN_STEP: Cell<bool> = const { Cell::new(false) };
}

/// Joins a JVM that is starting. If the agent is named twice, it joins once.
///
/// # Safety
/// `vm` must be the JVM's own pointer.
pub unsafe fn join_at_start(vm: *mut JavaVM, handlers: Handlers) -> Result<()> {
    HANDLERS.get_or_init(|| handlers);
    if VM.swap(vm, Ordering::SeqCst).is_null() { subscribe() } else { Ok(()) }
}

/// Joins a JVM that is running, unless that has been done.
///
/// # Safety
/// `vm` must be the JVM's own pointer, and the result must not outlive the JVM's call.
pub unsafe fn join_live<'t>(vm: *mut JavaVM, handlers: Handlers) -> Result<Env<'t>> {
    HANDLERS.get_or_init(|| handlers);
    VM.store(vm, Ordering::SeqCst);
    if JVMTI.load(Ordering::SeqCst).is_null() {
        join_running_jvm()?;
    }
    current_env().ok_or_else(|| "the JVM is exiting".into())
}

fn join_running_jvm() -> Result<()> {
    let jvmti = new_jvmti()?;
    identity::require_hotspot(jvmti)?;
    let mut capabilities = reading_capabilities(jvmti);
    capabilities.set_can_get_current_contended_monitor(potential(jvmti).can_get_current_contended_monitor());
    listen(jvmti, &capabilities, &[JVMTI_EVENT_VM_DEATH])?;
    JVMTI.store(jvmti, Ordering::SeqCst);
    Ok(())
}

/// Takes only capabilities that cost nothing while they are not used, except on JDK 8.
fn subscribe() -> Result<()> {
    let jvmti = new_jvmti()?;
    identity::require_hotspot(jvmti)?;
    JVMTI.store(jvmti, Ordering::SeqCst);
    let mut capabilities = reading_capabilities(jvmti);
    // Granted only now, but from then on to every inspector.
    capabilities.set_can_generate_single_step_events(true);
    capabilities.set_can_get_current_contended_monitor(true);
    // With it, a class gets its probes again when another agent retransforms it.
    capabilities.set_can_retransform_classes(true);
    capabilities.set_can_generate_garbage_collection_events(true);
    listen(
        jvmti,
        &capabilities,
        &[JVMTI_EVENT_VM_DEATH, JVMTI_EVENT_GARBAGE_COLLECTION_FINISH, JVMTI_EVENT_VM_START, JVMTI_EVENT_VM_INIT],
    )
}

/// What a running JVM grants too.
fn reading_capabilities(jvmti: *mut jvmtiEnv) -> jvmtiCapabilities {
    let mut capabilities = jvmtiCapabilities::default();
    capabilities.set_can_get_bytecodes(true);
    capabilities.set_can_get_constant_pool(true);
    capabilities.set_can_get_line_numbers(true);
    capabilities.set_can_get_source_file_name(true);
    capabilities.set_can_get_thread_cpu_time(true);
    capabilities.set_can_support_virtual_threads(has_virtual_threads(jvmti));
    // JDK 8 has no other way to show a frame. The price is that its compiler does no escape analysis.
    if identity::is_java_8(jvmti) {
        let potential = potential(jvmti);
        capabilities.set_can_access_local_variables(potential.can_access_local_variables());
        capabilities.set_can_get_owned_monitor_stack_depth_info(potential.can_get_owned_monitor_stack_depth_info());
    }
    capabilities
}

pub(super) fn listen(jvmti: *mut jvmtiEnv, capabilities: &jvmtiCapabilities, events: &[jvmtiEvent]) -> Result<()> {
    let mut callbacks = jvmtiEventCallbacks::default();
    callbacks.VMStart = Some(on_early_start);
    callbacks.VMInit = Some(on_init);
    callbacks.VMDeath = Some(on_death);
    callbacks.GarbageCollectionFinish = Some(on_collection);
    callbacks.ClassFileLoadHook = Some(class_file::on_class_file);
    // SAFETY: Both structures are copied by the JVM, which is told the size of the second. The events are global.
    unsafe {
        jvmti!(jvmti, AddCapabilities, capabilities)?;
        jvmti!(jvmti, SetEventCallbacks, &callbacks, size_of_val(&callbacks) as jint)?;
        for &event in events {
            jvmti!(jvmti, SetEventNotificationMode, JVMTI_ENABLE, event, ptr::null_mut())?;
        }
    }
    Ok(())
}

impl Env<'_> {
    /// Runs `body` as this unstarted `Thread`, a daemon that Java code does not see.
    pub fn start_agent_thread(self, thread: &Object, body: ThreadBody) -> Result<()> {
        let (body, priority) = (Box::into_raw(Box::new(body)), JVMTI_THREAD_NORM_PRIORITY);
        // SAFETY: The thread reference is live. The new thread takes the box back, or else this one does.
        unsafe {
            jvmti!(self.jvmti, RunAgentThread, thread.0, Some(on_agent_thread), body.cast(), priority)
                .inspect_err(|_| drop(Box::from_raw(body)))
        }
    }
}

type ThreadBody = Box<dyn FnOnce(Env) + Send>;

unsafe extern "system" fn on_early_start(_jvmti: *mut jvmtiEnv, jni: *mut JNIEnv) {
    // SAFETY: The JVM passes the current thread's interface.
    shielded(|| (handlers().on_early_start)(unsafe { env(jni) }));
}

unsafe extern "system" fn on_init(_jvmti: *mut jvmtiEnv, jni: *mut JNIEnv, _thread: jthread) {
    // SAFETY: The JVM passes the current thread's interface.
    shielded(|| (handlers().on_start)(unsafe { env(jni) }));
}

unsafe extern "system" fn on_agent_thread(_jvmti: *mut jvmtiEnv, jni: *mut JNIEnv, body: *mut c_void) {
    // SAFETY: The JVM passes the current thread's interface, and the box that `start_agent_thread` made.
    let (env, body) = unsafe { (env(jni), Box::from_raw(body.cast::<ThreadBody>())) };
    shielded(|| body(env));
}

unsafe extern "system" fn on_death(_jvmti: *mut jvmtiEnv, _jni: *mut JNIEnv) {
    shielded(|| (handlers().on_death)());
}

unsafe extern "system" fn on_collection(_jvmti: *mut jvmtiEnv) {
    shielded(|| (handlers().on_collection)());
}

pub(super) unsafe extern "system" fn on_step(
    jvmti: *mut jvmtiEnv,
    jni: *mut JNIEnv,
    thread: jthread,
    method: jmethodID,
    location: jlocation,
) {
    if IS_IN_STEP.replace(true) {
        return;
    }
    // SAFETY: The JVM passes the current thread's interface.
    let env = unsafe { env(jni) };
    let frame = Frame::from_raw(&jvmtiFrameInfo { method, location });
    shielded(|| {
        (handlers().on_step)(env, InspectorId(jvmti.addr()), &Object(thread), frame);
        env.throw_what_is_due();
    });
    IS_IN_STEP.set(false);
}
