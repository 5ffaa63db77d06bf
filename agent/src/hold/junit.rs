//! The agent's side of the JUnit extension: a thread that runs a test is thrown out of a hang, whatever `on-hang` says.
//!
//! Such a thread has a `hangproof.junit.Watch` among its inheritable thread-local values. The mark lives there, and not
//! in the agent, so that the extension can hand it to a thread that JUnit starts, and so that it ends with its thread.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::jdk::Jdk;
use crate::jvm::{Argument, Env, Local, Object, Result};

const WATCH_CLASS: &str = "hangproof.junit.Watch";

static IS_IN_USE: AtomicBool = AtomicBool::new(false);

/// One call of a test method, or of a method that sets one up.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Test(i64);

pub fn note_extension() {
    IS_IN_USE.store(true, Ordering::SeqCst);
}

pub fn test_of(env: Env, thread: &Object) -> Option<Test> {
    let jdk = IS_IN_USE.load(Ordering::SeqCst).then(|| Jdk::shared(env))?.ok()?;
    let watch = watch_of(env, &jdk, thread)?;
    number_of(env, &watch).map(Test)
}

/// Leaves a test's first error with the extension, which fails the test even if the error is caught.
pub fn note_error(env: Env, jdk: &Jdk, thread: &Object, error: &Object) -> Result<()> {
    let Some(watch) = watch_of(env, jdk, thread) else { return Ok(()) };
    let mut fields = env.fields(&env.class_of(&watch))?.into_iter();
    let hang = fields.find(|(field, member)| {
        !field.is_static && member.name == "hang" && member.descriptor == "Ljava/lang/Throwable;"
    });
    if let Some((field, _)) = hang.filter(|&(field, _)| env.read(&watch, field).object().is_none()) {
        env.set_field(&watch, field, error);
    }
    if !env.is_same(&*env.current_thread()?, thread) {
        // The error is worth throwing without a stack trace too.
        let _ = copy_stack_trace(env, thread, error);
    }
    Ok(())
}

/// An error that the agent's thread has made would otherwise lead nowhere.
fn copy_stack_trace(env: Env, thread: &Object, error: &Object) -> Result<()> {
    let (threads, errors) = (env.boot_class("java.lang.Thread")?, env.boot_class("java.lang.Throwable")?);
    let get = env.function(&threads, c"getStackTrace", c"()[Ljava/lang/StackTraceElement;")?;
    // An override would be the application's code.
    let selected = env.function(&env.class_of(thread), c"getStackTrace", c"()[Ljava/lang/StackTraceElement;")?;
    if selected.method() != get.method() {
        return Ok(());
    }
    let set = env.function(&errors, c"setStackTrace", c"([Ljava/lang/StackTraceElement;)V")?;
    let trace = env.call_for_object(&get, &[Argument::Object(thread)])?;
    env.call(&set, &[Argument::Object(error), Argument::Object(&trace)]).map(drop)
}

/// `None` while the watch is paused, and once it has ended.
fn number_of(env: Env, watch: &Object) -> Option<i64> {
    Some(env.read_named(watch, "number").ok()?.bits()).filter(|&number| number != 0)
}

fn watch_of<'t>(env: Env<'t>, jdk: &Jdk, thread: &Object) -> Option<Local<'t>> {
    if !IS_IN_USE.load(Ordering::SeqCst) {
        return None;
    }
    let read = |holder: &Object, name| env.read(holder, env.field(&env.class_of(holder), name).ok()?).object();
    let [_, inheritable] = jdk.thread_local_maps;
    let table = read(&*env.read(thread, inheritable).object()?, "table")?;
    let mut values = env.objects_in(&table).ok()?.into_iter().flatten().filter_map(|entry| read(&entry, "value"));
    values.find(|value| env.class_name(&env.class_of(value)).is_ok_and(|name| name == WATCH_CLASS))
}
