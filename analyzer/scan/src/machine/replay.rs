//! Runs a method on a witness.

use hangproof_bytecode::Type;
use hangproof_bytecode::flow::Loop;
use hangproof_logic::Term;

use super::context::Machine;
use super::state::{Risk, State};
use super::symbols::Value;
use super::witness::Witness;
use crate::code::has_captured_values;

const STEP_LIMIT: usize = 5_000;

impl<'a> Machine<'a> {
    /// Runs the method on the witness until all the conditions hold at the loop's head, and gives the witness with
    /// what was used of it. None if that does not happen soon, if the witness leaves any step open, or if no
    /// program can build it.
    pub fn reaches(&mut self, mut witness: Witness<'a>, subject: &Loop, conditions: &[Term]) -> Option<Witness<'a>> {
        let mut state = State { locals: vec![Value::Number(0); self.body.max_locals], ..State::default() };
        for (local, meaning) in self.parameters() {
            let value = *witness.arguments.entry(local).or_default();
            let descriptor = meaning.class.or_else(|| primitive_descriptor(meaning.declared))?;
            witness.admit(descriptor, value).filter(|_| value != 0 || !meaning.is_never_null)?;
            state.locals[local] = Value::Number(value);
        }
        self.witness = Some(witness);
        let arrival = self.run(state, subject, conditions);
        let witness = self.witness.take()?;
        arrival?;
        // No caller chooses what an object or a class holds before its initialiser has run.
        let is_possible = match self.routine.method.name.as_str() {
            "<clinit>" => witness.used.is_empty(),
            "<init>" => {
                let receiver = *witness.arguments.get(&0)?;
                let mut references = self.parameters().into_iter().skip(1).filter(|(_, it)| it.class.is_some());
                references.all(|(local, _)| witness.arguments[&local] != receiver)
                    && witness.used.iter().all(|(spot, _)| spot.object != receiver)
            }
            _ => !has_captured_values(self.routine),
        };
        (is_possible && witness.can_be_built(self.survey, self.routine.class)).then_some(witness)
    }

    fn run(&mut self, mut state: State<'a>, subject: &Loop, conditions: &[Term]) -> Option<()> {
        let mut index = 0;
        for _ in 0..STEP_LIMIT {
            if index == subject.head {
                let values = self.values_in(&state, conditions)?;
                if values.into_iter().all(|value| self.symbols.evident(value) == Some(true)) {
                    return (state.calls.is_empty() && state.risk != Risk::Seen).then_some(());
                }
            }
            let [(after, outcome)] = self.execute(self.frame(), index, state).ok()?.try_into().ok()?;
            let [(target, exit)] = self.destinations(self.frame(), index, after, outcome).try_into().ok()?;
            (index, state) = (target?, exit.state);
        }
        None
    }
}

fn primitive_descriptor(declared: Type) -> Option<&'static str> {
    ["Z", "B", "C", "S", "I", "J", "F", "D"].into_iter().find(|descriptor| Type::of(descriptor) == Some(declared))
}
