//! Reads and writes. Every access to the heap, by an instruction or by a model, passes through here.

use std::rc::Rc;

use hangproof_bytecode::arithmetic::Comparison;
use hangproof_bytecode::step::Domain;
use hangproof_bytecode::{Kind, Type, access};
use hangproof_trace::fact::ClassId;

use super::{Machine, Ref, Sharing, Stop, Value};
use crate::models::Input;
use hangproof_world::{Class, FieldRef, Holder, Location, wrong_answer};
use hangproof_world::{refusal, refuse};

/// In a longer array, an index that is not known is not tried value by value.
const ENUMERATED_LENGTH: i64 = 16;

fn readable(value: Value) -> Value {
    if matches!(value, Value::Grown) { Value::Any } else { value }
}

impl Machine<'_> {
    #[inline]
    pub fn class_of(&mut self, object: Ref) -> Result<ClassId, Stop> {
        Ok(self.heap.class_of(&mut self.context.world, object)?)
    }

    pub fn class(&mut self, object: Ref) -> Result<Rc<Class>, Stop> {
        let class = self.class_of(object)?;
        Ok(self.context.world.class(class)?)
    }

    /// A static field has no object. `is_atomic` is for an access that synchronizes although the field is plain.
    #[inline]
    pub fn read_field(&mut self, object: Option<Ref>, field: FieldRef, is_atomic: bool) -> Result<Value, Stop> {
        let input = self.context.field_input(field)?;
        self.read_field_as(object, field, input, is_atomic)
    }

    /// `input` is set if the JVM itself may change the field.
    #[inline]
    pub fn read_field_as(
        &mut self,
        object: Option<Ref>,
        field: FieldRef,
        input: Option<Input>,
        is_atomic: bool,
    ) -> Result<Value, Stop> {
        let holder = match object {
            Some(Ref::Fresh(index)) => {
                let value = readable(self.heap.fresh[index as usize].cells[field.slot as usize]);
                return input.map_or(Ok(value), |input| self.read_jvm_field(object, field, input, value));
            }
            Some(Ref::Real(id)) => Holder::Object(id),
            None => Holder::Statics(field.owner),
        };
        if self.heap.is_blurred(holder) && !self.context.world.field(field)?.has(access::FINAL) {
            return Ok(Value::Any);
        }
        let location = Location { holder, slot: field.slot };
        let value = readable(self.heap.at(&mut self.context.world, location)?);
        match (input, &self.rules.sharing) {
            (Some(input), _) => self.read_jvm_field(object, field, input, value),
            (_, Sharing::Nothing) => Ok(value),
            _ => self.read_field_among_threads(location, field, value, is_atomic),
        }
    }

    #[inline]
    pub fn write_field(&mut self, object: Option<Ref>, field: FieldRef, value: Value) -> Result<(), Stop> {
        if self.read_only_below.is_some() && !self.is_string_hash(field)? {
            self.require_writable(object)?;
        }
        let holder = match object {
            Some(object @ Ref::Fresh(index)) => {
                if self.heap.is_anonymous(object) {
                    refuse!("{} changes an object that the JVM may reuse", self.frame.method);
                }
                if self.context.field_input(field)?.is_some() {
                    self.write_jvm_field(field, value)?;
                }
                self.heap.fresh_mut(index).cells[field.slot as usize] = value;
                return Ok(());
            }
            Some(Ref::Real(id)) => Holder::Object(id),
            None => Holder::Statics(field.owner),
        };
        if self.heap.is_blurred(holder) {
            refuse!("{} changes a stream that the loop also prints to", self.frame.method);
        }
        let location = Location { holder, slot: field.slot };
        if field.declared == Type::Reference
            && self.rules.sharing.is_shared(holder)
            && !self.is_thread_own(object, field)?
        {
            self.publish(location, value)?;
        }
        self.heap.written.insert(location, value);
        Ok(())
    }

    /// The index is within bounds.
    #[inline]
    pub fn read_element(&mut self, array: Ref, index: u32, is_atomic: bool) -> Result<Value, Stop> {
        let Ref::Real(id) = array else { return Ok(self.heap.cell(&mut self.context.world, array, index)?) };
        let location = Location { holder: Holder::Object(id), slot: index };
        if self.heap.is_blurred(location.holder) {
            return Ok(Value::Any);
        }
        let value = self.heap.at(&mut self.context.world, location)?;
        match self.rules.sharing {
            Sharing::Nothing => Ok(value),
            _ => self.read_element_among_threads(id, location, value, is_atomic),
        }
    }

    /// The index is within bounds, and the value of the right type.
    #[inline]
    pub fn write_element(&mut self, array: Ref, index: u32, value: Value) -> Result<(), Stop> {
        self.require_writable(Some(array))?;
        match array {
            Ref::Fresh(fresh) => {
                if let Some(cell) = self.heap.fresh_mut(fresh).cells.get_mut(index as usize) {
                    *cell = value;
                }
            }
            Ref::Real(id) => {
                let location = Location { holder: Holder::Object(id), slot: index };
                self.publish_element(array, location, value)?;
                if !self.heap.is_blurred(location.holder) {
                    self.heap.written.insert(location, value);
                }
            }
        }
        Ok(())
    }

    /// Writes the value to elements that are not known.
    pub fn scribble(&mut self, array: Ref, value: Value) -> Result<(), Stop> {
        self.require_writable(Some(array))?;
        if let Ref::Real(id) = array {
            self.publish_element(array, Location { holder: Holder::Object(id), slot: 0 }, value)?;
        }
        self.heap.blur(array);
        Ok(())
    }

    #[inline]
    fn publish_element(&mut self, array: Ref, location: Location, value: Value) -> Result<(), Stop> {
        if self.rules.sharing.is_shared(location.holder) && self.element_type(array)? == Type::Reference {
            self.publish(location, value)?;
        }
        Ok(())
    }

    /// Makes an index that is within bounds known, on each path that it could take, if those are few.
    #[inline]
    pub(super) fn pin_index(&mut self, array: Ref, index: Value) -> Result<Option<u32>, Stop> {
        if let Value::Bits(index) = index {
            self.note_path(index as u64);
            return Ok(Some(index as u32));
        }
        let (Value::Term(_), Value::Bits(length @ ..=ENUMERATED_LENGTH)) = (index, self.length(array)?) else {
            return Ok(None);
        };
        for candidate in 0..length {
            if candidate == length - 1 || self.decide(Kind::Int, Comparison::Equal, index, Value::Bits(candidate))? {
                return Ok(Some(candidate as u32));
            }
        }
        Ok(None)
    }

    #[inline]
    pub fn require_writable(&self, object: Option<Ref>) -> Result<(), Stop> {
        match (self.read_only_below, object) {
            (None, _) => Ok(()),
            (Some(older), Some(Ref::Fresh(index))) if index as usize >= older => Ok(()),
            _ => {
                Err(refusal!("it prints an object whose text is made by {}, which has effects", self.frame.method)
                    .into())
            }
        }
    }

    fn is_string_hash(&mut self, field: FieldRef) -> Result<bool, Stop> {
        Ok(self.context.world.class(field.owner)?.is("java/lang/String")
            && self.context.world.field(field)?.name.starts_with("hash"))
    }

    /// For models, which know the JDK's fields by name.
    pub fn named_field(&mut self, object: Ref, name: &str) -> Result<FieldRef, Stop> {
        let class = self.class(object)?;
        Ok(class.slot(name).ok_or_else(|| refusal!("{} has no field {name} in this JDK", class.java_name()))?)
    }

    pub fn read_named(&mut self, object: Ref, name: &str) -> Result<Value, Stop> {
        let field = self.named_field(object, name)?;
        self.read_field(Some(object), field, false)
    }

    pub fn write_named(&mut self, object: Ref, name: &str, value: Value) -> Result<(), Stop> {
        let field = self.named_field(object, name)?;
        self.write_field(Some(object), field, value)
    }

    /// A reference that a model cannot do without.
    pub fn require_object(&mut self, value: Value) -> Result<Ref, Stop> {
        Ok(self.object(value)?.ok_or_else(|| refusal!("{} passes null to the JDK", self.frame.method))?)
    }

    pub fn follow(&mut self, object: Ref, name: &str) -> Result<Ref, Stop> {
        let value = self.read_named(object, name)?;
        self.require_object(value)
    }

    pub fn require_bits(&self, value: Value) -> Result<i64, Stop> {
        Ok(value.bits().ok_or_else(|| refusal!("{} passes the JDK a number that keeps changing", self.frame.method))?)
    }

    pub fn elements(&mut self, array: Ref) -> Result<Vec<Value>, Stop> {
        let length = self.length(array)?;
        let length = self.require_bits(length)?;
        self.spend(length as u64 / 4)?;
        (0..length as u32).map(|index| self.read_element(array, index, false)).collect()
    }

    /// The UTF-16 units of a string, if they are known.
    pub fn string_units(&mut self, string: Ref) -> Result<Option<Vec<u16>>, Stop> {
        // On JDK 8 a string holds its units as they are.
        if self.class(string)?.slot("coder").is_none() {
            let Value::Object(array) = self.read_named(string, "value")? else { return Ok(None) };
            return Ok(self.elements(array)?.into_iter().map(|unit| Some(unit.bits()? as u16)).collect());
        }
        let (Value::Object(array), Value::Bits(coder)) =
            (self.read_named(string, "value")?, self.read_named(string, "coder")?)
        else {
            return Ok(None);
        };
        let bytes: Option<Vec<u8>> = self.elements(array)?.into_iter().map(|byte| Some(byte.bits()? as u8)).collect();
        Ok(bytes.map(|bytes| match coder {
            0 => bytes.into_iter().map(u16::from).collect(),
            _ => bytes.chunks_exact(2).map(|pair| u16::from_ne_bytes([pair[0], pair[1]])).collect(),
        }))
    }

    /// The class that a `java.lang.Class` stands for.
    pub fn mirrored(&mut self, mirror: Value) -> Result<Rc<Class>, Stop> {
        let Ref::Real(id) = self.require_object(mirror)? else { return Err(wrong_answer().into()) };
        let class = self.context.world.object(id)?.mirrored.ok_or_else(wrong_answer)?;
        Ok(self.context.world.class(class)?)
    }
}
