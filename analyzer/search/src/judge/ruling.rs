//! From a held thread to a verdict. The order matters: learn who is alive, prove, walk the heap for reach, read
//! everything again, and only then check.

use std::collections::BTreeSet;
use std::rc::Rc;

use hangproof_trace::Verdict;
use hangproof_trace::event::Place;
use hangproof_trace::fact::{ObjectId, Reach, Threads};
use hangproof_trace::question::Question;

use super::{Effort, polling};
use crate::prove::{self, Failure, Lookahead, Proposal};
use hangproof_kernel::check::{Proof, check};
use hangproof_kernel::machine::{Context, Dependency, Freedom, Rules, Sharing, Stop, Subject, Value, is_null_queue};
use hangproof_world::{Holder, Location, World, ask};
use hangproof_world::{Refusal, refusal, refuse};

/// The checker mostly asks what the prover has asked, but must not be left with nothing.
const CHECKING_QUERIES: u32 = 50;
const SEARCHED_FRAMES: u32 = 16;

pub struct Ruling {
    pub verdict: Verdict,
    /// What stopped the proof, for `Unknown`.
    pub failure: Option<Failure>,
    /// An `Unknown` may have some too: a proof that supports no verdict.
    pub evidence: Option<Evidence>,
    /// The dependencies that an exit tests, for `Waiting`.
    pub polled: Vec<Dependency>,
    /// The heap walk, if one was needed.
    pub reach: Option<Reach>,
    /// Why the agent would not walk the heap.
    pub unwalked: Option<Refusal>,
}

/// A certificate that the checker accepted, and under which rules.
pub struct Evidence {
    pub proposal: Proposal,
    pub rules: Rules,
    pub proof: Proof,
}

impl Ruling {
    /// If the loop was seen to end when it was run ahead, in how many laps.
    pub fn laps_to_exit(&self) -> Option<u64> {
        match self.failure {
            Some(Failure::Stopped { stop: Stop::Exit(..), lap }) => Some(lap + 1),
            _ => None,
        }
    }

    fn of(verdict: Verdict, evidence: Evidence, polled: Vec<Dependency>) -> Ruling {
        Ruling { verdict, failure: None, evidence: Some(evidence), polled, reach: None, unwalked: None }
    }

    fn unknown(failure: Failure) -> Ruling {
        Ruling {
            verdict: Verdict::Unknown,
            failure: Some(failure),
            evidence: None,
            polled: Vec::new(),
            reach: None,
            unwalked: None,
        }
    }
}

pub fn rule(
    context: &mut Context,
    subject: &Subject,
    ahead: &mut Lookahead,
    effort: Effort,
) -> Result<Ruling, Refusal> {
    let threads = context.world.threads()?;
    let proposal = match prove::search(context, subject, ahead, effort.reach) {
        Ok(proposal) => proposal,
        Err(failure) => return Ok(Ruling::unknown(failure)),
    };
    (context.fuel, context.solver.budget) = (8 * effort.reach, 2 * effort.queries);
    Ok(Judge::new(context, subject, ahead).rule(proposal, &threads))
}

/// `laps_to_exit` spares the search, for a loop that ends soon.
pub fn rule_without_period(
    context: &mut Context,
    subject: &Subject,
    ahead: &mut Lookahead,
    inner_heads: &[Place],
    laps_to_exit: Option<u64>,
) -> Result<Ruling, Stop> {
    let threads = context.world.threads()?;
    let proposal = match laps_to_exit {
        Some(laps) => Proposal::run_to_exit(ahead.held().clone(), laps),
        None => prove::all_paths(context, subject, &Rules::default(), ahead, inner_heads)?,
    };
    context.solver.budget = context.solver.budget.max(CHECKING_QUERIES);
    let mut judge = Judge::new(context, subject, ahead);
    if !proposal.certificate.ends {
        return Ok(judge.rule(proposal, &threads));
    }
    // `finite` assumes that no other thread interferes, but nothing about inputs.
    let mut evidence = judge.accept(proposal, Rules::default())?;
    if evidence.proof.notes.relies_on_frozen {
        evidence = judge.prove_with(&evidence, Freedom::All)?;
    }
    match evidence.proof.verdict() {
        Some(Verdict::Finite) => Ok(Ruling::of(Verdict::Finite, evidence, Vec::new())),
        _ => refuse!("it may pause for ever"),
    }
}

struct Judge<'a> {
    context: &'a mut Context,
    subject: &'a Subject,
    ahead: &'a mut Lookahead,
    reach: Option<Reach>,
    unwalked: Option<Refusal>,
    /// Set once objects count as anchored: what a proof may overwrite without letting go of them.
    may_unlink: Option<BTreeSet<Holder>>,
}

