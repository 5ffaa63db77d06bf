//! What one thread waits for, and what could end its wait. This is all that the proof knows of the JDK's waits.

use std::rc::Rc;

use hangproof_trace::fact::{Datum, ObjectId};
use hangproof_trace::question::Question;
use hangproof_trace::wait::{Purpose, State, Waiter};
use hangproof_world::{Class, Method, Refusal, World, ask};

use super::{Moment, Waker, locks};

const CONCURRENT: &str = "java/util/concurrent/";
/// The JDK's methods that lie between the code which decides to wait and the JVM.
const PLUMBING: [&str; 17] = [
    "block",
    "compensatedBlock",
    "doYield",
    "managedBlock",
    "park",
    "parkAndCheckInterrupt",
    "parkNanos",
    "parkOnCarrierThread",
    "parkUntil",
    "parkVirtualThread",
    "sleep",
    "unmanagedBlock",
    "wait",
    "wait0",
    "yield",
    "yield0",
    "yieldContinuation",
];
/// A thread that parks in a class whose name starts so, on a blocker whose class does, stays until someone uses that.
const USED_THROUGH_BLOCKER: [(&str, &str, Kind); 13] = [
    ("locks/AbstractQueued", "CountDownLatch$Sync", Kind::Latch),
    ("locks/AbstractQueued", "Semaphore$", Kind::Semaphore),
    ("locks/StampedLock", "locks/StampedLock", Kind::StampedLock),
    ("CompletableFuture", "CompletableFuture$Signaller", Kind::Future),
    ("FutureTask", "FutureTask", Kind::Future),
    ("ForkJoinTask", "ForkJoinTask", Kind::Future),
    ("Phaser", "Phaser$QNode", Kind::Phaser),
    ("Exchanger", "Exchanger", Kind::Exchanger),
    ("SynchronousQueue", "SynchronousQueue$Transfer", Kind::Queue),
    ("SynchronousQueue", "SynchronousQueue", Kind::Queue),
    ("LinkedTransferQueue", "SynchronousQueue$Transfer", Kind::Queue),
    ("LinkedTransferQueue", "SynchronousQueue", Kind::Queue),
    ("LinkedTransferQueue", "LinkedTransferQueue", Kind::Queue),
];
/// When the time of such a pool's idle worker is up, it only ends.
const PLAIN_QUEUES: [&str; 4] =
    ["ArrayBlockingQueue", "LinkedBlockingDeque", "LinkedBlockingQueue", "SynchronousQueue"];

#[derive(Clone, Debug)]
pub struct Wait {
    pub kind: Kind,
    /// The monitor, synchroniser or thread.
    pub object: Option<ObjectId>,
    pub waker: Waker,
    /// Who has it, even if the wait has a time limit.
    pub owners: Vec<ObjectId>,
    pub is_timed: bool,
    /// An owner is in an infinite loop that keeps this lock.
    pub is_behind_loop: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Monitor,
    Notification,
    Join,
    Initialiser,
    Lock,
    ReadLock,
    WriteLock,
    StampedLock,
    Latch,
    Semaphore,
    Future,
    Condition,
    Phaser,
    Exchanger,
    Queue,
    /// Of a kind that is not known here.
    Park,
    Native,
    /// It runs or sleeps.
    None,
}

impl Wait {
    pub fn of(world: &mut World, moment: &Moment, waiter: &Waiter) -> Result<Wait, Refusal> {
        let (kind, object, waker, is_timed) = match waiter.state {
            _ if waiter.purpose == Purpose::Own => (Kind::None, None, Waker::Dormant, false),
            State::Running | State::Sleeping | State::Endless => (Kind::None, None, Waker::Outside, false),
            State::Native(ref child) => {
                let is_stuck = child.as_ref().is_some_and(|child| child.stuck_on.is_some());
                (Kind::Native, None, if is_stuck { Waker::AnyThread } else { Waker::Outside }, false)
            }
            State::Initialising { owner, .. } => (Kind::Initialiser, None, Waker::Owners(vec![owner]), false),
            State::Entering { monitor, owner } => {
                (Kind::Monitor, monitor, owner.map_or(Waker::AnyThread, |owner| Waker::Owners(vec![owner])), false)
            }
            State::Waiting { monitor, is_timed } => {
                let calls = calls(world, waiter)?;
                let (kind, waker) = on_monitor(world, &calls, monitor)?;
                (kind, monitor, waker, is_timed)
            }
            State::Parked { blocker, is_timed } => {
                let (kind, object, waker) = parked(world, moment, waiter, blocker)?;
                (kind, object, waker, is_timed)
            }
        };
        let owners = if let Waker::Owners(owners) = &waker { owners.clone() } else { Vec::new() };
        let waker = match waker {
            Waker::Dormant => Waker::Dormant,
            _ if kind != Kind::None && awaits_collector(world, waiter)? => Waker::Outside,
            _ if is_timed && is_spare_worker(world, waiter)? => Waker::Dormant,
            _ if is_timed => Waker::Outside,
            waker => waker,
        };
        let has_endless_owner = owners.iter().filter_map(|&it| moment.thread(it)).any(|it| it.state == State::Endless);
        let is_behind_loop = has_endless_owner && is_own_lock(world, waiter, kind, object)?;
        Ok(Wait { kind, object, waker, owners, is_timed, is_behind_loop })
    }

