//! The course of a check of waits: the cheap proofs first, and a walk of the heap only where nothing is seen that could
//! wake the thread. The fixed point is that of Golf (Saioc, Lee, Møller and Chabbi, 2025).

mod keepers;

use std::collections::{BTreeMap, BTreeSet};

use hangproof_kernel::waits::{Claim, Deadlock, Flaw, Ground, Kind, Moment, Wait, Waker, pools};
use hangproof_trace::fact::ObjectId;
use hangproof_trace::question::Question;
use hangproof_trace::wait::{DueThread, Holding, Purpose, State, WaitCheck};
use hangproof_world::{Refusal, World, ask, refusal};
pub use keepers::{Keeper, Origin};

const ATTEMPTS: usize = 4;
/// No more threads have their frames read.
const MOST_READ_THREADS: usize = 300;
/// A thread that has the awaited object this near is taken to be the one that will provide it.
const NEAR: usize = 2;

type Threads = BTreeSet<ObjectId>;

/// What a check of waits has found.
pub struct Survey {
    pub moment: Moment,
    /// Of every thread of the moment.
    pub waits: BTreeMap<ObjectId, Wait>,
    pub deadlock: Deadlock,
    /// The threads that get a finding, the longest wait first.
    pub subjects: Vec<ObjectId>,
    pub holdings: Vec<Holding>,
    /// By the awaited object.
    pub keepers: BTreeMap<ObjectId, Vec<Keeper>>,
    /// The pools whose workers all wait.
    pub pools: Vec<ObjectId>,
    /// Why the proof that was tried last failed.
    pub doubt: Option<Refusal>,
}

pub fn judge(world: &mut World, check: &WaitCheck) -> Result<Survey, Refusal> {
    let moment = Moment::take(world, check.java_version)?;
    let (waits, deadlock, subjects, holdings, keepers, pools, doubt) = Default::default();
    let mut survey = Survey { moment, waits, deadlock, subjects, holdings, keepers, pools, doubt };
    survey.classify(world);
    survey.prove_without_walk(world, check)?;
    survey.choose_subjects(check);
    if !survey.subjects.is_empty() {
        survey.find_keepers(world);
        survey.choose_subjects(check);
        survey.prove_by_reach(world, check)?;
        survey.choose_subjects(check);
    }
    Ok(survey)
}

impl Survey {
    pub fn is_proved(&self, thread: ObjectId) -> bool {
        self.deadlock.ground(thread).is_some()
    }

