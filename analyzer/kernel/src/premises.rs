//! What a proof may take for granted about everything outside the thread. Only this module builds premises, and only
//! from the agent's facts about the present hold. The checker's argument, in [`checker`](crate::checker), is about one
//! thread on a heap of its own. This is the argument that the real thread is such a thread.
//!
//! A location is *private* if no other code can write it, and otherwise *shared*. The machine notes each read of a
//! shared location as a dependency, so calling too much shared is always sound. Everything is shared, unless one of
//! these has been seen:
//!
//! 1. **The thread is alone.** At one instant of this hold no other application thread was alive, and none of the
//!    JVM's threads had application code to run. All values are read after that instant. The machine starts no
//!    thread and makes no object with a finalizer, so the thread stays alone. An object that is still to be finalized
//!    counts as another thread, unless it is anchored. On an untested JDK nobody knows what the JVM's threads run, so
//!    no thread is alone there.
//! 2. **The heap was walked.** A complete walk from every root but this thread's did not come to the object. No other
//!    thread can come by it later unless this one hands it over, and the machine notes each such store as a
//!    dependency. All values are read again after the walk, since another thread may have written the object and then
//!    dropped it. Statics, and objects that got their id after the walk, stay shared. To store such an object is a
//!    dependency too, since it may lead to private ones. The agent gives a walk only if it has accounted for the
//!    references that no walk shows, and its argument for that opens `answers/reach.rs`.
//!
//! A shutdown hook is no thread yet, and a proof assumes that nobody stops the JVM. But a program with a hook of its own
//! expects that, so even a thread that is alone depends on each stop flag that it reads.
//!
//! Unless the thread is alone, code can change too, if the application has the means to rewrite classes. Each call
//! that the loop makes is then a dependency.
//!
//! A suspended thread goes on in its compiled code, which may have read a location once and for all. If another thread
//! has ever run, the heap may have a newer value, even in a private object. Such reads are then a dependency too, even
//! for `finite`. Code that stands at a real call keeps no value, and nor does the interpreter.
//! Nor is a field kept of the link that a walk along a chain has come to, since that is another object in each lap.
//!
//! An object is *anchored* if the collector cannot free it: a walk found it through strong references that the loop
//! never overwrites. The walk is told which references to leave out, and the checker refuses a certificate that
//! overwrites any other.
//!
//! In a brief check the thread runs on from its hold, so neither 1 nor 2 can be seen. The checker then also requires that
//! every value was read before the thread was released.
//!
//! Premises carry the thread's [`HeldState`], so they cannot be used for another state, or after the thread has moved on.

use std::collections::BTreeSet;
use std::rc::Rc;

use hangproof_trace::fact::{Datum, ObjectId, Threads};
use hangproof_trace::question::Question;
use hangproof_world::{Holder, Location, Refusal, World, ask, refuse};

use crate::machine::{Context, HeldState, Rules, Sharing, Value, is_null_queue};

const SEARCHED_FRAMES: u32 = 16;

#[derive(Clone)]
pub struct Premises {
    start: HeldState,
    basis: Basis,
    has_rewriter: bool,
    has_shutdown_hook: bool,
    may_keep_old_values: bool,
}

#[derive(Clone)]
enum Basis {
    /// Nothing was seen. It is the condition under which `finite` speaks, and supports no other verdict.
    Undisturbed,
    Alone(Option<Anchors>),
    Walked(Sharing),
    /// With the reason, if a walk was tried.
    AllShared(Option<Unsettled>),
}

#[derive(Clone)]
struct Anchors {
    objects: BTreeSet<ObjectId>,
    /// Whose references the walk did not follow.
    cut: BTreeSet<Holder>,
}

/// Why a heap walk showed nothing to be private.
#[derive(Clone, Debug)]
pub enum Unsettled {
    /// The agent would not walk the heap, or could not vouch for the walk.
    Refused(Refusal),
    OutOfTime,
    QueuedReference,
}

impl Premises {
    /// For `finite`, which holds only if no other thread interferes.
    pub fn undisturbed(context: &mut Context, start: &HeldState) -> Result<Premises, Refusal> {
        Premises::new(context, start, |_| Ok(Basis::Undisturbed))
    }

    /// These hold whatever other threads do.
    pub fn all_shared(context: &mut Context, start: &HeldState) -> Result<Premises, Refusal> {
        Premises::new(context, start, |_| Ok(Basis::AllShared(None)))
    }

