//! Questions for the solver, renamed so that the many loops of one shape ask it only once.

use hangproof_bytecode::Kind;
use hangproof_logic::{Answer, Assignment, Node, Solver, Term, Terms, settle_cheaply};
use rustc_hash::FxHashMap;

use super::symbols::rebuild;

const RESOURCE_LIMIT: u64 = 150_000;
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
    pub(super) fn solve(&mut self, source: &Terms, conditions: &[Term]) -> Solution {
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
