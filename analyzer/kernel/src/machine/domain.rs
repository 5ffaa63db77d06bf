//! The machine as the domain in which instructions are defined.

use hangproof_bytecode::arithmetic::{Binary, Comparison, Unary};
use hangproof_bytecode::step::{Domain, Fault};
use hangproof_bytecode::{Instruction, Kind, Type};

use super::expectation::Shortage;
use super::{Machine, Ref, Stop, Value};
use hangproof_world::{FieldRef, wrong_answer};
use hangproof_world::{refusal, refuse};

impl Domain for Machine<'_> {
    type Value = Value;
    type Object = Ref;
    type Field = FieldRef;
    type Stop = Stop;

    const NULL: Value = Value::Null;
    const PADDING: Value = Value::Any;

    #[inline(always)]
    fn operands(&mut self) -> &mut Vec<Value> {
        &mut self.stack
    }

    #[inline(always)]
    fn local(&mut self, local: u16) -> &mut Value {
        &mut self.stack[self.frame.base + usize::from(local)]
    }

    #[inline(always)]
    fn number(bits: i64) -> Value {
        Value::Bits(bits)
    }

    fn known(&mut self, value: Value) -> Option<i64> {
        value.bits()
    }

    #[inline(always)]
    fn unary(&mut self, operator: Unary, value: Value) -> Value {
        self.apply_unary(operator, value)
    }

    #[inline(always)]
    fn binary(&mut self, kind: Kind, operator: Binary, left: Value, right: Value) -> Value {
        self.apply_binary(kind, operator, left, right)
    }

    #[inline(always)]
    fn test(&mut self, kind: Kind, how: Comparison, left: Value, right: Value) -> Result<bool, Stop> {
        self.decide(kind, how, left, right)
    }

    #[inline]
    fn is_same(&mut self, left: Value, right: Value) -> Result<bool, Stop> {
        self.decide_identity(left, right)
    }

    #[inline(always)]
    fn object(&mut self, value: Value) -> Result<Option<Ref>, Stop> {
        match value {
            Value::Object(object) => {
                if let Ref::Real(id) = object {
                    self.note_path(id.0.into());
                }
                Ok(Some(object))
            }
            Value::Null => Ok(None),
            Value::Text(_) => self.anonymous("java/lang/String", &[]).map(Some),
            _ => refuse!("{} uses an object that is not the same from one iteration to the next", self.frame.method),
        }
    }

    fn fault(&mut self, fault: Fault) -> Stop {
        self.may_run_out(Shortage::BOTH).err().unwrap_or_else(|| self.raise(fault.class()))
    }

    fn throw(&mut self, exception: Ref) -> Stop {
        self.throw_as_compiled(exception)
    }

    fn lost(&mut self) -> Stop {
        refusal!("{} returns from a subroutine that began before the loop", self.frame.method).into()
    }

    fn constant(&mut self, index: u16) -> Result<Value, Stop> {
        let datum = self.context.world.link_constant(&self.frame.method.class, index)?;
        datum.map(Value::from).ok_or_else(|| Stop::Unseen(self.frame.place()))
    }

    #[inline]
    fn field(&mut self, index: u16, is_static: bool, is_write: bool) -> Result<(FieldRef, Type), Stop> {
        let (field, is_final) = self.context.world.link_field(&self.frame.method.class, index)?;
        if field.is_static != is_static
            || (is_write && is_final && !self.context.world.may_write_final(&self.frame.method, field)?)
        {
            refuse!("{} was compiled against another version of a field", self.frame.method);
        }
        self.depend_on_link(index);
        if is_static {
            self.context.world.require_initialized(field.owner)?;
        }
        Ok((field, field.declared))
    }

    #[inline]
    fn get(&mut self, object: Option<Ref>, field: FieldRef) -> Result<Value, Stop> {
        self.read_field(object, field, false)
    }

    #[inline]
    fn put(&mut self, object: Option<Ref>, field: FieldRef, value: Value) -> Result<(), Stop> {
        self.write_field(object, field, value)
    }

    #[inline]
    fn length(&mut self, array: Ref) -> Result<Value, Stop> {
        let length = self.heap.length_of(&mut self.context.world, array)?;
        if let Value::Term(term) = length {
            self.note_length(term)?;
        }
        Ok(length)
    }

    fn element_type(&mut self, array: Ref) -> Result<Type, Stop> {
        Ok(self.class(array)?.element.ok_or_else(wrong_answer)?)
    }

    fn accepts(&mut self, array: Ref, element: Value) -> Result<bool, Stop> {
        let array = self.class(array)?;
        if array.name == "[Ljava/lang/Object;" {
            return Ok(true);
        }
        let Some(element) = self.object(element)? else { return Ok(true) };
        let class = self.class_of(element)?;
        Ok(self.context.world.classes.is_subtype(class, array.component.ok_or_else(wrong_answer)?)?)
    }

    #[inline]
    fn load(&mut self, array: Ref, index: Value) -> Result<Value, Stop> {
        match self.pin_index(array, index)? {
            Some(index) => self.read_element(array, index, false),
            None => self.any_element(array, index),
        }
    }

    #[inline]
    fn store(&mut self, array: Ref, index: Value, value: Value) -> Result<(), Stop> {
        match self.pin_index(array, index)? {
            Some(index) => self.write_element(array, index, value),
            None => self.scribble(array, value),
        }
    }

    fn new_object(&mut self, class: u16) -> Result<Ref, Stop> {
        let class = self.context.world.link_class(&self.frame.method.class, class)?;
        self.may_run_out(Shortage::MEMORY)?;
        self.instantiate(class)
    }

    fn expect_length(&mut self, length: Value) -> Result<(), Stop> {
        if let Value::Term(length) = length { self.suppose_room_to_grow(length) } else { Ok(()) }
    }

    fn new_array(&mut self, instruction: Instruction, lengths: &[Value]) -> Result<Ref, Stop> {
        let (world, from) = (&mut self.context.world, &self.frame.method.class);
        let class = match instruction {
            Instruction::NewArray(element) => world.primitive_array(element)?,
            Instruction::NewReferenceArray(component) => {
                let component = world.link_class(from, component).and_then(|class| world.classes.class(class))?;
                world.classes.array_of(&component)?.id
            }
            Instruction::NewMultiArray(class, _) => world.link_class(from, class)?,
            _ => unreachable!("only these make arrays"),
        };
        self.may_run_out(Shortage::MEMORY)?;
        self.allocate_arrays(class, lengths)
    }

    fn is_instance(&mut self, object: Ref, class: u16) -> Result<bool, Stop> {
        let target = self.context.world.link_class(&self.frame.method.class, class)?;
        let class = self.class_of(object)?;
        Ok(self.context.world.classes.is_subtype(class, target)?)
    }

    /// A thread that blocks here for ever does not leave the loop either.
    fn enter_monitor(&mut self, object: Ref) -> Result<(), Stop> {
        self.monitors.push(object);
        Ok(())
    }

    fn exit_monitor(&mut self, object: Ref) -> Result<(), Stop> {
        if self.monitors.len() <= self.frame.outer_monitors || self.monitors.pop() != Some(object) {
            refuse!("{} releases a monitor that this iteration did not take last", self.frame.method);
        }
        self.notes.may_unlock = true;
        Ok(())
    }
}