    /// Whether it could be dormant, and is none of the JVM's own.
    pub(super) fn may_end(waiter: &Waiter) -> bool {
        matches!(waiter.state, State::Parked { is_timed: true, .. }) && waiter.purpose != Purpose::Own
    }
}

/// The newest frames' methods, for as long as they are the JDK's, and without the plumbing on top.
fn calls(world: &mut World, waiter: &Waiter) -> Result<Vec<Rc<Method>>, Refusal> {
    let mut calls = Vec::new();
    for place in &waiter.stack.frames {
        let method = world.classes.method(place.method)?;
        if !method.class.is_jdk() {
            break;
        } else if !calls.is_empty() || !PLUMBING.contains(&&*method.name) {
            calls.push(method);
        }
    }
    Ok(calls)
}

fn on_monitor(world: &mut World, calls: &[Rc<Method>], monitor: Option<ObjectId>) -> Result<(Kind, Waker), Refusal> {
    let is_join = calls.first().is_some_and(|call| call.class.is("java/lang/Thread") && call.name == "join");
    let kind = if is_join { Kind::Join } else { Kind::Notification };
    let Some(monitor) = monitor else { return Ok((kind, Waker::AnyThread)) };
    // The JVM notifies a thread's monitor by itself, and hands out the others from tables that no walk shows.
    let class = world.class_of(monitor)?;
    let is_public = class.is_hidden()
        || class.is_jdk() && class.name.starts_with("java/lang/invoke/")
        || ["java/lang/Thread", "java/lang/String", "java/lang/Throwable"].iter().any(|name| class.extends(name));
    Ok(match () {
        _ if is_join => (kind, Waker::Owners(vec![monitor])),
        _ if is_public => (kind, Waker::AnyThread),
        _ => (kind, Waker::Reachers(monitor)),
    })
}

fn parked(
    world: &mut World,
    moment: &Moment,
    waiter: &Waiter,
    blocker: Option<ObjectId>,
) -> Result<(Kind, Option<ObjectId>, Waker), Refusal> {
    let calls = calls(world, waiter)?;
    let unknown = (Kind::Park, blocker, Waker::AnyThread);
    let Some((site, name)) = calls.first().and_then(|call| Some((call, call.class.name.strip_prefix(CONCURRENT)?)))
    else {
        return Ok(unknown);
    };
    let is_in_task = name == "ForkJoinTask" && site.name == "awaitDone";
    let Some(blocker) = (if is_in_task { receiver(world, moment, waiter, site).or(blocker) } else { blocker }) else {
        return Ok((if is_in_task { Kind::Future } else { Kind::Park }, None, Waker::AnyThread));
    };
    let class = world.class_of(blocker)?;
    if name.starts_with("locks/AbstractQueued") {
        if name.ends_with("$ConditionObject") && class.id == site.class.id {
            return Ok((Kind::Condition, Some(blocker), locks::of_condition(world, waiter, blocker)?));
        } else if extends(&class, "locks/ReentrantLock$Sync") {
            return Ok((Kind::Lock, Some(blocker), locks::of_lock(world, blocker)?));
        } else if extends(&class, "locks/ReentrantReadWriteLock$Sync") {
            let is_reader = calls.iter().any(|call| call.name.contains("Shared"));
            let waker = locks::of_read_write_lock(world, moment, waiter, blocker, is_reader)?;
            return Ok((if is_reader { Kind::ReadLock } else { Kind::WriteLock }, Some(blocker), waker));
        } else if let Some(thread) = joined_virtual_thread(world, moment, &calls, blocker)? {
            return Ok((Kind::Join, Some(thread), Waker::Owners(vec![thread])));
        }
    }
    let known = USED_THROUGH_BLOCKER.iter().find(|(at, on, _)| name.starts_with(at) && extends(&class, on));
    Ok(known.map_or(unknown, |&(.., kind)| (kind, Some(blocker), Waker::Reachers(blocker))))
}

