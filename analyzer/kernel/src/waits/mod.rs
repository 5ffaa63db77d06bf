//! The checker for `deadlock`. It accepts a set of threads if each sleeps without a time limit, and could be woken only
//! by another of the set. `docs/soundness.md` has the argument.

mod locks;
pub mod pools;
mod wait;
mod waker;

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use hangproof_trace::fact::{Datum, ObjectId};
use hangproof_trace::question::Question;
use hangproof_trace::wait::{Holding, Waiter, Waits, WalkPlan};
use hangproof_world::{Refusal, World, ask, refusal, refuse};
pub use wait::{Kind, Wait};
pub use waker::Waker;

use crate::models::NEWEST_TESTED_JDK;

/// The means by which a thread could get at what a walk leaves out.
const NAMES_OF_BLOCKERS: [&str; 2] = ["getBlocker", "parkBlocker"];
const NAMES_OF_LISTS: [&str; 2] = ["getAllStackTraces", "enumerate"];

/// Where every thread was. All that is read from the world afterwards is newer.
pub struct Moment {
    waits: Waits,
    java_version: u32,
    positions: BTreeMap<ObjectId, usize>,
    receivers: OnceCell<Vec<Holding>>,
}

/// That these threads never wake.
pub struct Claim {
    pub threads: BTreeSet<ObjectId>,
    /// Owners of locks that are said to have ended.
    pub ended: BTreeSet<ObjectId>,
    pub ground: Ground,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ground {
    /// Each waits for an owner that never goes on.
    Owners,
    /// No thread at all can run.
    Stillness,
    /// Some wait for objects that nothing else can reach. The queues of these pools are served by nobody.
    Reach { pools: Vec<ObjectId>, lists_lead_to_tasks: bool },
}

/// Why a claim was not accepted.
pub enum Flaw {
    /// A thread ran, so a new moment may do.
    Moved,
    /// These may be woken.
    Open(BTreeSet<ObjectId>),
    /// The application may go through the JVM's lists of threads.
    Listed,
    Refused(Refusal),
}

impl From<Refusal> for Flaw {
    fn from(refusal: Refusal) -> Flaw {
        Flaw::Refused(refusal)
    }
}

/// What has been proved. Only [`Deadlock::extend`] adds to it, and it stays true at every later moment.
#[derive(Default)]
pub struct Deadlock {
    threads: BTreeMap<ObjectId, Ground>,
    ended: BTreeSet<ObjectId>,
}

impl Moment {
    /// Only the latest may be given to the checker.
    pub fn take(world: &mut World, java_version: u32) -> Result<Moment, Refusal> {
        let waits = ask!(world, Question::Waits, Waits)?;
        let positions = waits.threads.iter().enumerate().map(|(position, it)| (it.thread, position)).collect();
        Ok(Moment { waits, java_version, positions, receivers: OnceCell::new() })
    }

    pub fn threads(&self) -> &[Waiter] {
        &self.waits.threads
    }

    pub fn thread(&self, id: ObjectId) -> Option<&Waiter> {
        self.waits.threads.get(*self.positions.get(&id)?)
    }

    /// What may run the application's code though no thread does.
    pub fn unlisted(&self) -> &[String] {
        &self.waits.unlisted
    }
}

impl Deadlock {
    pub fn ground(&self, thread: ObjectId) -> Option<&Ground> {
        self.threads.get(&thread)
    }

    pub fn has_ended(&self, thread: ObjectId) -> bool {
        self.ended.contains(&thread)
    }

