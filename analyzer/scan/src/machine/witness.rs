//! Concrete inputs for a method, and a run on them.

use std::collections::BTreeMap;

use hangproof_bytecode::flow::Loop;
use hangproof_bytecode::{Type, access};

use super::{Address, Cell, Machine, State, Value};
use hangproof_logic::{Term, Terms};

const STEP_LIMIT: usize = 5_000;

/// An [`Address`] whose object and index are known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Spot<'a> {
    pub cell: Cell<'a>,
    pub object: i64,
    pub index: i64,
}

/// An object is a number other than 0. Whatever is not listed is zero or null.
#[derive(Clone, Default)]
pub struct Witness<'a> {
    /// By local.
    pub arguments: BTreeMap<usize, i64>,
    pub memory: Vec<(Spot<'a>, i64)>,
    /// The descriptor of each object. The run fills it in.
    pub objects: BTreeMap<i64, &'a str>,
    /// What the run read of `memory`, in order.
    pub used: Vec<(Spot<'a>, i64)>,
}

impl<'a> Witness<'a> {
    /// None for what no caller could have set.
    pub(super) fn read(&mut self, terms: &Terms, address: Address<'a>) -> Option<i64> {
        let spot =
            Spot { cell: address.cell, object: terms.known(address.object)?, index: terms.known(address.index)? };
        let class = self.objects.get(&spot.object).copied();
        let is_string = class == Some("Ljava/lang/String;");
        let descriptor = match spot.cell {
            // Assertions are off unless the JVM is told otherwise.
            Cell::Field(field) if field.name == "$assertionsDisabled" => return Some(1),
            Cell::Field(field) => {
                let is_settable = class.is_some() != spot.cell.has(access::STATIC) && !is_string;
                (is_settable && !spot.cell.has(access::STATIC | access::FINAL)).then_some(field.descriptor)?
            }
            Cell::Element(_) => class?.strip_prefix('[')?,
            Cell::Length => (is_string || class?.starts_with('[')).then_some("I")?,
            Cell::Letter => is_string.then_some("C")?,
        };
        if matches!(spot.cell, Cell::Element(_) | Cell::Letter) {
            (0..self.listed(Spot { cell: Cell::Length, index: 0, ..spot })).contains(&spot.index).then_some(())?;
        }
        let value = self.listed(spot);
        self.admit(descriptor, value).filter(|_| spot.cell != Cell::Length || value >= 0)?;
        if !self.used.contains(&(spot, value)) {
            self.used.push((spot, value));
        }
        Some(value)
    }

    fn listed(&self, spot: Spot) -> i64 {
        self.memory.iter().find(|(listed, _)| *listed == spot).map_or(0, |&(_, value)| value)
    }

    /// Refuses a value outside its type, and an object that is used as two types.
    fn admit(&mut self, descriptor: &'a str, value: i64) -> Option<()> {
        let is_fit = match Type::of(descriptor)? {
            Type::Reference => value == 0 || *self.objects.entry(value).or_insert(descriptor) == descriptor,
            Type::Float | Type::Double => value == 0,
            declared => declared.narrowing().is_none_or(|narrowing| narrowing.apply(value) == value),
        };
        is_fit.then_some(())
    }
}

impl<'a> Machine<'a> {
    /// Runs the method on the witness until all the conditions hold at the loop's head, and gives the witness with
    /// what was used of it. None if that does not happen soon, or if the witness leaves any step open.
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
            _ => true,
        };
        is_possible.then_some(witness)
    }

    fn run(&mut self, mut state: State<'a>, subject: &Loop, conditions: &[Term]) -> Option<()> {
        let mut index = 0;
        for _ in 0..STEP_LIMIT {
            if index == subject.head {
                let values = self.values_in(&state, conditions)?;
                if values.into_iter().all(|value| self.symbols.evident(value) == Some(true)) {
                    return state.calls.is_empty().then_some(());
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
