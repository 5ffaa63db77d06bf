//! What other threads can reach.
//!
//! An object is private only if everything that could hold a reference to it is accounted for. A heap walk shows the
//! fields, the statics, and the locals and operands of each frame. What it does not show is made a root, or else the
//! question is refused:
//!
//! - `stacks`: what a thread holds between two frames, such as the arguments of a call that has not begun;
//! - `standstill`: keeps the threads where `stacks` saw them, until the walk is over;
//! - `classes`: what the JVM keeps for a class, and what native code keeps;
//! - `pins`: references that the collector may hand to another thread, and what native code has been lent;
//! - `sleepers`: for a check of waits, what is left out because its thread is taken never to wake.
//!
//! The walk itself gives up at a stack that was not accounted for, which is how a virtual thread shows, and at the
//! frames of any other continuation.

mod classes;
mod pins;
mod sleepers;
mod stacks;
mod standstill;

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use hangproof_trace::fact::{ObjectId, Reach};
use hangproof_trace::wait::WalkPlan;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Answerer;
use super::registry::id_of;
use crate::hold::Hold;
use crate::jvm::{Link, Local, Object, Result, Tag, Visit};
use classes::Survey;
use pins::Pins;
use sleepers::Cuts;
use stacks::{Lent, Stacks};
use standstill::Standstill;

const ATTEMPTS: usize = 3;
const MOST_INSTANCES: usize = 50_000;
const FIRST_JDK_WITH_CONTINUATIONS: u32 = 19;
const FIRST_JDK_THAT_WALKS_VIRTUAL_THREADS: u32 = 21;

const VIRTUAL_THREAD: &str = "another virtual thread is alive, whose objects the JVM does not all show";
const CONTINUATION: &str = "a continuation has yielded, and the JVM does not show what its frames hold";
const QUEUED: &str = "the collector may hand a Reference, with all that it holds, to whoever polls its queue";
const LINKED: &str = "a call site may be linked to a method handle that holds what the loop reads";

/// What one walk has found.
struct Walked {
    is_shared: Vec<bool>,
    /// The locals that hold an array which native code has been given, and that the walk did not show.
    unseen_locals: FxHashSet<(Tag, i32, i32)>,
    lent: Vec<Lent>,
    reasons: BTreeSet<String>,
}

impl<'t> Answerer<'t> {
    /// Follows every root but the held thread's stack, and every edge but those to its `ThreadLocal` maps. A plan
    /// leaves out more.
    pub(super) fn reach(&mut self, hold: &dyn Hold, plan: Option<&WalkPlan>) -> Result<Reach> {
        self.unseen_sharing.clear();
        self.ensure_every_stack_is_walked()?;
        let covered = self.registry.object_count();
        let (mut survey, mut pins) = (Survey::default(), Pins::default());
        let cuts = plan.map(|plan| self.cuts(plan)).transpose()?.unwrap_or_default();
        let mut stacks = Stacks::new(self.env, self.jdk, plan.map(|_| cuts.sleepers.clone()));
        for (_, reference) in self.known_objects(|object| self.has_queue(object))? {
            self.count_as_shared(&mut pins, &reference, QUEUED)?;
        }

        let mut paused = Duration::ZERO;
        if self.walk_deadline(Instant::now() + self.pause_left())?.is_none() {
            return Ok(Reach { is_complete: false, covered, shared: Vec::new(), pause_micros: 0 });
        }
        let mut roots = self.class_roots(&mut survey)?;
        for _ in 0..ATTEMPTS {
            // The slow work is done while the other threads still run.
            let lent = self.preview(&mut stacks, hold)?;
            self.pin_lent(&mut pins, &lent)?;
            let (start, inspector) = (Instant::now(), self.inspector);
            let deadline = start + self.pause_left();
            let walked =
                inspector.timed_as_one(|| self.walk_still(&survey, &mut stacks, &mut pins, &cuts, hold, deadline))?;
            paused += start.elapsed();

            // Another thread may have given a class a root after they were gathered. The old ones keep the count
            // from falling meanwhile.
            let new_roots = self.class_roots(&mut survey)?;
            self.ensure_every_stack_is_walked()?;
            match walked {
                Some(walked) if new_roots.count == roots.count => {
                    let shared = self.shared_objects(walked, &survey)?;
                    return Ok(Reach { is_complete: true, covered, shared, pause_micros: paused.as_micros() as u64 });
                }
                Some(_) => roots = new_roots,
                None => break,
            }
        }
        Ok(Reach { is_complete: false, covered, shared: Vec::new(), pause_micros: paused.as_micros() as u64 })
    }