    pub fn extend(&mut self, world: &mut World, moment: &Moment, claim: &Claim) -> Result<(), Flaw> {
        if moment.java_version > NEWEST_TESTED_JDK {
            return Err(refusal!("hangproof knows how the JDK waits only up to JDK {NEWEST_TESTED_JDK}").into());
        }
        // A lock is read only after its owner is known to have ended.
        for &thread in &claim.ended {
            if ask!(world, Question::HasEnded(thread), Value)? == Datum::Bits(1) {
                self.ended.insert(thread);
            }
        }
        let sleepers: BTreeSet<ObjectId> = claim.threads.iter().chain(self.threads.keys()).copied().collect();
        let walk = match &claim.ground {
            Ground::Reach { pools, lists_lead_to_tasks } => {
                Some(Walk::make(world, &sleepers, pools, *lists_lead_to_tasks)?)
            }
            _ => None,
        };

        let (mut open, mut awaited) = (BTreeSet::new(), BTreeSet::new());
        let is_still = claim.ground == Ground::Stillness;
        for waiter in moment.threads().iter().filter(|it| is_still || claim.threads.contains(&it.thread)) {
            let Wait { waker, object, kind, is_behind_loop, .. } = Wait::of(world, moment, waiter)?;
            let is_lock = matches!(kind, Kind::Lock | Kind::ReadLock | Kind::WriteLock | Kind::Condition);
            let is_stopped = |owner: &ObjectId| sleepers.contains(owner) || (is_lock && self.has_ended(*owner));
            let is_closed = match &waker {
                _ if self.threads.contains_key(&waiter.thread) => true,
                Waker::Owners(owners) => is_still || is_behind_loop || owners.iter().any(is_stopped),
                Waker::Reachers(object) => is_still || walk.as_ref().is_some_and(|walk| walk.has_missed(*object)),
                Waker::AnyThread => is_still,
                Waker::Dormant => is_still && !claim.threads.contains(&waiter.thread),
                Waker::Outside => false,
            };
            if !is_closed || (is_still && may_hear_of_an_end(world, moment, kind, object)?) {
                open.insert(waiter.thread);
            }
            awaited.extend(object);
        }
        open.extend(claim.threads.iter().filter(|&&thread| moment.thread(thread).is_none()));
        if !open.is_empty() {
            return Err(Flaw::Open(open));
        }
        if let Some(walk) = &walk {
            walk.confirm(world, moment, &sleepers, &awaited)?;
        }
        if let Some(reason) = moment.unlisted().first().filter(|_| is_still) {
            return Err(refusal!("{reason}").into());
        }

        let keeps_jvm_alive = |it: &Waiter| !it.is_daemon && sleepers.contains(&it.thread);
        if is_still && !moment.threads().iter().any(keeps_jvm_alive) {
            return Err(refusal!("the JVM is going to exit, and to run its shutdown hooks").into());
        }

        let stillness = ask!(world, Question::Unmoved, Stillness)?;
        let unmoved = BTreeSet::from_iter(stillness.unmoved);
        let must_rest =
            |it: &&Waiter| (is_still || claim.threads.contains(&it.thread)) && self.ground(it.thread).is_none();
        if (is_still && stillness.has_newcomer)
            || moment.threads().iter().filter(must_rest).any(|it| !unmoved.contains(&it.thread))
        {
            return Err(Flaw::Moved);
        }
        for &thread in &claim.threads {
            self.threads.entry(thread).or_insert_with(|| claim.ground.clone());
        }
        Ok(())
    }
}

/// When a spare worker ends, the JVM notifies its monitor, and before JDK 19 perhaps that of its group.
fn may_hear_of_an_end(
    world: &mut World,
    moment: &Moment,
    kind: Kind,
    monitor: Option<ObjectId>,
) -> Result<bool, Refusal> {
    let mut workers = moment.threads().iter().filter(|it| Wait::may_end(it)).peekable();
    if !matches!(kind, Kind::Join | Kind::Notification) || workers.peek().is_none() {
        return Ok(false);
    }
    let Some(monitor) = monitor else { return Ok(true) };
    Ok(workers.any(|it| it.thread == monitor) || world.class_of(monitor)?.extends("java/lang/ThreadGroup"))
}

/// A walk of the heap from everything but the sleepers.
struct Walk<'c> {
    covered: u32,
    reached: BTreeSet<ObjectId>,
    sealed: Vec<(ObjectId, ObjectId)>,
    pools: &'c [ObjectId],
    lists_lead_to_tasks: bool,
}

impl<'c> Walk<'c> {
    fn make(
        world: &mut World,
        sleepers: &BTreeSet<ObjectId>,
        pools: &'c [ObjectId],
        lists_lead_to_tasks: bool,
    ) -> Result<Walk<'c>, Refusal> {
        let sealed =
            pools.iter().map(|&pool| Ok((pool, pools::queue(world, pool)?))).collect::<Result<Vec<_>, Refusal>>()?;
        let plan =
            WalkPlan { sleepers: sleepers.iter().copied().collect(), sealed: sealed.clone(), lists_lead_to_tasks };
        let reach = ask!(world, Question::ReachOfLive(plan), Reach)?;
        if !reach.is_complete {
            refuse!("to find out who can reach it would stop the program for longer than `pause`");
        }
        Ok(Walk {
            covered: reach.covered,
            reached: reach.shared.into_iter().collect(),
            sealed,
            pools,
            lists_lead_to_tasks,
        })
    }

    fn has_missed(&self, object: ObjectId) -> bool {
        object.0 < self.covered && !self.reached.contains(&object)
    }

    /// That it was right to leave out what the plan did.
    fn confirm(
        &self,
        world: &mut World,
        moment: &Moment,
        sleepers: &BTreeSet<ObjectId>,
        awaited: &BTreeSet<ObjectId>,
    ) -> Result<(), Flaw> {
        for &(pool, queue) in &self.sealed {
            if !pools::is_unserved(world, moment, pool, sleepers)? || pools::is_awaited(world, queue, awaited)? {
                return Err(refusal!("its pool may get another worker").into());
            }
        }
        let of_pools = if self.pools.is_empty() { &[][..] } else { &pools::NAMES_OF_CHANGES };
        if let Some(class) = class_naming(world, &[&NAMES_OF_BLOCKERS[..], of_pools].concat())? {
            let means = if self.pools.is_empty() { "" } else { ", resize a pool or take tasks from its queue" };
            return Err(refusal!("{class} may ask what a thread is parked on{means}").into());
        }
        if !self.lists_lead_to_tasks && class_naming(world, &NAMES_OF_LISTS)?.is_some() {
            return Err(Flaw::Listed);
        }
        Ok(())
    }
}

fn class_naming(world: &mut World, names: &[&str]) -> Result<Option<String>, Refusal> {
    let classes = ask!(world, Question::Naming(names.iter().map(|&name| name.to_owned()).collect()), Classes)?;
    classes.first().map(|&class| Ok(world.classes.class(class)?.java_name())).transpose()
}