impl<'a> Judge<'a> {
    fn new(context: &'a mut Context, subject: &'a Subject, ahead: &'a mut Lookahead) -> Judge<'a> {
        Judge { context, subject, ahead, reach: None, unwalked: None, may_unlink: None }
    }

    /// The proposal says that the loop never ends.
    fn rule(mut self, proposal: Proposal, threads: &Threads) -> Ruling {
        let ruling = self.weigh(proposal, threads).unwrap_or_else(|stop| Ruling::unknown(Failure::Open(stop)));
        Ruling { reach: self.reach, unwalked: self.unwalked, ..ruling }
    }

    fn weigh(&mut self, proposal: Proposal, threads: &Threads) -> Result<Ruling, Stop> {
        let among = |sharing| Rules { sharing, ..Rules::default() };
        let mut evidence = if threads.others.is_empty() && !threads.finalizer_may_run {
            let alone = self.accept(proposal, among(Sharing::Nothing))?;
            self.settle_collector(alone, threads)?
        } else {
            self.accept(proposal, among(Sharing::Everything))?
        };
        if evidence.proof.notes.dependencies.keys().any(is_about_an_object) {
            evidence = self.settle_reach(evidence)?;
        }
        if evidence.proof.notes.relies_on_frozen {
            evidence = self.prove_with(&evidence, Freedom::All).unwrap_or(evidence);
        }
        if let Some(verdict @ (Verdict::Infinite | Verdict::Overflow)) = evidence.proof.verdict() {
            return Ok(Ruling::of(verdict, evidence, Vec::new()));
        }
        let polled = polling::polled(self.context, self.subject, self.ahead, &evidence);
        if !polled.is_empty() {
            return Ok(Ruling::of(Verdict::Waiting, evidence, polled));
        }
        let mut doubt = refusal!("it ends only if a number wraps around, or if something changes from outside");
        if evidence.proof.notes.dependencies.keys().any(|&dependency| Freedom::Restless.frees(dependency)) {
            match self.prove_with(&evidence, Freedom::Restless) {
                Ok(stronger) => evidence = stronger,
                Err(_) => doubt = refusal!("it repeats itself only while an input stands still that changes by itself"),
            }
        }
        let is_restless = |dependency: &Dependency| {
            Freedom::Restless.frees(*dependency) && !evidence.rules.freedom.frees(*dependency)
        };
        Ok(match evidence.proof.verdict().filter(|_| !evidence.proof.notes.dependencies.keys().any(is_restless)) {
            Some(verdict) => Ruling::of(verdict, evidence, Vec::new()),
            None => Ruling { evidence: Some(evidence), ..Ruling::unknown(Failure::Open(doubt.into())) },
        })
    }

    fn accept(&mut self, proposal: Proposal, rules: Rules) -> Result<Evidence, Stop> {
        let rules = proposal.rules(&rules);
        let proof = check(self.context, self.subject, &rules, self.ahead.held(), &proposal.certificate)?;
        if self.may_unlink.as_ref().is_some_and(|allowed| !proof.unlinked.is_subset(allowed)) {
            refuse!("it may let go of an object that the collector would then free");
        }
        Ok(Evidence { proposal, rules, proof })
    }

    /// With no other thread alive, only the collector can interfere: by clearing a reference, or by having a finalizer
    /// run. It does neither to an object that is held by references which the loop never overwrites.
    fn settle_collector(&mut self, alone: Evidence, threads: &Threads) -> Result<Evidence, Stop> {
        let objects: Vec<_> = threads.finalizable.iter().chain(&alone.proof.notes.referents).copied().collect();
        if objects.is_empty() {
            return Ok(alone);
        }
        let (mut cut_objects, mut cut_classes) = (Vec::new(), Vec::new());
        for &holder in &alone.proof.unlinked {
            match holder {
                Holder::Object(id) => cut_objects.push(id),
                Holder::Statics(class) => cut_classes.push(class),
            }
        }
        let world = &mut self.context.world;
        // The walk takes every frame but the newest for fixed.
        let objects = if world.held()?.stack.depth == self.subject.depth { objects } else { Vec::new() };
        let anchored =
            BTreeSet::from_iter(ask!(world, Question::Anchored { objects, cut_objects, cut_classes }, Anchored)?);
        // A finalizer that began before the walk would have made its own object look anchored.
        let is_calm = |later: Threads| {
            later.others.is_empty() && !later.finalizer_may_run && later.finalizable == threads.finalizable
        };
        let stays_alone = threads.finalizable.is_empty()
            || (threads.finalizable.iter().all(|id| anchored.contains(id))
                && is_calm(ask!(world, Question::Threads, Threads)?));
        if !stays_alone {
            return self.accept(alone.proposal, Rules { sharing: Sharing::Everything, ..Rules::default() });
        }
        self.may_unlink = Some(alone.proof.unlinked);
        self.accept(alone.proposal, Rules { anchored, ..Rules::default() })
    }

    /// Proves the same again, with some dependencies free to change.
    fn prove_with(&mut self, frozen: &Evidence, freedom: Freedom) -> Result<Evidence, Stop> {
        let rules = Rules { freedom, no_wrap: BTreeSet::new(), ..frozen.rules.clone() };
        let Proposal { hypothesis, certificate, .. } = &frozen.proposal;
        let proposal = match *hypothesis {
            Some(hypothesis) => prove::attempt(self.context, self.subject, &rules, self.ahead, hypothesis, true)?,
            None => prove::all_paths(self.context, self.subject, &rules, self.ahead, &certificate.inner_heads)?,
        };
        if proposal.certificate.ends != certificate.ends {
            refuse!("whether it ends depends on something outside it");
        }
        self.accept(proposal, rules)
    }

    /// What is private at the walk stays so while the thread is held. But until then another thread may have written
    /// it, so nothing that was read before counts.
    fn settle_reach(&mut self, cautious: Evidence) -> Result<Evidence, Stop> {
        let reach = ask!(self.context.world, Question::Reach, Reach).unwrap_or_else(|reason| {
            self.unwalked = Some(reason);
            Reach { is_complete: false, covered: 0, shared: Vec::new(), pause_micros: 0 }
        });
        let sharing =
            Sharing::Reached { shared: Rc::new(reach.shared.iter().copied().collect()), covered: reach.covered };
        let is_complete = self.reach.insert(reach).is_complete;
        self.context.world.read_again()?;
        let is_complete = is_complete && !has_queued_reference(&mut self.context.world, &sharing)?;
        self.ahead.rewind();
        let changed = |_| Stop::from(refusal!("other threads changed what it reads while it was checked"));
        let among = |sharing| Rules { sharing, ..Rules::default() };
        let evidence = self
            .accept(cautious.proposal, among(if is_complete { sharing } else { Sharing::Everything }))
            .map_err(changed)?;
        // Whatever it lends out is shared in effect, and must be named.
        if evidence.proof.notes.dependencies.keys().any(|dependency| matches!(dependency, Dependency::Published(_))) {
            return self.accept(evidence.proposal, among(Sharing::Everything));
        }
        Ok(evidence)
    }
}

/// Statics are always shared, so only these can turn out to be private.
fn is_about_an_object(dependency: &Dependency) -> bool {
    matches!(dependency, Dependency::Shared(location) | Dependency::Published(location) if matches!(location.holder, Holder::Object(_)))
}

/// The collector may hand a private `Reference`, and all that it holds, to whoever polls its queue. Those that the loop
/// touches are looked at, and those in the thread's variables.
fn has_queued_reference(world: &mut World, sharing: &Sharing) -> Result<bool, Refusal> {
    let is_private = |id: &ObjectId| !sharing.is_shared(Holder::Object(*id));
    let depth = world.held()?.stack.depth.min(SEARCHED_FRAMES);
    let frames =
        (1..=depth).rev().find_map(|count| ask!(world, Question::Frames(count), Frames).ok()).unwrap_or_default();
    let variables = frames.iter().flat_map(|frame| &frame.locals).filter_map(|&datum| Value::from(datum).real());
    // An object that got its id after the walk counts as shared, yet may be private.
    let unjudged = |id: &ObjectId| matches!(sharing, Sharing::Reached { covered, .. } if id.0 >= *covered);
    let variables: Vec<ObjectId> = variables.filter(|id| is_private(id) || unjudged(id)).collect();
    for id in world.known_objects().into_iter().filter(is_private).chain(variables) {
        let Ok(class) = world.object(id).map(|object| object.class).and_then(|class| world.class(class)) else {
            continue;
        };
        let Some(field) = class.slot("queue").filter(|_| class.extends("java/lang/ref/Reference")) else { continue };
        if let Some(queue) = Value::from(world.datum(Location::of(id, field.slot))?).real().filter(|it| !is_private(it))
        {
            let class = world.object(queue)?.class;
            if !is_null_queue(&*world.class(class)?) {
                return Ok(true);
            }
        }
    }
    Ok(false)
}
