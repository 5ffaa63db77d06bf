//! Implications between conditions, within a budget.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use hangproof_bytecode::Kind;
use hangproof_bytecode::arithmetic::wrap;
use rustc_hash::FxHashMap;

use super::smt::{Script, symbol_name};
use super::z3::Z3;
use super::{Answer, Assignment, Term, Terms, cases, guess, linear};

/// Z3's own measure of work, which unlike time is the same on every run.
const RESOURCE_LIMIT: u64 = 3_000_000;
const LINEAR_RESOURCE_LIMIT: u64 = 100_000;
/// So many queries that linear arithmetic settles count as one.
const LINEAR_QUERIES_PER_QUERY: u32 = 8;
const CHEAPLY_TRIED_GOALS: usize = 3;
const REUSED_MODELS: usize = 128;
/// Some of Z3's work escapes that measure.
const TIMEOUT_MILLIS: u32 = 2_000;
/// What a query that Z3 gives up on takes from the budget, counted in easy ones.
const COST_OF_GIVING_UP: u32 = 150;
/// A divider takes as long to bit-blast as this many easy queries take to solve.
const COST_OF_DIVISION: u32 = 25;

/// Gives the same answer whenever it is asked the same.
#[derive(Default)]
pub struct Solver {
    /// How many more queries may go to Z3.
    pub budget: u32,
    /// Another thread sets this to end all work that has a budget.
    pub cancellation: Arc<AtomicBool>,
    linear_queries: u32,
    /// Linear arithmetic gave up on a quotient, and is likely to be as slow on the next.
    finds_division_hard: bool,
    z3: Option<Z3>,
    answers: FxHashMap<(Vec<Term>, Vec<Term>), Answer>,
    /// Counterexamples often serve twice.
    models: Vec<Rc<Assignment>>,
}

impl Solver {
    #[inline]
    pub fn is_cancelled(&self) -> bool {
        self.cancellation.load(Ordering::Relaxed)
    }

    pub fn implies(&mut self, terms: &Terms, assumptions: &[Term], goals: &[Term]) -> Answer {
        let is_open = |goal: &&Term| terms.evident(**goal) != Some(true) && !assumptions.contains(goal);
        let goals: Vec<Term> = goals.iter().filter(is_open).copied().collect();
        if goals.is_empty() {
            return Answer::Proved(None);
        }
        let key = (connected(terms, assumptions, &goals), goals);
        if let Some(answer) = self.answers.get(&key) {
            return answer.clone();
        }
        let answer = self.decide(terms, &key.0, &key.1);
        self.answers.entry(key).or_insert(answer).clone()
    }

    /// For a caller with many easy queries over integers, who keeps its own answers and budget.
    pub fn implies_briefly(&mut self, terms: &Terms, assumptions: &[Term], goal: Term, resources: u64) -> Answer {
        // It starts sooner than `qfbv`, which is most of the cost of an easy query.
        let script = Script { tactic: "(then simplify solve-eqs smt)", ..Script::new(terms, assumptions, &[goal]) };
        // Building a divider takes longer than all that the limit allows, and does not count towards it.
        (!script.divides()).then(|| self.ask(terms, &script, resources)).flatten().unwrap_or(Answer::Unsure)
    }

