//! From a certificate to the strongest verdict, by trying it under ever better premises. The cheapest come first,
//! since a heap walk stops every thread.

use std::collections::BTreeSet;

use hangproof_kernel::checker::{Claim, Gap, verify};
use hangproof_kernel::machine::{Context, Dependency, Freedom, HeldState, Rules, Stop};
use hangproof_kernel::premises::{Premises, has_no_other_thread};
use hangproof_trace::Verdict;
use hangproof_world::{Holder, refusal, refuse};

use super::polling;
use crate::judgement::{Evidence, Outcome, Reason};
use crate::prove::{self, Failure, Lookahead, Proposal};

/// A lap of at most this many instructions does no work to speak of, and is proved in a hold that hardly anyone notices.
const SHORT_LAP: u64 = 2_000;

/// The proposal says that the loop never ends.
pub fn endless(context: &mut Context, start: &HeldState, lookahead: &mut Lookahead, proposal: Proposal) -> Outcome {
    let mut weigher = Weigher { context, start, lookahead };
    let is_brief = weigher.context.world.setting().is_brief;
    let outcome = if is_brief { weigher.endless_briefly(proposal) } else { weigher.endless(proposal) };
    outcome.unwrap_or_else(|stop| Outcome::Unknown(Reason::NoCertificate(Failure::Open(stop))))
}

/// The proposal says that the loop ends. That assumes that no other thread interferes, but nothing about inputs.
pub fn ending(
    context: &mut Context,
    start: &HeldState,
    lookahead: &mut Lookahead,
    proposal: Proposal,
) -> Result<Outcome, Stop> {
    let premises = Premises::undisturbed(context, start)?;
    context.world.forget_late_values();
    let mut weigher = Weigher { context, start, lookahead };
    let mut evidence = weigher.accept(proposal, &premises, Freedom::Frozen)?;
    if evidence.accepted.notes().relies_on_frozen {
        evidence = weigher.prove_with(&evidence, Freedom::All)?;
    }
    Ok(outcome(evidence, &[]))
}

struct Weigher<'a> {
    context: &'a mut Context,
    start: &'a HeldState,
    lookahead: &'a mut Lookahead,
}

