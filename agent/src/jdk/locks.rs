//! A parked thread's place in the queue of a `java.util.concurrent` synchroniser.

use std::iter::successors;

use crate::jvm::{Argument, Env, Local, Object, Result};

const QUEUED_SYNCHRONISER: &str = "java.util.concurrent.locks.Abstract";
const LONGEST_QUEUE: usize = 2_000;

/// It is made anew for each wait.
pub fn queue_node<'t>(env: Env<'t>, synchroniser: &Object, thread: &Object) -> Option<Local<'t>> {
    let class = queue_class(env, synchroniser)?;
    let tail = env.read(synchroniser, env.field(&class, "tail").ok()?).object()?;
    let mut node_classes = successors(Some(env.class_of(&tail)), |class| env.superclass(class));
    let (waiter, previous) =
        node_classes.find_map(|it| env.field(&it, "waiter").ok().zip(env.field(&it, "prev").ok()))?;
    let mut nodes = successors(Some(tail), |node| env.read(node, previous).object()).take(LONGEST_QUEUE);
    nodes.find(|node| env.read(node, waiter).object().is_some_and(|it| env.is_same(&it, thread)))
}

/// From JDK 14 to 23, a thread that throws while it is parked leaves its node behind, and all later ones wait behind that.
pub fn cancel(env: Env, synchroniser: &Object, node: &Object) -> Result<()> {
    let class = queue_class(env, synchroniser).ok_or("it has no queue")?;
    let descriptor = format!("(L{}$Node;ZZ)I\0", env.class_name(&class)?.replace('.', "/"));
    let descriptor = std::ffi::CStr::from_bytes_with_nul(descriptor.as_bytes()).map_err(|_| "its name is odd")?;
    let no = Argument::Boolean(false);
    let arguments = [Argument::Object(synchroniser), Argument::Object(node), no, no];
    env.call(&env.function(&class, c"cancelAcquire", descriptor)?, &arguments).map(drop)
}

fn queue_class<'t>(env: Env<'t>, synchroniser: &Object) -> Option<Local<'t>> {
    let is_it = |name: String| name.starts_with(QUEUED_SYNCHRONISER) && name.contains("Queued") && !name.contains('$');
    successors(Some(env.class_of(synchroniser)), |class| env.superclass(class))
        .find(|class| env.class_name(class).is_ok_and(is_it))
}
