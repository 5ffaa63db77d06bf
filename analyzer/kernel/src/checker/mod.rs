//! The checker. Nothing else can make a [`Proof`], or the [`Ending`] of a recursion.
//!
//! A certificate is a list of cuts. Each cut stands for a set of states at the head of the loop, or of a loop inside
//! it: those that its state covers, with values for its symbols that meet its constraints. The checker establishes:
//!
//! 1. The held thread's state is in the first cut, and each summary is true of its collection.
//! 2. From each cut, every path comes to a state of a cut: of the one named as the next after its number of laps, or
//!    of the one for an inner loop that it meets before. The machine follows both outcomes of any test that the cut
//!    leaves open, implicit exceptions included, unless the solver rules one out. Only if the certificate says that
//!    the loop ends may a path leave it instead.
//! 3. The ranks fall, in lexicographic order, on each path to an inner loop. If the loop is said to end, they fall on
//!    every path. Ranks are machine integers, so they cannot fall for ever.
//!
//! So either the thread passes from cut to cut for ever, and by 3 keeps coming back to the head, which makes this
//! the loop that never ends and none inside it. Or it cannot pass for ever, and leaves.
//!
//! A recursion is such a loop too. Its head is the start of its method, and a return from the newest call is an exit.
//!
//! The argument trusts the machine with its models, [`cover`], the terms and the solver. That it is about the real
//! thread among all others is the argument of [`premises`](crate::premises). Which verdict follows depends on what was
//! kept frozen, and on whether an operation was assumed not to wrap: see [`Accepted::proof`].

mod cell;
mod cover;
mod paths;
mod proof;
mod recursion;
mod strings;
mod summaries;

use std::collections::BTreeSet;

pub use cell::Cell;
pub use cover::{Binding, cover};
use hangproof_bytecode::Kind;
use hangproof_bytecode::arithmetic::Comparison;
use hangproof_trace::event::Place;
use hangproof_trace::fact::Datum;
use hangproof_trace::question::Question;
pub use paths::{Paths, Run};
use proof::Tally;
pub use proof::{Accepted, Gap, Proof};
pub use recursion::{Ending, verify_ending};

use crate::machine::{Assumption, Context, Freedom, LoopInvocation, Notes, Rules, State, Stop, Summaries};
use crate::premises::Premises;
use hangproof_logic::{Answer, Term};
use hangproof_world::Holder;
use hangproof_world::{Refusal, ask, refuse};