/// Whether it or a superclass is the JDK's, with a name that starts so in `java.util.concurrent`.
fn extends(class: &Class, start: &str) -> bool {
    class.lineage().any(|it| it.is_jdk() && it.name.strip_prefix(CONCURRENT).is_some_and(|it| it.starts_with(start)))
}

/// Up to JDK 21 a `ForkJoinTask` parks without a blocker.
fn receiver(world: &mut World, moment: &Moment, waiter: &Waiter, site: &Method) -> Option<ObjectId> {
    let position = |waiter: &Waiter| {
        let is_named = matches!(waiter.state, State::Parked { blocker: Some(_), .. });
        waiter.stack.frames.iter().position(|place| place.method == site.id).filter(|_| !is_named)
    };
    let this = (waiter.thread, position(waiter)?, site.id, 0);
    // Each such question stops the program, so one is asked for all.
    let holdings = moment.receivers.get_or_init(|| {
        let threads = moment.threads().iter().filter(|it| position(it).is_some()).map(|it| it.thread);
        ask!(world, Question::Holdings(threads.collect()), Holdings).unwrap_or_default()
    });
    holdings.iter().find(|it| (it.thread, it.index as usize, it.place.method, it.slot) == this).map(|it| it.object)
}

/// A virtual thread has a latch that only its own end counts down.
fn joined_virtual_thread(
    world: &mut World,
    moment: &Moment,
    calls: &[Rc<Method>],
    latch: ObjectId,
) -> Result<Option<ObjectId>, Refusal> {
    if !calls.iter().any(|call| call.class.is("java/lang/VirtualThread") && call.name == "joinNanos") {
        return Ok(None);
    }
    for thread in moment.threads().iter().filter(|it| it.is_virtual) {
        if let Some(own) = world.follow(thread.thread, "termination")?
            && world.field(own, "sync")? == Datum::Object(latch)
        {
            return Ok(Some(thread.thread));
        }
    }
    Ok(None)
}

/// Whether the application asks for a lock that no model can stand for. A loop's proof does not see those of the JDK's
/// objects being taken and released.
fn is_own_lock(world: &mut World, waiter: &Waiter, kind: Kind, lock: Option<ObjectId>) -> Result<bool, Refusal> {
    let is_direct = calls(world, waiter)?.iter().all(|call| call.class.name.starts_with("java/util/concurrent/locks/"));
    Ok(is_direct
        && match (kind, lock) {
            (Kind::Lock | Kind::ReadLock | Kind::WriteLock, _) => true,
            (Kind::Monitor, Some(monitor)) => match world.snapshot.object(monitor)?.mirrored {
                Some(class) => !world.classes.class(class)?.is_jdk(),
                None => world.class_of(monitor)?.lineage().all(|class| !class.is_jdk() || class.superclass.is_none()),
            },
            _ => false,
        })
}

/// The collector fills such a queue, whatever the threads do.
fn awaits_collector(world: &mut World, waiter: &Waiter) -> Result<bool, Refusal> {
    let is_of_queue = |call: &Rc<Method>| call.class.name.starts_with("java/lang/ref/");
    Ok(calls(world, waiter)?.iter().any(is_of_queue))
}

/// An idle worker of a `ThreadPoolExecutor`, whose thread has nothing else to do once the pool lets it go.
fn is_spare_worker(world: &mut World, waiter: &Waiter) -> Result<bool, Refusal> {
    let calls = calls(world, waiter)?;
    let is = |call: &Method, class: &str, name: &str| {
        call.class.name.strip_prefix(CONCURRENT) == Some(class) && call.name == name
    };
    let Some(at) = calls.iter().position(|call| is(call, "ThreadPoolExecutor", "getTask")) else { return Ok(false) };
    let ([.., poll], [_, work, run, start @ ..]) = calls.split_at(at) else { return Ok(false) };
    let is_of_thread = |class: &Class| class.is("java/lang/Thread") || class.is("jdk/internal/misc/InnocuousThread");
    Ok(PLAIN_QUEUES.iter().any(|queue| is(poll, queue, "poll"))
        && is(work, "ThreadPoolExecutor", "runWorker")
        && is(run, "ThreadPoolExecutor$Worker", "run")
        && start.iter().all(|call| is_of_thread(&call.class))
        && start.last().map(|call| call.id) == waiter.stack.at(1).map(|place| place.method)
        && waiter.stack.frames.iter().all(|it| world.classes.method(it.method).is_ok_and(|it| it.class.is_jdk()))
        && is_of_thread(&*world.class_of(waiter.thread)?))
}
