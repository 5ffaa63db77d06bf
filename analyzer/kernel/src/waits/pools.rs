//! A `ThreadPoolExecutor` whose workers never come back, and that can get no other, never runs what is in its queue.

use std::collections::BTreeSet;

use hangproof_trace::fact::{Datum, ObjectId};
use hangproof_world::{Location, Refusal, World, refusal};

use super::Moment;

/// The means by which the application could change that.
pub(super) const NAMES_OF_CHANGES: [&str; 5] =
    ["shutdownNow", "setCorePoolSize", "setMaximumPoolSize", "getQueue", "workQueue"];
/// These hand a task to nobody but the thread that takes it.
const QUEUES: [&str; 3] = ["ArrayBlockingQueue", "LinkedBlockingDeque", "LinkedBlockingQueue"];
const POOL: &str = "java/util/concurrent/ThreadPoolExecutor";
const WORKER_COUNT: i64 = (1 << 29) - 1;
const MOST_WORKERS: usize = 10_000;

/// The field is final.
pub fn queue(world: &mut World, pool: ObjectId) -> Result<ObjectId, Refusal> {
    world.follow(pool, "workQueue")?.ok_or_else(|| refusal!("a pool has no queue"))
}

pub fn is_unserved(
    world: &mut World,
    moment: &Moment,
    pool: ObjectId,
    sleepers: &BTreeSet<ObjectId>,
) -> Result<bool, Refusal> {
    if !world.class_of(pool)?.extends(POOL) {
        return Ok(false);
    }
    let queue = queue(world, pool)?;
    let class = world.class_of(queue)?;
    if !QUEUES.iter().any(|name| class.is(&format!("java/util/concurrent/{name}"))) {
        return Ok(false);
    }
    let is_unbounded =
        class.slot("capacity").is_some() && world.field(queue, "capacity")? == Datum::Bits(i32::MAX.into());
    let control = world.follow(pool, "ctl")?.ok_or_else(|| refusal!("a pool is being made"))?;
    let (Datum::Bits(control), Datum::Bits(limit)) = (
        world.field(control, "value")?,
        world.field(pool, if is_unbounded { "corePoolSize" } else { "maximumPoolSize" })?,
    ) else {
        return Ok(false);
    };
    let workers = workers(world, pool)?;
    let is_stuck = |thread: &ObjectId| sleepers.contains(thread) && moment.thread(*thread).is_some();
    let count = control & WORKER_COUNT;
    Ok(count >= limit.max(1) && workers.len() as i64 == count && workers.iter().all(is_stuck))
}

/// Whether a new task could wake a thread that waits for one of these.
pub(super) fn is_awaited(world: &mut World, queue: ObjectId, awaited: &BTreeSet<ObjectId>) -> Result<bool, Refusal> {
    for slot in 0..world.snapshot.object(queue)?.length {
        if matches!(world.snapshot.datum(Location::of(queue, slot))?, Datum::Object(part) if awaited.contains(&part)) {
            return Ok(true);
        }
    }
    Ok(awaited.contains(&queue))
}

/// The threads of its workers, from their `HashSet`.
pub fn workers(world: &mut World, pool: ObjectId) -> Result<BTreeSet<ObjectId>, Refusal> {
    let mut table = Some(pool);
    for name in ["workers", "map", "table"] {
        table = table.map(|object| world.follow(object, name)).transpose()?.flatten();
    }
    let mut threads = BTreeSet::new();
    let Some(table) = table else { return Ok(threads) };
    for index in 0..world.snapshot.object(table)?.length {
        let mut next = world.snapshot.datum(Location::of(table, index))?;
        for _ in 0..MOST_WORKERS {
            let Datum::Object(node) = next else { break };
            threads
                .extend(world.follow(node, "key")?.map(|worker| world.follow(worker, "thread")).transpose()?.flatten());
            next = world.field(node, "next")?;
        }
    }
    Ok(threads)
}