    fn decide(&mut self, terms: &Terms, assumptions: &[Term], goals: &[Term]) -> Answer {
        let all_hold =
            |conditions: &[Term], model: &Assignment| conditions.iter().all(|&it| terms.evaluate(it, model) != 0);
        let refutes = |model: &Assignment| all_hold(assumptions, model) && !all_hold(goals, model);
        if let Some(model) = self.models.iter().rev().take(REUSED_MODELS).find(|model| refutes(model)) {
            return Answer::Refuted(model.clone());
        }
        if self.budget == 0 || self.is_cancelled() {
            return Answer::Unsure;
        }
        self.linear_queries += 1;
        let linear = linear::script(terms, assumptions, goals).filter(|it| !(self.finds_division_hard && it.divides()));
        let linear = linear.and_then(|script| {
            let answer = self.ask(terms, &script, LINEAR_RESOURCE_LIMIT);
            self.finds_division_hard |= answer.is_none() && script.divides();
            self.budget = self.budget.saturating_sub(if answer.is_none() { COST_OF_DIVISION } else { 0 });
            answer
        });
        let answer = match linear {
            Some(answer) if !matches!(&answer, Answer::Refuted(model) if !refutes(model)) => {
                self.budget -= u32::from(self.linear_queries.is_multiple_of(LINEAR_QUERIES_PER_QUERY));
                answer
            }
            _ => 'exact: {
                if let Some(model) = cheap_counterexample(terms, assumptions, goals) {
                    self.budget = self.budget.saturating_sub(1);
                    break 'exact Answer::Refuted(model);
                }
                let script = Script::new(terms, assumptions, goals);
                let (answer, cost) =
                    (self.ask(terms, &script, RESOURCE_LIMIT), if script.divides() { COST_OF_DIVISION } else { 1 });
                self.budget = self.budget.saturating_sub(if answer.is_some() { cost } else { COST_OF_GIVING_UP });
                answer.unwrap_or(Answer::Unsure)
            }
        };
        if let Answer::Refuted(model) = &answer {
            self.models.push(model.clone());
        }
        answer
    }

    /// None if Z3 gives up.
    pub(super) fn ask(&mut self, terms: &Terms, script: &Script, resources: u64) -> Option<Answer> {
        if self.z3.is_none() {
            self.z3 = Z3::new();
            self.z3.as_mut()?.run(&format!("(set-option :timeout {TIMEOUT_MILLIS})"))?;
        }
        let z3 = self.z3.as_mut()?;
        let (Script { text, logic, tactic, .. }, started) = (script, std::time::Instant::now());
        // An error in the script prints before the result, so that the output is then neither word.
        let output = z3.run(&format!("(set-option :rlimit {resources})(push)\n{text}(check-sat-using {tactic})"))?;
        log::trace!("Z3 took {:?} in {logic}: {output}{text}", started.elapsed());
        let answer = match output.trim() {
            "unsat" => Some(Answer::Proved(Some(format!("(set-logic {logic})\n{text}(check-sat)\n").into()))),
            "sat" => model(z3, terms, &script.symbols).map(|model| Answer::Refuted(Rc::new(model))),
            _ => None,
        };
        // Assertions that stayed behind would be assumed in the next query.
        if answer.is_none() || z3.run("(pop)").is_none_or(|output| !output.trim().is_empty()) {
            self.z3 = None;
        }
        answer
    }
}

/// Without Z3, looks for values under which each condition holds or fails, as it says. `Proved` means that there are none.
pub fn settle_cheaply(terms: &Terms, conditions: &[(Term, bool)]) -> Answer {
    match cases::settle(terms, conditions) {
        Answer::Unsure => {
            guess::guess(terms, conditions).map_or(Answer::Unsure, |model| Answer::Refuted(Rc::new(model)))
        }
        answer => answer,
    }
}

/// A counterexample is tested, so it may come from anywhere. A proof about a running program is Z3's alone.
fn cheap_counterexample(terms: &Terms, assumptions: &[Term], goals: &[Term]) -> Option<Rc<Assignment>> {
    goals.iter().take(CHEAPLY_TRIED_GOALS).find_map(|&goal| {
        let conditions: Vec<_> = assumptions.iter().map(|&it| (it, true)).chain([(goal, false)]).collect();
        if let Answer::Refuted(model) = settle_cheaply(terms, &conditions) { Some(model) } else { None }
    })
}

fn model(z3: &mut Z3, terms: &Terms, symbols: &[Term]) -> Option<Assignment> {
    let value = |&symbol: &Term| {
        let output = z3.run(&format!("(eval {} :completion true)", symbol_name(symbol)))?;
        let bits = match output.trim().strip_prefix("#x") {
            Some(digits) => u64::from_str_radix(digits, 16).ok()? as i64,
            None => output.replace(['(', ')', ' ', '\n'], "").parse().ok()?,
        };
        Some((symbol, if terms.kind(symbol).slots() == 1 { wrap(Kind::Int, bits) } else { bits }))
    };
    symbols.iter().map(value).collect()
}

/// The assumptions that share a symbol with the goals, directly or through one another. Fewer never prove more.
fn connected(terms: &Terms, assumptions: &[Term], goals: &[Term]) -> Vec<Term> {
    let mut symbols = terms.symbols(goals.iter().copied());
    let mut rest: Vec<(Term, BTreeSet<Term>)> = assumptions.iter().map(|&it| (it, terms.symbols([it]))).collect();
    let mut kept = BTreeSet::new();
    loop {
        let before = rest.len();
        rest.retain(|(assumption, own)| {
            let is_apart = own.is_disjoint(&symbols);
            if !is_apart {
                symbols.extend(own);
                kept.insert(*assumption);
            }
            is_apart
        });
        if rest.len() == before {
            return kept.into_iter().collect();
        }
    }
}
