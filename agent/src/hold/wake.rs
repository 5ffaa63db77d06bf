//! Ends a wait with a `java.lang.Error`, where the JVM allows that.

use super::suspension::stop;
use crate::jdk::{Jdk, locks};
use crate::jvm::{Env, Inspector, Object, Result};

/// In these releases a queued synchroniser does not tidy up after a thread that throws while it is parked.
const UNTIDY_JDKS: std::ops::RangeInclusive<u32> = 14..=24;

/// Fails unless [`throw`] would end the thread's wait.
pub fn require_way_out(env: Env, thread: &Object) -> Result<()> {
    let state = env.thread_state(thread);
    Err(match () {
        _ if env.is_virtual(thread)? => "the JVM cannot throw in a virtual thread that waits",
        _ if state.is_waiting() => return Ok(()),
        _ if state.is_blocked_on_monitor() => "the JVM cannot take a thread out of the queue for a monitor",
        _ if state.is_in_native() => "the JVM cannot take a thread out of native code",
        _ => "the JVM cannot take a thread out of its wait for a class's initialiser",
    }
    .into())
}

pub fn throw(env: Env, jdk: &Jdk, thread: &Object, error: &Object) -> Result<()> {
    require_way_out(env, thread)?;
    let blocker = env.read(thread, jdk.park_blocker).object().filter(|_| UNTIDY_JDKS.contains(&env.java_version()));
    let inspector = Inspector::suspending(env, None)?;
    inspector.suspend(thread)?;
    let state = env.thread_state(thread);
    let node = blocker.as_ref().filter(|_| state.is_parked()).and_then(|it| locks::queue_node(env, it, thread));
    let stopped = match state.is_waiting() {
        true => stop(env, jdk, &inspector, thread, error, !state.is_parked()),
        false => Err("the thread has left its wait".into()),
    };
    inspector.resume(thread).and(stopped)?;
    blocker.zip(node).map_or(Ok(()), |(blocker, node)| locks::cancel(env, &blocker, &node))
}
