//! Building a certificate along a stem and a period.
//!
//! There is a cut at the hold, one at the end of the stem, and one after each lap in which paths part. A cut is widened
//! until it covers every state that arrives at it. The revisit prover (after EndWatch) leaves what keeps changing
//! unknown, which slices the state to what decides control. The closure prover (after Looper) gives it symbols, guesses
//! invariants from samples, and drops those that a path breaks, as Flanagan and Leino's Houdini does.

use std::collections::{BTreeMap, BTreeSet};

use super::invariants::Guesser;
use super::join::{join, symbolize};
use super::wraps::{self, Wrap};
use super::{Hypothesis, Lookahead};
use crate::check::{Binding, Certificate, Cut, Paths, Run, cover};
use crate::logic::{Answer, Assignment, Term};
use crate::machine::{Context, Operation, Rules, State, Stop, Subject};
use crate::refusal::refuse;

const WIDENINGS_PER_CUT: u32 = 24;
/// Fewer samples are taken where they would cost more instructions than this.
const SAMPLING_FUEL: u64 = 300_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Revisit,
    Closure,
}

pub struct Lasso<'a> {
    subject: &'a Subject,
    rules: &'a Rules,
    hypothesis: Hypothesis,
    method: Method,
    /// By the number of laps from the hold.
    drafts: BTreeMap<u64, Draft>,
    /// The cuts whose paths must be run again.
    stale: BTreeSet<u64>,
    guesser: Guesser,
}

#[derive(Default)]
struct Draft {
    state: State,
    constraints: Vec<Term>,
    laps: u64,
    widenings: u32,
    /// States of the run ahead at this cut, a period apart.
    samples: Vec<State>,
    /// The values of the symbols in those.
    assignments: Vec<Assignment>,
    operations: Vec<Operation>,
}

/// Whether the paths that are being run still start from the cut as it is.
#[derive(PartialEq)]
enum Landed {
    Quietly,
    WithChanges,
}