    fn ensure_every_stack_is_walked(&mut self) -> Result<()> {
        if let Some(reason) = self.jdk.blind_spot {
            return Err(reason.into());
        }
        if self.has_made_virtual_threads()? && !self.comes_to_every_virtual_thread()? {
            return Err(VIRTUAL_THREAD.into());
        }
        if self.has_management_listener() {
            let is_notifier = |thread: &Local| matches!(self.own_name(thread), Ok(Some("Notification Thread")));
            if !self.env.platform_threads()?.iter().any(is_notifier) {
                return Err("this JVM calls management listeners on a thread whose stack it does not show".into());
            }
        }
        Ok(())
    }

    /// Unless the JDK keeps a list of them, only the JVM's record of a monitor leads to one that waits for that.
    fn comes_to_every_virtual_thread(&mut self) -> Result<bool> {
        let env = self.env;
        if env.java_version() < FIRST_JDK_THAT_WALKS_VIRTUAL_THREADS {
            return Ok(false);
        }
        let Some(class) = self.initialized_boot_class("Ljdk/internal/vm/ThreadContainers;")? else { return Ok(true) };
        Ok(env.read(&class, env.field(&class, "TRACK_ALL_THREADS")?).bits() != 0)
    }

    /// The tags of the classes of a continuation's frames, and of a virtual thread's continuation.
    fn continuation_classes(&mut self) -> Result<[Option<Tag>; 2]> {
        let mut tag = |signature| match self.env.java_version() {
            ..FIRST_JDK_WITH_CONTINUATIONS => Ok(None),
            _ => self.find_loaded(None, signature)?.map(|class| self.registry.mark(&class)).transpose(),
        };
        Ok([tag("Ljdk/internal/vm/StackChunk;")?, tag("Ljava/lang/VirtualThread$VThreadContinuation;")?])
    }

    /// `None` if the time ran out. Nothing here may allocate in the Java heap, since a suspended thread may be keeping
    /// the collector from running.
    fn walk_still(
        &mut self,
        survey: &Survey,
        stacks: &mut Stacks<'t>,
        pins: &mut Pins,
        cuts: &Cuts,
        hold: &dyn Hold,
        deadline: Instant,
    ) -> Result<Option<Walked>> {
        if self.walk_deadline(deadline)?.is_none() {
            return Ok(None);
        }
        let mut standstill = Standstill::new(self.env, self.inspector);
        let (threads, lent) = self.bring_to_standstill(&mut standstill, stacks, hold, deadline)?;
        self.pin_lent(pins, &lent)?;
        // A reference that is garbage itself can still be queued, so no walk would find them all.
        let classes = survey.searched_classes();
        let Some(instances) = self.instances(&classes, MOST_INSTANCES, deadline)? else { return Ok(None) };
        for instance in instances {
            match self.env.is_instance(&instance, &self.jdk.reference) {
                true if self.has_queue(&instance)? => self.count_as_shared(pins, &instance, QUEUED)?,
                true => {}
                false => self.count_as_shared(pins, &instance, LINKED)?,
            }
        }
        let walked = self.walk_from_others(&threads, lent, pins, cuts, deadline)?;
        if walked.is_some() {
            standstill.ensure_unmoved()?;
        }
        Ok(walked)
    }