impl Weigher<'_> {
    fn endless(&mut self, proposal: Proposal) -> Result<Outcome, Stop> {
        let mut evidence = self.settle_threads(proposal)?;
        if evidence.accepted.notes().dependencies.keys().any(is_about_an_object) {
            evidence = self.settle_reach(evidence)?;
        }
        if evidence.accepted.notes().relies_on_frozen {
            evidence = self.prove_with(&evidence, Freedom::All).unwrap_or(evidence);
        }
        let verdict = evidence.accepted.proof(&[]).map(|proof| proof.verdict());
        if !matches!(verdict, Ok(Verdict::Stuck) | Err(Gap::InputMoves | Gap::WritesItsInput)) {
            return Ok(outcome(evidence, &[]));
        }
        let polled = polling::polled(self.context, self.start.invocation(), self.lookahead, &evidence, |_| true);
        if evidence.accepted.proof(&polled).is_err() {
            evidence = self.prove_with(&evidence, Freedom::SelfChanging).unwrap_or(evidence);
        }
        Ok(outcome(evidence, &polled))
    }

    /// A worker that polls a stop flag never ends either, and is healthy. It is not held for that.
    fn endless_briefly(&mut self, proposal: Proposal) -> Result<Outcome, Stop> {
        let long_hold = Ok(Outcome::Unknown(Reason::NeedsLongHold));
        let is_cheap = proposal.hypothesis.is_some() && self.lookahead.cost(1) <= SHORT_LAP;
        // Most services have a thread that sleeps and polls, which is not worth a heap walk.
        let needs_census = !self.lookahead.rules.summaries.is_empty();
        if is_cheap && !self.context.world.setting().is_sleeper && !needs_census {
            return long_hold;
        }
        let premises = Premises::all_shared(self.context, self.start)?;
        let evidence = self.accept(proposal, &premises, Freedom::Frozen)?;
        let has_company = !has_no_other_thread(&*self.context.world.threads()?);
        let may_change = |dependency: Dependency| has_company || matches!(dependency, Dependency::Input(..));
        let polled = polling::polled(self.context, self.start.invocation(), self.lookahead, &evidence, may_change);
        if polled.is_empty() {
            return long_hold;
        }
        if needs_census {
            refuse!("it may be meant to run until it is stopped, so it is not held while its collections are searched");
        }
        if self.context.world.is_of_one_moment() {
            return Ok(outcome(evidence, &polled));
        }
        self.context.world.forget_late_values();
        Ok(outcome(self.accept(evidence.proposal, &premises, Freedom::Frozen)?, &polled))
    }

    fn accept(&mut self, proposal: Proposal, premises: &Premises, freedom: Freedom) -> Result<Evidence, Stop> {
        let (no_wrap, summaries) =
            (proposal.wraps.iter().map(|it| it.place).collect(), &self.lookahead.rules.summaries);
        let claim = Claim { freedom, no_wrap, summaries: summaries.clone() };
        let accepted = verify(self.context, premises, claim, &proposal.certificate)?;
        Ok(Evidence { proposal, accepted })
    }

    /// With no other thread alive, only the collector can interfere: by clearing a reference, or by having a finalizer
    /// run. A first run shows which objects must be anchored against that, and which references the loop overwrites.
    fn settle_threads(&mut self, proposal: Proposal) -> Result<Evidence, Stop> {
        let threads = self.context.world.threads()?;
        let (has_company, has_finalizable) = (!has_no_other_thread(&threads), !threads.finalizable.is_empty());
        let premises = match has_finalizable && !has_company {
            true => Premises::undisturbed(self.context, self.start)?,
            false => Premises::of_threads(self.context, self.start)?,
        };
        let first = self.accept(proposal, &premises, Freedom::Frozen)?;
        let referents = &first.accepted.notes().referents;
        if has_company || (referents.is_empty() && !has_finalizable) {
            return Ok(first);
        }
        let premises = Premises::of_anchors(self.context, self.start, referents, first.accepted.unlinked())?;
        self.accept(first.proposal, &premises, Freedom::Frozen)
    }

    fn settle_reach(&mut self, cautious: Evidence) -> Result<Evidence, Stop> {
        let premises = Premises::of_walk(self.context, self.start)?;
        self.lookahead.rewind();
        let changed = |_| Stop::from(refusal!("other threads changed what it reads while it was checked"));
        let evidence = self.accept(cautious.proposal, &premises, Freedom::Frozen).map_err(changed)?;
        // Whatever it lends out is shared in effect, and must be named.
        let lends = evidence.accepted.frozen().any(|(dependency, _)| matches!(dependency, Dependency::Published(_)));
        if lends && premises.unsettled().is_none() {
            let premises = Premises::all_shared(self.context, self.start)?;
            return self.accept(evidence.proposal, &premises, Freedom::Frozen);
        }
        Ok(evidence)
    }

    /// Proves the same again, with some dependencies free to change.
    fn prove_with(&mut self, frozen: &Evidence, freedom: Freedom) -> Result<Evidence, Stop> {
        let rules = Rules { freedom, no_wrap: BTreeSet::new(), must_end: false, ..frozen.accepted.rules().clone() };
        let (Proposal { hypothesis, certificate, .. }, invocation) = (&frozen.proposal, self.start.invocation());
        let proposal = match *hypothesis {
            Some(hypothesis) => prove::attempt(self.context, invocation, &rules, self.lookahead, hypothesis, true)?,
            None => prove::all_paths(self.context, invocation, &rules, self.lookahead, &certificate.inner_heads)?,
        };
        if proposal.certificate.ends != certificate.ends {
            refuse!("whether it ends depends on something outside it");
        }
        self.accept(proposal, frozen.accepted.premises(), freedom)
    }
}

fn outcome(evidence: Evidence, polled: &[Dependency]) -> Outcome {
    match evidence.accepted.proof(polled) {
        Ok(proof) => Outcome::Proved(evidence, proof),
        Err(gap) => Outcome::Likely(evidence, gap),
    }
}

/// Statics are always shared, so only these can turn out to be private.
fn is_about_an_object(dependency: &Dependency) -> bool {
    matches!(dependency, Dependency::Shared(location) | Dependency::Published(location) if matches!(location.holder, Holder::Object(_)))
}
