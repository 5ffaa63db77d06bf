//! Who has a lock of `java.util.concurrent`, and whether a condition has been signalled.

use hangproof_trace::fact::{Datum, ObjectId};
use hangproof_trace::wait::{Purpose, State, Waiter};
use hangproof_world::{Location, Refusal, World};

use super::{Moment, Waker};

/// No more of a queue, and no more threads' tables, are read.
const MOST_READ: usize = 2_000;
const MOST_READERS: usize = 100;

/// Only its owner can unlock a reentrant lock, and the field is null while it has none.
pub fn of_lock(world: &mut World, lock: ObjectId) -> Result<Waker, Refusal> {
    Ok(owned_by(world.follow(lock, "exclusiveOwnerThread")?.into_iter().collect()))
}

/// A reader also waits for a writer that is ahead of it in the queue, since only the first there may take the lock.
pub fn of_read_write_lock(
    world: &mut World,
    moment: &Moment,
    waiter: &Waiter,
    lock: ObjectId,
    is_reader: bool,
) -> Result<Waker, Refusal> {
    let mut owners = Vec::from_iter(world.follow(lock, "exclusiveOwnerThread")?);
    if is_reader {
        let is_queued = |thread: &ObjectId| {
            let state = moment.thread(*thread).map(|it| &it.state);
            state == Some(&State::Parked { blocker: Some(lock), is_timed: false })
        };
        let tail = world.follow(lock, "tail")?;
        let ahead = threads_along(world, tail, "prev")?.into_iter().skip_while(|&it| it != waiter.thread).skip(1);
        owners.extend(ahead.filter(is_queued).last().filter(|_| owners.is_empty()));
        return Ok(owned_by(owners));
    }
    // The first reader clears this field when it lets go. Any other counts its holds in a `ThreadLocal`.
    owners.extend(world.follow(lock, "firstReader")?);
    let counter = world.field(lock, "readHolds")?;
    let is_asleep = |it: &&Waiter| !matches!(it.state, State::Running | State::Endless) && it.stack.depth > 0;
    let mut others: Vec<&Waiter> = moment.threads().iter().filter(is_asleep).collect();
    others.sort_by_key(|it| it.purpose != Purpose::Work);
    for thread in others.iter().take(MOST_READERS).map(|it| it.thread) {
        if let Some(holds) = thread_local(world, thread, counter)?
            && matches!(world.field(holds, "count")?, Datum::Bits(1..))
            && !owners.contains(&thread)
        {
            owners.push(thread);
        }
    }
    Ok(owned_by(owners))
}

/// A thread that has been signalled has left the condition's own queue, and waits for the lock.
pub fn of_condition(world: &mut World, waiter: &Waiter, condition: ObjectId) -> Result<Waker, Refusal> {
    let first = world.follow(condition, "firstWaiter")?;
    if threads_along(world, first, "nextWaiter")?.contains(&waiter.thread) {
        return Ok(Waker::Reachers(condition));
    }
    let Some(lock) = world.follow(condition, "this$0")? else { return Ok(Waker::AnyThread) };
    let class = world.class_of(lock)?;
    // It has let go of the lock, so that it cannot be the owner of one that anybody else can unlock.
    if class.is_jdk() && class.name.starts_with("java/util/concurrent/locks/Reentrant") {
        return of_lock(world, lock);
    }
    Ok(Waker::AnyThread)
}

fn owned_by(owners: Vec<ObjectId>) -> Waker {
    if owners.is_empty() { Waker::AnyThread } else { Waker::Owners(owners) }
}

fn threads_along(world: &mut World, mut next: Option<ObjectId>, link: &str) -> Result<Vec<ObjectId>, Refusal> {
    let mut threads = Vec::new();
    for _ in 0..MOST_READ {
        let Some(node) = next else { break };
        // The field was renamed in JDK 14.
        let name = if world.class_of(node)?.slot("waiter").is_some() { "waiter" } else { "thread" };
        threads.extend(world.follow(node, name)?);
        next = world.follow(node, link)?;
    }
    Ok(threads)
}

fn thread_local(world: &mut World, thread: ObjectId, key: Datum) -> Result<Option<ObjectId>, Refusal> {
    let Some(map) = world.follow(thread, "threadLocals")? else { return Ok(None) };
    let Some(table) = world.follow(map, "table")? else { return Ok(None) };
    for index in 0..world.snapshot.object(table)?.length.min(MOST_READ as u32) {
        if let Datum::Object(entry) = world.snapshot.datum(Location::of(table, index))?
            && world.field(entry, "referent")? == key
        {
            return world.follow(entry, "value");
        }
    }
    Ok(None)
}