#[derive(Clone, Debug, Default)]
pub struct Certificate {
    pub cuts: Vec<Cut>,
    /// The heads of the inner loops that have cuts. Any other runs to its end within a path.
    pub inner_heads: Vec<Place>,
    /// Whether it is to show that the loop ends.
    pub ends: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Cut {
    pub state: State,
    pub constraints: Vec<Term>,
    pub laps: u64,
    /// An inner loop may have a cut for each of several laps. A path meets the one that has the same `next`.
    pub next: usize,
    /// As many in each cut, the most significant first.
    pub ranks: Vec<Rank>,
}

/// A `long` over the cut's symbols, and the range to which the cut's constraints keep it.
#[derive(Clone, Copy, Debug)]
pub struct Rank {
    pub term: Term,
    pub least: i64,
    pub most: i64,
}

/// What a certificate claims beyond its cuts.
#[derive(Clone)]
pub struct Claim {
    /// The dependencies that may give any value.
    pub freedom: Freedom,
    /// The operations that it assumes not to wrap around.
    pub no_wrap: BTreeSet<Place>,
    pub summaries: Summaries,
}

pub fn verify(
    context: &mut Context,
    premises: &Premises,
    claim: Claim,
    certificate: &Certificate,
) -> Result<Accepted, Stop> {
    let start = premises.start();
    start.enter(context)?;
    let Claim { freedom, no_wrap, summaries } = claim;
    let held = summaries.enter(&mut context.world, start.state())?;
    let rules = Rules { freedom, no_wrap, summaries, must_end: certificate.ends, ..premises.rules() };
    let invocation = &**start.invocation();
    if certificate.ends && invocation.is_recursion {
        refuse!("that the newest call of a recursion ends says nothing about the older ones");
    }
    let mut checker = Checker { context, invocation, rules: &rules, certificate, tally: Tally::default() };
    checker.require_within(certificate.cuts.first(), &held, &[])?;
    certificate.cuts.iter().try_for_each(|cut| checker.follow(cut))?;
    let tally = checker.tally;
    premises.require_anchors_kept(&tally.unlinked)?;
    strings::require_unchanged(&mut context.world, &tally.written)?;
    // Only a thread that is held for long leaves the time to go through a collection.
    let lacks_census = !rules.summaries.is_empty() && context.world.setting().is_brief;
    if !rules.summaries.is_empty() && !lacks_census {
        summaries::require_true(&mut context.world, &rules, &(&tally.written | &tally.notes.touched))?;
    }
    if certificate.ends && may_retry_output(context, invocation, &tally.notes)? {
        refuse!("it catches failures of output, and may retry them for ever");
    }
    if !certificate.ends && !premises.is_alone() && awaits_being_stopped(context, invocation)? {
        refuse!("it catches ThreadDeath, so it expects another thread to stop it");
    }
    let writes_its_input = may_write_its_input(context, &tally.notes);
    require_same_classes(context)?;
    let is_of_one_moment = context.world.is_of_one_moment() && !lacks_census;
    Ok(Accepted {
        premises: premises.clone(),
        rules,
        ends: certificate.ends,
        writes_its_input,
        is_of_one_moment,
        tally,
    })
}

fn require_same_classes(context: &mut Context) -> Result<(), Refusal> {
    if context.world.setting().is_brief && ask!(context.world, Question::WasRedefined, Value)? != Datum::Bits(0) {
        refuse!("a class was redefined during the check");
    }
    Ok(())
}

fn awaits_being_stopped(context: &mut Context, invocation: &LoopInvocation) -> Result<bool, Refusal> {
    const STOPPED: &str = "java/lang/ThreadDeath";
    let (classes, method) = (&mut context.world.classes, &invocation.method);
    Ok(!method.class.is_jdk()
        && classes.pool(&method.class)?.classes().any(|name| name == STOPPED)
        && classes.handlers(method)?.iter().any(|it| it.class.as_deref() == Some(STOPPED)))
}

/// An input cannot be frozen if the loop itself may change it, on any path.
fn may_write_its_input(context: &mut Context, notes: &Notes) -> bool {
    let mut pairs = notes.written_files.iter().flat_map(|it| notes.frozen_files.iter().map(move |source| (it, source)));
    pairs.any(|(written, source)| {
        context.world.constant(Question::Feeds(written.clone(), source.clone())) != Ok(Datum::Bits(0))
    })
}

/// A write that fails ends most loops, but not one that catches the exception.
fn may_retry_output(context: &mut Context, invocation: &LoopInvocation, notes: &Notes) -> Result<bool, Refusal> {
    let catches = |class: &str| {
        notes.assumptions.contains(&Assumption::Output)
            && matches!(class, "java/io/IOException" | "java/lang/Exception" | "java/lang/Throwable")
    };
    let handlers = context.world.classes.handlers(&invocation.method)?;
    Ok(handlers.iter().any(|it| invocation.is_member[it.target as usize] && it.class.as_deref().is_some_and(catches)))
}

struct Checker<'a> {
    context: &'a mut Context,
    invocation: &'a LoopInvocation,
    rules: &'a Rules,
    certificate: &'a Certificate,
    tally: Tally,
}