    pub fn due<'c>(&self, check: &'c WaitCheck, thread: ObjectId) -> Option<&'c DueThread> {
        let id = self.moment.thread(thread)?.id;
        check.due.iter().find(|due| due.id == id)
    }

    /// Who has what the thread waits for, if it has no owner.
    pub fn keepers_of(&self, thread: ObjectId) -> &[Keeper] {
        let wait = self.waits.get(&thread).filter(|wait| wait.owners.is_empty());
        wait.and_then(|wait| self.keepers.get(&wait.object?)).map_or(&[], Vec::as_slice)
    }

    /// The threads that it waits for: the owners, or else those that were seen to have what it awaits.
    pub fn providers(&self, world: &mut World, thread: ObjectId) -> Vec<ObjectId> {
        let Some(wait) = self.waits.get(&thread) else { return Vec::new() };
        let mut providers = wait.owners.clone();
        for keeper in self.keepers_of(thread) {
            match keeper.origin {
                // Two that wait for the same thing do not wait for each other.
                Origin::Frame(it) if self.waits.get(&it.thread).is_some_and(|it| it.object == wait.object) => {}
                Origin::Frame(it) => providers.push(it.thread),
                Origin::Queue(pool) => providers.extend(pools::workers(world, pool).unwrap_or_default()),
                Origin::Static(..) => {}
            }
        }
        let mut seen = Threads::new();
        providers.retain(|&thread| seen.insert(thread));
        providers
    }

    fn classify(&mut self, world: &mut World) {
        let unknown = Wait {
            kind: Kind::Park,
            object: None,
            waker: Waker::Outside,
            owners: Vec::new(),
            is_timed: false,
            is_behind_loop: false,
        };
        let wait = |waiter| Wait::of(world, &self.moment, waiter).unwrap_or_else(|_| unknown.clone());
        self.waits =
            self.moment.threads().iter().map(|it| it.thread).zip(self.moment.threads().iter().map(wait)).collect();
    }

    fn look_again(&mut self, world: &mut World, check: &WaitCheck) -> Result<(), Refusal> {
        self.doubt = Some(refusal!("a thread that it depends on moved each time that it was looked at"));
        self.moment = Moment::take(world, check.java_version)?;
        self.classify(world);
        Ok(())
    }

    fn prove_without_walk(&mut self, world: &mut World, check: &WaitCheck) -> Result<(), Refusal> {
        let mut may_be_still = true;
        for attempt in 1..=ATTEMPTS {
            let is_still = may_be_still
                && attempt < ATTEMPTS
                && self.moment.unlisted().is_empty()
                && self.waits.values().all(|wait| wait.waker != Waker::Outside);
            let asleep = self.waits.iter().filter(|(_, wait)| !matches!(wait.waker, Waker::Outside | Waker::Dormant));
            let asleep: Threads = asleep.map(|(&thread, _)| thread).collect();
            let claim = match is_still {
                true => self.claim(asleep, Ground::Stillness),
                false => self.claim(self.closed(asleep, |_| false), Ground::Owners),
            };
            if claim.threads.is_empty() {
                break;
            }
            match self.deadlock.extend(world, &self.moment, &claim) {
                Ok(()) => {
                    self.doubt = None;
                    break;
                }
                Err(Flaw::Moved) => self.look_again(world, check)?,
                Err(Flaw::Open(open)) if !is_still => self.give_up_on(&open),
                Err(Flaw::Refused(refusal)) if !is_still => {
                    self.doubt = Some(refusal);
                    break;
                }
                Err(_) => may_be_still = false,
            }
        }
        Ok(())
    }

    fn prove_by_reach(&mut self, world: &mut World, check: &WaitCheck) -> Result<(), Refusal> {
        let mut lists_lead_to_tasks = false;
        let mut candidates = self.candidates(world);
        for _ in 0..ATTEMPTS {
            let pools;
            (candidates, pools) = self.without_kept(world, candidates);
            let is_by_reach = |thread: &ObjectId| matches!(self.waits[thread].waker, Waker::Reachers(_));
            if !candidates.iter().any(is_by_reach) || !self.subjects.iter().any(|it| candidates.contains(it)) {
                break;
            } else if !check.may_walk {
                self.doubt = Some(refusal!("the heap was walked a short while ago, and will be again later"));
                break;
            }
            let claim = self.claim(candidates.clone(), Ground::Reach { pools, lists_lead_to_tasks });
            match self.deadlock.extend(world, &self.moment, &claim) {
                Ok(()) => break,
                Err(Flaw::Moved) => self.look_again(world, check)?,
                Err(Flaw::Open(open)) => candidates.retain(|thread| !open.contains(thread)),
                Err(Flaw::Listed) => lists_lead_to_tasks = true,
                Err(Flaw::Refused(refusal)) => {
                    self.doubt = Some(refusal);
                    break;
                }
            }
        }
        Ok(())
    }

    fn claim(&self, threads: Threads, ground: Ground) -> Claim {
        let owners = threads.iter().flat_map(|thread| &self.waits[thread].owners);
        let ended = owners.filter(|&&owner| self.moment.thread(owner).is_none()).copied().collect();
        Claim { threads, ended, ground }
    }

    fn give_up_on(&mut self, threads: &Threads) {
        self.waits.iter_mut().filter(|(it, _)| threads.contains(it)).for_each(|(_, wait)| wait.waker = Waker::Outside);
    }

    /// The most of these threads that wait only for each other, or for what `is_lost` says that nobody else has.
    fn closed(&self, mut threads: Threads, is_lost: impl Fn(ObjectId) -> bool) -> Threads {
        threads.retain(|&thread| self.waits.contains_key(&thread) && !self.is_proved(thread));
        loop {
            let stays = |thread: &&ObjectId| match &self.waits[*thread] {
                Wait { waker: Waker::Owners(_), is_behind_loop: true, .. } => true,
                Wait { waker: Waker::Owners(owners), kind, .. } => owners.iter().any(|&owner| {
                    let may_have_ended = self.moment.thread(owner).is_none() && *kind != Kind::Join;
                    threads.contains(&owner) || self.is_proved(owner) || may_have_ended
                }),
                Wait { waker: Waker::Reachers(_), .. } => is_lost(**thread),
                _ => false,
            };
            let fewer: Threads = threads.iter().filter(stays).copied().collect();
            if fewer.len() == threads.len() {
                return threads;
            }
            threads = fewer;
        }
    }

    /// The threads that are not idle, and the idle ones that they wait for.
    fn candidates(&self, world: &mut World) -> Threads {
        let working = self.moment.threads().iter().filter(|it| it.purpose == Purpose::Work).map(|it| it.thread);
        let (mut pending, mut found) = (Vec::from_iter(working.chain(self.subjects.clone())), Threads::new());
        while let Some(thread) = pending.pop() {
            if found.insert(thread) {
                pending.extend(self.providers(world, thread));
            }
        }
        found
    }

    /// Leaves out those whose object was seen to be kept by something that may run. Also gives the pools that have only
    /// the rest as workers.
    fn without_kept(&self, world: &mut World, mut threads: Threads) -> (Threads, Vec<ObjectId>) {
        loop {
            let proved = self.waits.keys().filter(|&&thread| self.is_proved(thread));
            let sleepers: Threads = threads.iter().chain(proved).copied().collect();
            let mut unserved = self.pools.clone();
            unserved.retain(|&pool| pools::is_unserved(world, &self.moment, pool, &sleepers) == Ok(true));
            let is_lost = |thread| {
                self.keepers_of(thread).iter().all(|keeper| match keeper.origin {
                    Origin::Frame(holding) => sleepers.contains(&holding.thread),
                    Origin::Queue(pool) => unserved.contains(&pool),
                    Origin::Static(..) => false,
                })
            };
            let fewer = self.closed(threads.clone(), is_lost);
            if fewer.len() == threads.len() {
                // A pool that holds nothing awaited would only add to what the proof assumes.
                let is_needed =
                    |pool| fewer.iter().flat_map(|&it| self.keepers_of(it)).any(|it| it.origin == Origin::Queue(pool));
                unserved.retain(|&pool| is_needed(pool));
                return (threads, unserved);
            }
            threads = fewer;
        }
    }

    /// The due threads and the owners that they wait for, but none that waits for work in progress.
    fn choose_subjects(&mut self, check: &WaitCheck) {
        let by_id: BTreeMap<u64, ObjectId> = self.moment.threads().iter().map(|it| (it.id, it.thread)).collect();
        let due = check.due.iter().filter_map(|due| Some((*by_id.get(&due.id)?, due.is_named)));
        let is_wanted = |&(thread, is_named): &(ObjectId, bool)| {
            self.waits[&thread].kind != Kind::None
                && (is_named || self.is_proved(thread) || !self.awaits_work(thread, 0))
        };
        let mut subjects: Vec<ObjectId> = due.filter(is_wanted).map(|(thread, _)| thread).collect();
        let mut known: Threads = subjects.iter().copied().collect();
        let mut next = 0;
        while let Some(&thread) = subjects.get(next) {
            let is_stuck = |owner: &&ObjectId| self.is_proved(**owner) || self.is_in_own_wait(**owner);
            subjects.extend(self.waits[&thread].owners.iter().filter(is_stuck).filter(|&&it| known.insert(it)));
            next += 1;
        }
        self.subjects = subjects;
    }

    fn is_in_own_wait(&self, thread: ObjectId) -> bool {
        let is_at_work = self.moment.thread(thread).is_some_and(|it| it.purpose == Purpose::Work);
        is_at_work && self.waits[&thread].kind != Kind::None
    }

    /// Whether it waits for the result of a thread that runs, or for the end of one that is in no trouble.
    fn awaits_work(&self, thread: ObjectId, depth: usize) -> bool {
        let wait = &self.waits[&thread];
        let is_running =
            |it| self.moment.thread(it).is_some_and(|it| matches!(it.state, State::Running | State::Endless));
        match wait.kind {
            Kind::Join => {
                wait.owners.iter().all(|&joined| {
                    !self.is_in_own_wait(joined) || (depth < ATTEMPTS && self.awaits_work(joined, depth + 1))
                }) && (!wait.owners.is_empty() || self.waits.keys().any(|&it| is_running(it)))
            }
            Kind::Future | Kind::Latch | Kind::Phaser => self.keepers_of(thread).iter().any(|keeper| {
                matches!(keeper.origin, Origin::Frame(it) if is_running(it.thread)) && keeper.steps.len() <= NEAR
            }),
            _ => false,
        }
    }

    fn find_keepers(&mut self, world: &mut World) {
        let mut others: Vec<_> = self.moment.threads().iter().filter(|it| it.purpose != Purpose::Own).collect();
        others.retain(|it| !self.subjects.contains(&it.thread));
        others.sort_by_key(|it| it.purpose != Purpose::Work);
        let subjects = self.subjects.iter().copied().take(MOST_READ_THREADS * 2 / 3);
        let threads = subjects.chain(others.iter().map(|it| it.thread)).take(MOST_READ_THREADS).collect();
        self.holdings = ask!(world, Question::Holdings(threads), Holdings).unwrap_or_default();

        let asleep = self.waits.iter().filter(|(thread, _)| self.is_in_own_wait(**thread));
        let asleep: Threads = asleep.map(|(&thread, _)| thread).collect();
        let is_of_pool = |holding: &&Holding| {
            let method = world.classes.method(holding.place.method);
            holding.slot == 0 && method.is_ok_and(|it| it.class.is_jdk() && it.name == "runWorker")
        };
        let held = self.holdings.iter().filter(|it| asleep.contains(&it.thread)).filter(is_of_pool);
        let mut pools = Vec::from_iter(held.map(|it| it.object).collect::<BTreeSet<_>>());
        pools.retain(|&pool| pools::is_unserved(world, &self.moment, pool, &asleep) == Ok(true));
        self.pools = pools;
        self.keepers = keepers::find(world, self);
    }
}
