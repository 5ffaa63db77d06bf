//! From a certificate that was accepted to its verdict.

use std::collections::BTreeSet;
use std::rc::Rc;

use hangproof_trace::Verdict;
use hangproof_trace::fact::ObjectId;
use hangproof_world::Holder;
use rustc_hash::FxHashSet;

use crate::machine::{Assumption, Dependency, Input, Notes, Rules, Use};
use crate::premises::Premises;

/// A certificate whose every path has been checked. It is no proof yet, since what it rests on may fit no verdict.
pub struct Accepted {
    pub(super) premises: Premises,
    pub(super) rules: Rules,
    pub(super) ends: bool,
    pub(super) writes_its_input: bool,
    pub(super) is_of_one_moment: bool,
    pub(super) tally: Tally,
}

/// What the checker met on all paths.
#[derive(Default)]
pub(super) struct Tally {
    pub bound: u128,
    pub notes: Notes,
    pub obligations: BTreeSet<Rc<str>>,
    pub unlinked: BTreeSet<Holder>,
    pub written: FxHashSet<ObjectId>,
}

pub struct Proof {
    verdict: Verdict,
    polled: Vec<Dependency>,
    keeps_locks: bool,
}

/// Why an accepted certificate supports no verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gap {
    /// Nothing is known about other threads.
    NoPremises,
    /// It needs both that nothing wraps around and that nothing outside changes, and no verdict says both.
    WrapsOrChanges,
    /// It keeps an input frozen that changes by itself, such as the clock, and the loop does not poll anything.
    InputMoves,
    /// It keeps a file, pipe or mapping frozen that the loop may write to itself.
    WritesItsInput,
    /// It ends only while something outside stays as it is.
    EndsUnlessChanged,
    /// A thread that parks or waits may never be woken.
    Pauses,
    /// Some of its values were read while the thread ran.
    HeapMoves,
}

impl Accepted {
    /// `polled` is advice: the frozen dependencies that the loop is meant to wait for. They make `stuck` `waiting`,
    /// which is the same claim. Any that the certificate does not rest on is dropped.
    pub fn proof(&self, polled: &[Dependency]) -> Result<Proof, Gap> {
        let frozen = || self.frozen().map(|(dependency, _)| dependency);
        let polled: Vec<Dependency> = frozen().filter(|dependency| polled.contains(dependency)).collect();
        let guesses_a_hash =
            frozen().any(|it| matches!(it, Dependency::Input(Input::IdentityHash, _)) && !polled.contains(&it));
        let Notes { relies_on_frozen, pauses, .. } = self.tally.notes;
        let verdict = match (self.ends, relies_on_frozen, self.rules.no_wrap.is_empty()) {
            _ if !self.is_of_one_moment => return Err(Gap::HeapMoves),
            (true, false, true) if pauses => return Err(Gap::Pauses),
            (true, false, true) => Verdict::Finite,
            (true, ..) => return Err(Gap::EndsUnlessChanged),
            _ if !self.premises.are_established() => return Err(Gap::NoPremises),
            (false, false, true) => Verdict::Infinite,
            (false, false, false) => Verdict::Overflow,
            (false, true, false) => return Err(Gap::WrapsOrChanges),
            (false, true, true) if self.writes_its_input => return Err(Gap::WritesItsInput),
            (false, true, true) if guesses_a_hash => return Err(Gap::InputMoves),
            (false, true, true) if !polled.is_empty() => Verdict::Waiting,
            (false, true, true) if frozen().any(Dependency::changes_by_itself) => return Err(Gap::InputMoves),
            (false, true, true) => Verdict::Stuck,
        };
        // A loop that may run out of memory lets go of its locks then, and output takes locks that the models leave out.
        let Notes { may_unlock, assumptions, .. } = &self.tally.notes;
        let keeps_locks =
            verdict == Verdict::Infinite && !may_unlock && assumptions.iter().all(|&it| it == Assumption::Constants);
        Ok(Proof { verdict, polled, keeps_locks })
    }

    /// The dependencies that were kept at their values.
    pub fn frozen(&self) -> impl Iterator<Item = (Dependency, &Use)> {
        let all = self.tally.notes.dependencies.iter().map(|(&dependency, first_use)| (dependency, first_use));
        all.filter(|&(dependency, _)| !self.rules.freedom.frees(dependency))
    }

    pub fn premises(&self) -> &Premises {
        &self.premises
    }

    pub fn rules(&self) -> &Rules {
        &self.rules
    }

    pub fn notes(&self) -> &Notes {
        &self.tally.notes
    }

    /// If it ends, the most iterations that can still begin.
    pub fn bound(&self) -> u128 {
        self.tally.bound
    }

    /// The SMT-LIB scripts that the solver found unsatisfiable.
    pub fn obligations(&self) -> &BTreeSet<Rc<str>> {
        &self.tally.obligations
    }

    /// The real objects and classes in which a reference that the hold found may be overwritten.
    pub fn unlinked(&self) -> &BTreeSet<Holder> {
        &self.tally.unlinked
    }
}

impl Proof {
    pub fn verdict(&self) -> Verdict {
        self.verdict
    }

    /// Whether the thread has for ever each lock that it has now, other than those inside the JDK's objects.
    pub fn keeps_locks(&self) -> bool {
        self.keeps_locks
    }

    /// For `Waiting`, the dependencies that an exit tests.
    pub fn polled(&self) -> &[Dependency] {
        &self.polled
    }
}
