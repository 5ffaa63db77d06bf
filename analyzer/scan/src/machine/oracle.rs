//! Questions for the solver, cut down and renamed so that the many loops of one shape ask it only once.

use std::collections::BTreeSet;

use hangproof_bytecode::Kind;
use hangproof_bytecode::arithmetic::Comparison;
use rustc_hash::FxHashMap;

use super::symbols::rebuild;
use super::{Machine, Symbols};
use hangproof_logic::{Answer, Assignment, Node, Solver, Term, Terms, settle_cheaply};

const RESOURCE_LIMIT: u64 = 150_000;
/// What a query that the solver gives up on takes from a loop's allowance.
const COST_OF_GIVING_UP: u32 = 60;
/// All answers are dropped when there are this many, to bound their memory.
const ANSWER_LIMIT: usize = 30_000;

/// One for each thread.
#[derive(Default)]
pub struct Oracle {
    /// Whether to tell the solver that reads of equal addresses agree. Few proofs of termination need it.
    pub compares_addresses: bool,
    terms: Terms,
    solver: Solver,
    names: FxHashMap<(Kind, usize), Term>,
    answers: FxHashMap<Vec<Term>, Answer>,
}

pub enum Solution {
    Impossible,
    Found(Assignment),
    Unsure,
}

impl Oracle {
    /// The conditions are connected through their symbols.
    fn solve(&mut self, source: &Terms, conditions: &[Term]) -> Solution {
        if self.answers.len() > ANSWER_LIMIT {
            *self = Oracle { compares_addresses: self.compares_addresses, ..Oracle::default() };
        }
        let (mut renamed, mut symbols) = (FxHashMap::default(), Vec::new());
        for part in conditions.iter().flat_map(|&condition| source.parts([condition])) {
            if !renamed.contains_key(&part) {
                let copy = rebuild(&mut self.terms, source.node(part), &renamed).unwrap_or_else(|| {
                    symbols.push(part);
                    let kind = source.kind(part);
                    *self.names.entry((kind, symbols.len())).or_insert_with(|| self.terms.symbol(kind))
                });
                renamed.insert(part, copy);
            }
        }
        let conditions: Vec<Term> = conditions.iter().map(|condition| renamed[condition]).collect();
        let answer = self.answers.entry(conditions).or_insert_with_key(|conditions| {
            match settle_cheaply(&self.terms, &conditions.iter().map(|&it| (it, true)).collect::<Vec<_>>()) {
                Answer::Unsure => {}
                answer => return answer,
            }
            let Node::Compare(how, left, right) = self.terms.node(conditions[0]) else { return Answer::Unsure };
            let denial = self.terms.compare(how.negated(), left, right);
            self.solver.implies_briefly(&self.terms, &conditions[1..], denial, RESOURCE_LIMIT)
        });
        match answer {
            Answer::Proved(_) => Solution::Impossible,
            Answer::Refuted(model) => {
                let value = |symbol: Term| (symbol, model.get(&renamed[&symbol]).copied().unwrap_or(0));
                Solution::Found(symbols.into_iter().map(value).collect())
            }
            Answer::Unsure => Solution::Unsure,
        }
    }
}

impl Machine<'_> {
    pub fn proves(&mut self, facts: &[Term], goal: Term) -> bool {
        matches!(self.counterexample(facts, goal), Solution::Impossible)
    }

    pub fn is_impossible(&mut self, facts: &[Term]) -> bool {
        matches!(self.satisfy(facts), Solution::Impossible)
    }

    /// Values under which the goal fails. They meet only those facts that have a bearing on it.
    pub fn counterexample(&mut self, facts: &[Term], goal: Term) -> Solution {
        match self.symbols.evident(goal) {
            Some(true) => return Solution::Impossible,
            Some(false) => return Solution::Found(Assignment::default()),
            None if facts.contains(&goal) || counts_safely(&self.symbols, facts, goal) => return Solution::Impossible,
            None => {}
        }
        let denial = self.symbols.negated(goal);
        let mut conditions = self.with_axioms(&[facts, &[denial]].concat());
        self.solve_around(denial, &mut conditions)
    }

    pub fn satisfy(&mut self, facts: &[Term]) -> Solution {
        let mut conditions = self.with_axioms(facts);
        let is_denied = |fact: Term, symbols: &mut Symbols| {
            symbols.evident(fact) == Some(false) || facts.contains(&symbols.negated(fact))
        };
        if conditions.iter().any(|&fact| is_denied(fact, &mut self.symbols)) {
            return Solution::Impossible;
        }
        conditions.retain(|&condition| self.symbols.terms.evident(condition).is_none());
        let mut model = Some(Assignment::default());
        while let Some(&seed) = conditions.last() {
            match self.solve_around(seed, &mut conditions) {
                Solution::Impossible => return Solution::Impossible,
                Solution::Found(part) => model.iter_mut().for_each(|model| model.extend(&part)),
                Solution::Unsure => model = None,
            }
        }
        model.map_or(Solution::Unsure, Solution::Found)
    }

    fn with_axioms(&mut self, facts: &[Term]) -> Vec<Term> {
        let symbols = self.symbols.behind(facts);
        let mut conditions: Vec<Term> = symbols.iter().flat_map(|&symbol| self.symbols.axioms(symbol)).collect();
        if self.oracle.compares_addresses {
            conditions.extend(self.symbols.congruences(&symbols));
        }
        conditions.extend(facts);
        conditions
    }

    /// Takes out the seed and the conditions that are connected with it through their symbols, and solves them.
    fn solve_around(&mut self, seed: Term, conditions: &mut Vec<Term>) -> Solution {
        let mut symbols: BTreeSet<Term> = self.symbols.within(seed).iter().copied().collect();
        let mut connected = vec![seed];
        conditions.retain(|&condition| condition != seed);
        loop {
            let before = connected.len();
            conditions.retain(|&condition| {
                let own = self.symbols.within(condition);
                let is_apart = own.iter().all(|symbol| !symbols.contains(symbol));
                if !is_apart {
                    symbols.extend(own.iter());
                    connected.push(condition);
                }
                is_apart
            });
            if connected.len() == before {
                break;
            }
        }
        if self.allowance.queries == 0 || self.allowance.is_overdue() {
            return Solution::Unsure;
        }
        let solution = self.oracle.solve(&self.symbols.terms, &connected);
        let cost = match solution {
            Solution::Unsure => COST_OF_GIVING_UP,
            _ => u32::from(connected.len() > 1),
        };
        self.allowance.queries = self.allowance.queries.saturating_sub(cost);
        solution
    }
}

/// The step of a counted loop: `x + 1 > x` if `x` is below anything, and `x - 1 < x` if it is above anything.
fn counts_safely(symbols: &Symbols, facts: &[Term], goal: Term) -> bool {
    use Comparison::{Greater, GreaterOrEqual, Less, LessOrEqual};
    let (how, moved, counter) = symbols.sides(goal);
    let (towards, away) = match (how, symbols.split(moved)) {
        (Greater | GreaterOrEqual, (Some(base), 1)) if base == counter => (Less, Greater),
        (Less | LessOrEqual, (Some(base), -1)) if base == counter => (Greater, Less),
        _ => return false,
    };
    let mut sides = facts.iter().map(|&fact| symbols.sides(fact));
    sides.any(|(how, left, right)| (how, left) == (towards, counter) || (how, right) == (away, counter))
}