    /// By who is alive.
    pub fn of_threads(context: &mut Context, start: &HeldState) -> Result<Premises, Refusal> {
        let knows_threads = context.knows_internals();
        Premises::new(context, start, |world| {
            let threads = world.threads()?;
            let is_alone = knows_threads && has_no_other_thread(&threads) && threads.finalizable.is_empty();
            Ok(if is_alone { Basis::Alone(None) } else { Basis::AllShared(None) })
        })
    }

    /// By who is alive, and by a walk that looks for the finalizable objects and for `referents`. It passes through no
    /// reference that lies in one of `cut`.
    pub fn of_anchors(
        context: &mut Context,
        start: &HeldState,
        referents: &BTreeSet<ObjectId>,
        cut: &BTreeSet<Holder>,
    ) -> Result<Premises, Refusal> {
        let knows_threads = context.knows_internals();
        Premises::new(context, start, |world| {
            let threads = world.threads()?;
            // The walk takes every frame but the newest for fixed.
            let is_newest = world.held()?.stack.depth == start.invocation().depth;
            let wanted = threads.finalizable.iter().chain(referents).filter(|_| is_newest);
            let objects = anchored(world, wanted.copied().collect(), cut)?;
            // A finalizer that began before the walk would have made its own object look anchored.
            let is_calm = |later: Threads| has_no_other_thread(&later) && later.finalizable == threads.finalizable;
            let stays_alone = threads.finalizable.is_empty()
                || (threads.finalizable.iter().all(|id| objects.contains(id))
                    && is_calm(ask!(world, Question::Threads, Threads)?));
            Ok(match knows_threads && has_no_other_thread(&threads) && stays_alone {
                true => Basis::Alone(Some(Anchors { objects, cut: cut.clone() })),
                false => Basis::AllShared(None),
            })
        })
    }

    /// By a walk of the heap. Nothing that was read before it counts.
    pub fn of_walk(context: &mut Context, start: &HeldState) -> Result<Premises, Refusal> {
        Premises::new(context, start, |world| {
            let reach = ask!(world, Question::Reach, Reach);
            // The agent that wrote format 1 did not look for queued references, and does not know this question.
            let has_sought_references = ask!(world, Question::UnseenSharing, Reasons).is_ok();
            world.read_again()?;
            let unsettled = match reach {
                Err(reason) => Unsettled::Refused(reason),
                Ok(reach) if !reach.is_complete => Unsettled::OutOfTime,
                Ok(reach) => {
                    let shared = Rc::new(reach.shared.into_iter().collect());
                    let sharing = Sharing::Reached { shared, covered: reach.covered };
                    if has_sought_references || !has_queued_reference(world, &sharing)? {
                        return Ok(Basis::Walked(sharing));
                    }
                    Unsettled::QueuedReference
                }
            };
            Ok(Basis::AllShared(Some(unsettled)))
        })
    }

    fn new(
        context: &mut Context,
        start: &HeldState,
        basis: impl FnOnce(&mut World) -> Result<Basis, Refusal>,
    ) -> Result<Premises, Refusal> {
        start.enter(context)?;
        // The first time that this is asked, it drops all that was read from the heap.
        context.world.threads()?;
        let basis = basis(&mut context.world)?;
        if context.world.setting().is_brief && matches!(basis, Basis::Alone(_) | Basis::Walked(_)) {
            refuse!("the thread was not held for long enough to show that anything is private");
        }
        // The agent always answers these, so only a trace of format 1 does not.
        let has_rewriter = matches!(basis, Basis::Walked(_) | Basis::AllShared(_))
            && context.world.constant(Question::MayRewrite).is_ok_and(|answer| answer != Datum::Bits(0));
        let has_shutdown_hook = matches!(basis, Basis::Alone(_))
            && context.world.constant(Question::HasShutdownHook).is_ok_and(|answer| answer != Datum::Bits(0));
        let may_keep_old_values = may_keep_old_values(context);
        Ok(Premises { start: start.clone(), basis, has_rewriter, has_shutdown_hook, may_keep_old_values })
    }

    pub fn start(&self) -> &HeldState {
        &self.start
    }

    pub fn is_alone(&self) -> bool {
        matches!(self.basis, Basis::Alone(_))
    }