impl<'a> Lasso<'a> {
    pub fn new(subject: &'a Subject, rules: &'a Rules, hypothesis: Hypothesis, method: Method) -> Lasso<'a> {
        Lasso {
            subject,
            rules,
            hypothesis,
            method,
            drafts: BTreeMap::new(),
            stale: BTreeSet::new(),
            guesser: Guesser::default(),
        }
    }

    pub fn close(&mut self, context: &mut Context, ahead: &mut Lookahead) -> Result<Certificate, Stop> {
        self.drafts.insert(0, Draft { state: ahead.held().clone(), ..Draft::default() });
        self.stale.insert(0);
        while let Some(phase) = self.stale.pop_first() {
            self.run_from(context, ahead, phase)?;
        }
        let phases: Vec<u64> = self.drafts.keys().copied().collect();
        let cuts = self.drafts.iter().map(|(&phase, draft)| Cut {
            state: draft.state.clone(),
            constraints: draft.constraints.clone(),
            laps: draft.laps,
            next: phases.partition_point(|&earlier| earlier < self.phase_after(phase, draft.laps)),
        });
        Ok(Certificate { cuts: cuts.collect() })
    }

    fn phase_after(&self, phase: u64, laps: u64) -> u64 {
        let Hypothesis { stem, period } = self.hypothesis;
        if phase + laps == stem + period { stem } else { phase + laps }
    }

    fn run_from(&mut self, context: &mut Context, ahead: &mut Lookahead, phase: u64) -> Result<(), Stop> {
        let Hypothesis { stem, period } = self.hypothesis;
        let later = self.drafts.range(phase + 1..).next().map(|(&later, _)| later);
        let end = later.unwrap_or(if phase < stem { stem } else { stem + period });
        let (state, constraints) = (self.drafts[&phase].state.clone(), self.drafts[&phase].constraints.clone());
        let mut paths = Paths::new(self.subject, self.rules, &state, &constraints, end - phase);
        paths.stops_after_fork = true;
        while let Some(Run { end, laps, path, .. }) = paths.next(context) {
            // A symbol that had no invariants may have led down a path that no real state takes.
            if self.guesser.note_tests(&context.terms, &path.tested) {
                return self.guess_again(context);
            }
            let draft = self.draft(phase);
            draft.laps = laps;
            let unseen: Vec<_> =
                path.operations.into_iter().take(200).filter(|it| !draft.operations.contains(it)).collect();
            draft.operations.extend(unseen);
            let target = self.phase_after(phase, laps);
            if self.land(context, ahead, target, end?, &path.conditions)? == Landed::WithChanges
                && self.stale.contains(&phase)
            {
                break;
            }
        }
        Ok(())
    }

    fn land(
        &mut self,
        context: &mut Context,
        ahead: &mut Lookahead,
        phase: u64,
        state: State,
        conditions: &[Term],
    ) -> Result<Landed, Stop> {
        if !self.drafts.contains_key(&phase) {
            self.open(context, ahead, phase, state)?;
            return Ok(Landed::WithChanges);
        }
        let Some(binding) = cover(context, self.subject, &self.rules.sharing, &self.drafts[&phase].state, &state)?
        else {
            self.widen(context, phase, &state)?;
            self.guess_again(context)?;
            return Ok(Landed::WithChanges);
        };
        if self.guesser.note_updates(&context.terms, &binding) {
            self.guess_again(context)?;
            return Ok(Landed::WithChanges);
        }
        let constraints = &mut self.draft(phase).constraints;
        let before = constraints.len();
        drop_broken(context, constraints, conditions, &binding);
        if constraints.len() == before {
            return Ok(Landed::Quietly);
        }
        self.stale.insert(phase);
        Ok(Landed::WithChanges)
    }

    fn open(&mut self, context: &mut Context, ahead: &mut Lookahead, phase: u64, mut state: State) -> Result<(), Stop> {
        let Hypothesis { stem, period } = self.hypothesis;
        symbolize(context, self.subject, &mut state, self.method == Method::Closure, |_| false)?;
        self.drafts.insert(phase, Draft { state, ..Draft::default() });
        self.stale.insert(phase);
        if self.method == Method::Closure {
            let count = if phase < stem { 1 } else { (SAMPLING_FUEL / ahead.cost(period).max(1)).clamp(3, 8) };
            for turn in 0..count {
                let sample = ahead.state_after(context, self.subject, phase + turn * period)?;
                self.widen(context, phase, &sample)?;
                self.draft(phase).samples.push(sample);
            }
        }
        self.guess_again(context)
    }

    fn widen(&mut self, context: &mut Context, phase: u64, state: &State) -> Result<(), Stop> {
        let (subject, wants_symbols, draft) = (self.subject, self.method == Method::Closure, self.draft(phase));
        draft.widenings += 1;
        if draft.widenings > WIDENINGS_PER_CUT {
            refuse!("the objects that it works on keep changing their shape");
        }
        context.fuel = context.fuel.saturating_sub(4 * state.heap.size());
        draft.state = join(&mut context.world, &draft.state, state)?;
        symbolize(context, subject, &mut draft.state, wants_symbols, |_| true)?;
        self.stale.insert(phase);
        Ok(())
    }

    /// Starts the search for invariants afresh, since there is more to say than there was.
    fn guess_again(&mut self, context: &mut Context) -> Result<(), Stop> {
        if self.method == Method::Revisit {
            return Ok(());
        }
        for (&phase, draft) in &mut self.drafts {
            draft.assignments.clear();
            for sample in &draft.samples {
                let Some(binding) = cover(context, self.subject, &self.rules.sharing, &draft.state, sample)? else {
                    continue;
                };
                let known =
                    binding.into_iter().filter_map(|(symbol, value)| Some((symbol, context.terms.known(value)?)));
                draft.assignments.push(known.collect());
            }
            draft.constraints = self.guesser.guess(&mut context.terms, &draft.assignments);
            self.stale.insert(phase);
        }
        Ok(())
    }

    /// The operations on symbols that tests depend on, which the samples show heading for a wrap. The soonest first.
    pub fn wraps(&self, context: &Context) -> Vec<Wrap> {
        let mut found = Vec::new();
        for (&phase, draft) in self.drafts.range(self.hypothesis.stem..) {
            let is_relevant =
                |operation: &&Operation| self.guesser.is_relevant(&context.terms, [operation.left, operation.right]);
            let operations = draft.operations.iter().filter(is_relevant);
            found.extend(operations.filter_map(|it| {
                wraps::foresee(&context.terms, it, &draft.assignments, phase, self.hypothesis.period)
            }));
        }
        found.sort_by_key(|wrap| wrap.laps);
        let mut places = BTreeSet::new();
        found.retain(|wrap| places.insert(wrap.place));
        found
    }

    fn draft(&mut self, phase: u64) -> &mut Draft {
        self.drafts.get_mut(&phase).expect("a cut is opened before it is used")
    }
}

/// Keeps the constraints that hold of the bound values under these conditions.
fn drop_broken(context: &mut Context, constraints: &mut Vec<Term>, conditions: &[Term], binding: &Binding) {
    let Context { terms, solver, .. } = context;
    let mut goals: Vec<(Term, Term)> =
        constraints.iter().filter_map(|&it| Some((it, terms.substitute(it, binding)?))).collect();
    goals.retain(|&(_, goal)| terms.evident(goal) != Some(false));
    loop {
        let before = goals.len();
        match solver.implies(terms, conditions, &goals.iter().map(|&(_, goal)| goal).collect::<Vec<_>>()) {
            Answer::Proved(_) => break,
            Answer::Refuted(model) => goals.retain(|&(_, goal)| terms.evaluate(goal, &model) != 0),
            Answer::Unsure => {}
        }
        if goals.len() == before {
            goals.retain(|&(_, goal)| matches!(solver.implies(terms, conditions, &[goal]), Answer::Proved(_)));
            break;
        }
    }
    *constraints = goals.into_iter().map(|(constraint, _)| constraint).collect();
}