    /// `threads` are those whose stacks are accounted for.
    fn walk_from_others(
        &mut self,
        threads: &FxHashSet<Tag>,
        lent: Vec<Lent>,
        pins: &Pins,
        cuts: &Cuts,
        deadline: Instant,
    ) -> Result<Option<Walked>> {
        let held = self.registry.mark(self.thread)?;
        let maps =
            self.jdk.thread_local_maps.into_iter().filter_map(|field| self.env.read(self.thread, field).object());
        let maps = maps.map(|map| self.registry.mark(&map)).collect::<Result<Vec<_>>>()?;
        let mut is_shared = vec![false; self.registry.object_count() as usize];
        let mut unseen_locals: FxHashSet<_> = lent.iter().filter_map(|lent| lent.local).collect();
        let mut only_pinned: FxHashSet<_> = pins.reasons.keys().copied().collect();
        let [chunk, of_virtual_thread] = self.continuation_classes()?;
        let mut hidden_stack = None;

        let has_ended = self.walk_heap(deadline, |edge| {
            let stack = match edge.link {
                _ if cuts.leave_out(edge) => return Visit::Skip,
                Link::Frame { thread, .. } | Link::JniLocal { thread } if thread == held => return Visit::Skip,
                Link::FieldOrElement if edge.source == held && maps.contains(&edge.target) => return Visit::Skip,
                Link::Frame { thread, index, slot } => {
                    unseen_locals.remove(&(thread, index, slot));
                    Some(thread)
                }
                Link::JniLocal { thread } => Some(thread),
                Link::Thread => Some(edge.target),
                _ => None,
            };
            // HotSpot puts together the objects that its compiler took apart, but not those of a virtual thread.
            if stack
                .is_some_and(|thread| thread != held && !threads.contains(&thread) && !cuts.sleepers.contains(&thread))
            {
                hidden_stack = Some(VIRTUAL_THREAD);
                return Visit::Stop;
            }
            let leads_to_frames = edge.link == Link::FieldOrElement && Some(edge.target_class) == chunk;
            if leads_to_frames && ![chunk, of_virtual_thread].contains(&Some(edge.source_class)) {
                hidden_stack = Some(CONTINUATION);
                return Visit::Stop;
            }
            if let Some(flag) = id_of(edge.target).and_then(|id| is_shared.get_mut(id.0 as usize)) {
                *flag = true;
            }
            if edge.target != 0 && edge.link != Link::JniGlobal {
                only_pinned.remove(&edge.target);
            }
            Visit::Follow
        })?;
        if let Some(reason) = hidden_stack {
            return Err(reason.into());
        }
        let reasons = only_pinned.iter().map(|tag| pins.reasons[tag].clone()).collect();
        Ok(has_ended.then_some(Walked { is_shared, unseen_locals, lent, reasons }))
    }

    /// An array of primitives leads to nothing else, so it can be added after the walk.
    fn shared_objects(&mut self, walked: Walked, survey: &Survey) -> Result<Vec<ObjectId>> {
        let Walked { mut is_shared, unseen_locals, lent, mut reasons } = walked;
        let is_unseen = |lent: &&Lent| lent.is_array() && lent.local.is_none_or(|it| unseen_locals.contains(&it));
        let arrays = lent.iter().filter(is_unseen).map(|lent| (&lent.signature, &lent.reason));
        let arrays: FxHashMap<_, _> = arrays.chain(&survey.constant_arrays).collect();
        if !arrays.is_empty() {
            let env = self.env;
            let signature = |object: &Object| env.signature(&env.class_of(object));
            for (id, array) in self.known_objects(|object| Ok(arrays.contains_key(&signature(object)?)))? {
                if !std::mem::replace(&mut is_shared[id.0 as usize], true) {
                    reasons.insert(arrays[&signature(&array)?].clone());
                }
            }
        }
        self.unseen_sharing = reasons.into_iter().collect();
        Ok((0..is_shared.len() as u32).map(ObjectId).filter(|id| is_shared[id.0 as usize]).collect())
    }
}
