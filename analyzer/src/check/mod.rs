//! The checker. Nothing else can make a [`Proof`].
//!
//! A certificate is a list of cuts. Each cut stands for a set of states at the loop head: those that its state covers,
//! with values for its symbols that meet its constraints. The checker establishes three things.
//!
//! 1. The held thread's state is in the first cut.
//! 2. From each cut, every path runs its number of laps without leaving the loop. The machine follows both outcomes of
//!    any test that the cut leaves open, implicit exceptions included, unless the solver rules one out.
//! 3. Each of those paths ends in a state of the cut that is named as the next.
//!
//! By induction the thread passes from cut to cut for ever. Each passage takes at least one lap, so it is this loop
//! that never ends, and none inside it. The argument trusts the machine with its models, [`cover`], the terms and the
//! solver, and holds under the [`Rules`] of the run: a proof says if it kept a dependency frozen, or assumed that an
//! operation does not wrap.

mod cell;
mod cover;
mod paths;

use std::collections::BTreeSet;
use std::rc::Rc;

pub use cell::Cell;
pub use cover::{Binding, cover};
use hangproof_trace::Verdict;
use hangproof_trace::fact::Datum;
pub use paths::{Paths, Run};

use crate::logic::{Answer, Term};
use crate::machine::{Context, Notes, Rules, State, Stop, Subject};
use crate::refusal::refuse;
use crate::world::Holder;

#[derive(Clone, Debug)]
pub struct Certificate {
    pub cuts: Vec<Cut>,
}

#[derive(Clone, Debug)]
pub struct Cut {
    pub state: State,
    pub constraints: Vec<Term>,
    pub laps: u64,
    pub next: usize,
}

pub struct Proof {
    verdict: Option<Verdict>,
    pub notes: Notes,
    /// The SMT-LIB scripts that the solver found unsatisfiable.
    pub obligations: BTreeSet<Rc<str>>,
    /// The real objects and classes in which a reference that the hold found may be overwritten.
    pub unlinked: BTreeSet<Holder>,
}

impl Proof {
    /// `Infinite`, `Stuck` or `Overflow`. None if it rests on a frozen dependency and on no wrap-around too.
    pub fn verdict(&self) -> Option<Verdict> {
        self.verdict
    }
}

pub fn check(
    context: &mut Context,
    subject: &Subject,
    rules: &Rules,
    held: &State,
    certificate: &Certificate,
) -> Result<Proof, Stop> {
    let mut proof =
        Proof { verdict: None, notes: Notes::default(), obligations: BTreeSet::new(), unlinked: BTreeSet::new() };
    let require_within = |context: &mut Context, cut: Option<&Cut>, state: &State, conditions: &[Term]| {
        let Some(cut) = cut.filter(|cut| cut.laps > 0) else { refuse!("the certificate names a cut that it lacks") };
        let Some(binding) = cover(context, subject, &rules.sharing, &cut.state, state)? else {
            refuse!("a state lies outside the certificate");
        };
        let goals = cut.constraints.iter().map(|&constraint| context.terms.substitute(constraint, &binding));
        let Some(goals) = goals.collect::<Option<Vec<_>>>() else {
            refuse!("a constraint is on a value that is not known")
        };
        match context.solver.implies(&context.terms, conditions, &goals) {
            Answer::Proved(script) => Ok::<_, Stop>(script),
            _ => refuse!("a constraint of the certificate is not kept"),
        }
    };
    proof.obligations.extend(require_within(context, certificate.cuts.first(), held, &[])?);
    for cut in &certificate.cuts {
        let mut paths = Paths::new(subject, rules, &cut.state, &cut.constraints, cut.laps);
        while let Some(Run { end, path, notes, .. }) = paths.next(context) {
            let (end, next) = (end?, certificate.cuts.get(cut.next));
            proof.obligations.extend(require_within(context, next, &end, &path.conditions)?);
            proof.obligations.extend(path.obligations);
            proof.notes.merge(notes);
            proof.unlinked.extend(end.heap.blurred.iter().copied().map(Holder::Object));
            for &location in end.heap.written.keys() {
                let was_link = matches!(context.world.datum(location)?, Datum::Object(_));
                proof.unlinked.extend(was_link.then_some(location.holder));
            }
        }
    }
    proof.verdict = match (proof.notes.relies_on_frozen, rules.no_wrap.is_empty()) {
        (false, true) => Some(Verdict::Infinite),
        (false, false) => Some(Verdict::Overflow),
        (true, true) => Some(Verdict::Stuck),
        (true, false) => None,
    };
    Ok(proof)
}