impl Checker<'_> {
    fn follow(&mut self, cut: &Cut) -> Result<(), Stop> {
        let Certificate { cuts, inner_heads, ends } = self.certificate;
        // Further laps from an inner cut would be missing from the bound.
        let is_first = std::ptr::eq(cut, &cuts[0]);
        let is_too_long = cut.laps > 1 && cut.state.point.is_some() && !is_first;
        if cut.laps == 0 || is_too_long || cut.ranks.len() != cuts[0].ranks.len() {
            refuse!("the certificate is malformed");
        }
        if *ends && (cut.state.point.is_none() || is_first) {
            self.tally.bound = self.visits(cut)?.saturating_mul(cut.laps.into()).saturating_add(self.tally.bound);
        }
        let mut paths = Paths::new(self.invocation, self.rules, &cut.state, &cut.constraints, cut.laps);
        paths.inner_heads = inner_heads;
        while let Some(Run { end, heap, path, notes, .. }) = paths.next(self.context) {
            self.tally.written.extend(heap.written_objects());
            self.tally.obligations.extend(path.obligations);
            self.tally.notes.merge(notes);
            let end = match end {
                Err(Stop::Exit(..)) if *ends => continue,
                end => end?,
            };
            let is_inner = end.point.is_some();
            let next = if is_inner {
                cuts[1..].iter().find(|it| (&it.state.point, it.next) == (&end.point, cut.next))
            } else {
                cuts.get(cut.next)
            };
            let (next, binding) = self.require_within(next, &end, &path.conditions)?;
            if *ends || is_inner {
                self.require_fall(cut, next, &binding, &path.conditions)?;
            }
            self.note_unlinked(&end)?;
        }
        Ok(())
    }

    fn require_within<'c>(
        &mut self,
        cut: Option<&'c Cut>,
        state: &State,
        conditions: &[Term],
    ) -> Result<(&'c Cut, Binding), Refusal> {
        let Some(cut) = cut else { refuse!("the certificate names a cut that it lacks") };
        let Some(binding) = cover(self.context, self.invocation, &self.rules.sharing, &cut.state, state)? else {
            refuse!("a state lies outside the certificate");
        };
        let goals = cut.constraints.iter().map(|&constraint| self.context.terms.substitute(constraint, &binding));
        match goals.collect::<Option<Vec<_>>>() {
            Some(goals) if self.implies(conditions, &goals) => Ok((cut, binding)),
            _ => refuse!("a constraint of the certificate is not kept"),
        }
    }

    fn require_fall(&mut self, from: &Cut, to: &Cut, binding: &Binding, conditions: &[Term]) -> Result<(), Refusal> {
        for (before, after) in from.ranks.iter().zip(&to.ranks) {
            let terms = &mut self.context.terms;
            let Some(after) = terms.substitute(after.term, binding) else { break };
            if [before.term, after].map(|rank| terms.kind(rank)) != [Kind::Long; 2] {
                break;
            }
            let [falls, holds] =
                [Comparison::Less, Comparison::LessOrEqual].map(|how| terms.compare(how, after, before.term));
            if self.implies(conditions, &[falls]) {
                return Ok(());
            }
            if !self.implies(conditions, &[holds]) {
                break;
            }
        }
        refuse!("the ranks of the certificate do not fall")
    }

    /// The thread has other ranks at each visit of a cut, so there are no more visits than ranks.
    fn visits(&mut self, cut: &Cut) -> Result<u128, Refusal> {
        let mut visits = 1u128;
        for &Rank { term, least, most } in &cut.ranks {
            let terms = &mut self.context.terms;
            let limits = [(Comparison::GreaterOrEqual, least), (Comparison::LessOrEqual, most)].map(|(how, limit)| {
                let limit = terms.number(Kind::Long, limit);
                terms.compare(how, term, limit)
            });
            if !self.implies(&cut.constraints, &limits) {
                refuse!("a rank of the certificate leaves its range");
            }
            visits = visits.saturating_mul(u128::from(most.abs_diff(least)) + 1);
        }
        Ok(visits)
    }

    fn implies(&mut self, conditions: &[Term], goals: &[Term]) -> bool {
        let Answer::Proved(script) = self.context.solver.implies(&self.context.terms, conditions, goals) else {
            return false;
        };
        self.tally.obligations.extend(script);
        true
    }

    fn note_unlinked(&mut self, end: &State) -> Result<(), Refusal> {
        self.tally.unlinked.extend(end.heap.blurred.iter().copied().map(Holder::Object));
        for &location in end.heap.written.keys() {
            let is_count = matches!(location.holder, Holder::Object(id) if self.rules.summaries.of(id).is_some());
            let was_link = !is_count && matches!(self.context.world.snapshot.datum(location)?, Datum::Object(_));
            self.tally.unlinked.extend(was_link.then_some(location.holder));
        }
        Ok(())
    }
}