    pub fn unsettled(&self) -> Option<&Unsettled> {
        if let Basis::AllShared(unsettled) = &self.basis { unsettled.as_ref() } else { None }
    }

    /// With every dependency frozen, and no assumption about wrap-around.
    pub fn rules(&self) -> Rules {
        let (sharing, anchors) = match &self.basis {
            Basis::Undisturbed => (Sharing::Nothing, None),
            Basis::Alone(anchors) => (Sharing::Nothing, anchors.as_ref()),
            Basis::Walked(sharing) => (sharing.clone(), None),
            Basis::AllShared(_) => (Sharing::Everything, None),
        };
        Rules {
            sharing,
            has_rewriter: self.has_rewriter,
            has_shutdown_hook: self.has_shutdown_hook,
            may_keep_old_values: self.may_keep_old_values,
            anchored: anchors.map(|it| it.objects.clone()).unwrap_or_default(),
            ..Rules::undisturbed()
        }
    }

    /// Whether they rest on facts, and so can carry a proof that a loop never ends.
    pub(crate) fn are_established(&self) -> bool {
        !matches!(self.basis, Basis::Undisturbed)
    }

    /// `unlinked` is where the loop may overwrite a reference.
    pub(crate) fn require_anchors_kept(&self, unlinked: &BTreeSet<Holder>) -> Result<(), Refusal> {
        if matches!(&self.basis, Basis::Alone(Some(anchors)) if !unlinked.is_subset(&anchors.cut)) {
            refuse!("it may let go of an object that the collector would then free");
        }
        Ok(())
    }
}

/// Whether only the collector could still interfere.
pub fn has_no_other_thread(threads: &Threads) -> bool {
    threads.others.is_empty() && !threads.finalizer_may_run
}

pub fn may_keep_old_values(context: &mut Context) -> bool {
    context.hold().keeps_compiled_code()
        && !context.world.lacks(&Question::MayKeepOldValues)
        && ask!(context.world, Question::MayKeepOldValues, Value) != Ok(Datum::Bits(0))
}

fn anchored(world: &mut World, objects: Vec<ObjectId>, cut: &BTreeSet<Holder>) -> Result<BTreeSet<ObjectId>, Refusal> {
    let (mut cut_objects, mut cut_classes) = (Vec::new(), Vec::new());
    for &holder in cut {
        match holder {
            Holder::Object(id) => cut_objects.push(id),
            Holder::Statics(class) => cut_classes.push(class),
        }
    }
    Ok(BTreeSet::from_iter(ask!(world, Question::Anchored { objects, cut_objects, cut_classes }, Anchored)?))
}

/// For traces of format 1. The collector may hand a private `Reference`, and all that it holds, to whoever polls its
/// queue. Those that the loop touches are looked at, and those in the thread's variables.
fn has_queued_reference(world: &mut World, sharing: &Sharing) -> Result<bool, Refusal> {
    let is_private = |id: &ObjectId| !sharing.is_shared(Holder::Object(*id));
    let depth = world.held()?.stack.depth.min(SEARCHED_FRAMES);
    let frames =
        (1..=depth).rev().find_map(|count| ask!(world, Question::Frames(count), Frames).ok()).unwrap_or_default();
    let variables = frames.iter().flat_map(|frame| &frame.locals).filter_map(|&datum| Value::from(datum).real());
    // An object that got its id after the walk counts as shared, yet may be private.
    let unjudged = |id: &ObjectId| matches!(sharing, Sharing::Reached { covered, .. } if id.0 >= *covered);
    let variables: Vec<ObjectId> = variables.filter(|id| is_private(id) || unjudged(id)).collect();
    for id in world.snapshot.known_objects().into_iter().filter(is_private).chain(variables) {
        let Ok(class) =
            world.snapshot.object(id).map(|object| object.class).and_then(|class| world.classes.class(class))
        else {
            continue;
        };
        let Some(field) = class.slot("queue").filter(|_| class.extends("java/lang/ref/Reference")) else { continue };
        if let Some(queue) =
            Value::from(world.snapshot.datum(Location::of(id, field.slot))?).real().filter(|it| !is_private(it))
        {
            let class = world.snapshot.object(queue)?.class;
            if !is_null_queue(&*world.classes.class(class)?) {
                return Ok(true);
            }
        }
    }
    Ok(false)
}
