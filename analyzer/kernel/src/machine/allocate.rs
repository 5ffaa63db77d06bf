//! New objects.

use hangproof_bytecode::arithmetic::{Binary, Comparison};
use hangproof_bytecode::{Instruction, Kind, Type, access};
use hangproof_logic::{Node, Term};
use hangproof_trace::fact::ClassId;

use super::expectation::Shortage;
use super::failures::LONG_ARRAY;
use super::{Assumption, Fresh, Machine, Ref, Stop, Value};
use hangproof_world::{Class, wrong_answer};
use hangproof_world::{refusal, refuse};

/// The elements of a longer new array are not tracked.
pub(super) const TRACKED_LENGTH: i64 = 1 << 20;

/// Enough for `length + (length >> 1) + 1`.
const GROWTH_DEPTH: u32 = 4;

fn zero(declared: Type) -> Value {
    if declared == Type::Reference { Value::Null } else { Value::Bits(0) }
}

impl Machine<'_> {
    /// As the instruction `new` does.
    pub(super) fn instantiate(&mut self, class: ClassId) -> Result<Ref, Stop> {
        self.context.world.require_initialized(class)?;
        let class = self.context.world.classes.class(class)?;
        if class.modifiers & (access::ABSTRACT | access::INTERFACE) != 0 {
            refuse!("it would make an instance of the abstract {}", class.java_name());
        }
        self.require_no_finalizer(&class)?;
        self.allocate(class.id, class.slots.iter().map(|field| zero(field.reference.declared)).collect())
    }

    /// The finalizer's thread would run the application's code, with the object in hand.
    pub(super) fn require_no_finalizer(&mut self, class: &Class) -> Result<(), Stop> {
        if class.has_finalizer {
            let finalizer = self.context.world.classes.find_method(class, "finalize", "()V")?;
            if self.context.world.classes.body(&finalizer)?.code.instructions != [Instruction::Return(None)] {
                refuse!("it makes a {}, whose finalizer runs on another thread", class.java_name());
            }
        }
        Ok(())
    }

    pub(super) fn allocate(&mut self, class: ClassId, cells: Vec<Value>) -> Result<Ref, Stop> {
        self.spend(cells.len() as u64 / 4)?;
        // A long array takes the room of many objects.
        self.collect_at = self.collect_at.saturating_sub(cells.len() / 64);
        self.notes.assumptions.insert(Assumption::Memory);
        let length = Value::Bits(cells.len() as i64);
        Ok(self.heap.add(Fresh { class, length, cells, is_blurred: false, is_anonymous: false }))
    }

    /// The length is not negative.
    pub(super) fn allocate_array(&mut self, class: ClassId, length: Value) -> Result<Ref, Stop> {
        let element = self.context.world.classes.class(class)?.element.ok_or_else(wrong_answer)?;
        if length.bits().is_none_or(|length| length >= LONG_ARRAY) {
            self.may_be_running_out(Shortage::MEMORY)?;
        }
        match length {
            Value::Bits(length) if length <= TRACKED_LENGTH => {
                self.allocate(class, vec![zero(element); length as usize])
            }
            _ => Ok(self.allocate_blurred(class, length)),
        }
    }

    /// HotSpot makes no array as long as the largest `int`.
    pub(super) fn note_length(&mut self, length: Term) -> Result<(), Stop> {
        if !self.path.lengths.contains(&length) {
            self.path.lengths.push(length);
        }
        self.suppose(Kind::Int, Comparison::GreaterOrEqual, Value::Term(length), Value::Bits(0))?;
        self.suppose(Kind::Int, Comparison::Less, Value::Term(length), Value::Bits(i32::MAX.into()))
    }

    /// A sum or a multiple of the lengths of arrays is negative only if it has wrapped around. To ask for such an array
    /// is to run out of array length, which a proof that the loop never ends may assume away unless it is expected.
    pub(super) fn suppose_room_to_grow(&mut self, length: Term) -> Result<(), Stop> {
        if self.rules.must_end || !self.is_made_of_lengths(length) || self.may_catch_negative_size()? {
            return Ok(());
        }
        self.suppose(Kind::Int, Comparison::GreaterOrEqual, Value::Term(length), Value::Bits(0))
    }

    fn is_made_of_lengths(&self, term: Term) -> bool {
        let terms = &self.context.terms;
        let is_small = |term| terms.known(term).is_some_and(|number| (0..LONG_ARRAY).contains(&number));
        self.path.lengths.contains(&term)
            || match terms.node(term) {
                _ if terms.depth(term) > GROWTH_DEPTH => false,
                Node::Binary(_, Binary::Add, left, right) => {
                    self.is_made_of_lengths(left) && (is_small(right) || self.is_made_of_lengths(right))
                }
                Node::Binary(_, Binary::Multiply | Binary::ShiftLeft | Binary::ShiftRight, left, right) => {
                    self.path.lengths.contains(&left) && terms.known(right).is_some_and(|it| (0..=2).contains(&it))
                }
                _ => false,
            }
    }

    pub(super) fn allocate_blurred(&mut self, class: ClassId, length: Value) -> Ref {
        self.notes.assumptions.insert(Assumption::Memory);
        self.heap.add(Fresh { class, length, cells: Vec::new(), is_blurred: true, is_anonymous: false })
    }

    pub(super) fn allocate_arrays(&mut self, class: ClassId, lengths: &[Value]) -> Result<Ref, Stop> {
        let cells = lengths.iter().try_fold(1i64, |cells, length| cells.checked_mul(length.bits()?));
        if lengths.len() > 1 && cells.is_none_or(|cells| cells >= LONG_ARRAY) {
            self.may_be_running_out(Shortage::MEMORY)?;
        }
        let array = self.allocate_array(class, lengths[0])?;
        if let (Ref::Fresh(index), [_, inner @ ..]) = (array, lengths)
            && !inner.is_empty()
        {
            let component = self.context.world.classes.class(class)?.component.ok_or_else(wrong_answer)?;
            for slot in 0..self.heap.fresh[index as usize].cells.len() {
                self.spend(1)?;
                self.heap.fresh_mut(index).cells[slot] = self.allocate_arrays(component, inner)?.into();
            }
        }
        Ok(array)
    }

    /// An object of the JDK's of which nothing is known but its class and the given fields, not even that it is new.
    pub(super) fn anonymous(&mut self, class: &str, known: &[(&str, Value)]) -> Result<Ref, Stop> {
        let class = self.context.world.classes.boot_class(class)?;
        self.anonymous_of(&class, known)
    }

    /// The same for any class but an array's.
    pub(super) fn anonymous_of(&mut self, class: &Class, known: &[(&str, Value)]) -> Result<Ref, Stop> {
        if class.element.is_some() {
            refuse!("it uses an array that is not the same from one iteration to the next");
        }
        let mut cells = vec![Value::Any; class.slots.len()];
        for &(name, value) in known {
            cells[class.slot(name).ok_or_else(wrong_answer)?.slot as usize] = value;
        }
        self.notes.assumptions.insert(Assumption::Memory);
        let length = Value::Bits(cells.len() as i64);
        Ok(self.heap.add(Fresh { class: class.id, length, cells, is_blurred: false, is_anonymous: true }))
    }

    /// Throws one of the JVM's own exceptions. Compiled code may reuse one that has no message.
    pub(super) fn raise(&mut self, class: &str) -> Stop {
        match self.anonymous(class, &[("cause", Value::Null), ("suppressedExceptions", Value::Null)]) {
            Ok(exception) => Stop::Thrown(exception),
            Err(_) => refusal!("{} may throw {}", self.frame.method, class.replace('/', ".")).into(),
        }
    }
}
