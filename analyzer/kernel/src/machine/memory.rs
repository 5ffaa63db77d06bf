//! Reads and writes. Every access to the heap, by an instruction or by a model, passes through here.

use std::rc::Rc;

use hangproof_bytecode::arithmetic::Comparison;
use hangproof_bytecode::step::Domain;
use hangproof_bytecode::{Kind, Type, access};
use hangproof_trace::fact::ClassId;

use super::Input;
use super::{Machine, Ref, Sharing, Stop, Value};
use hangproof_world::{Class, FieldRef, Holder, Location};
use hangproof_world::{refusal, refuse};

/// In a longer array, an index that is not known is not tried value by value.
const ENUMERATED_LENGTH: i64 = 16;
/// A random index is worth more: it is tried on each of so many objects, and looks at so many numbers.
const DRAWN_ROWS: i64 = 256;
const DRAWN_ELEMENTS: i64 = 1 << 16;

fn readable(value: Value) -> Value {
    if value.is_grown() { Value::Any } else { value }
}

impl Machine<'_> {
    #[inline]
    pub(super) fn class_of(&mut self, object: Ref) -> Result<ClassId, Stop> {
        Ok(self.heap.class_of(&mut self.context.world, object)?)
    }

    pub(super) fn class(&mut self, object: Ref) -> Result<Rc<Class>, Stop> {
        let class = self.class_of(object)?;
        Ok(self.context.world.classes.class(class)?)
    }

    /// A static field has no object. `is_atomic` is for an access that synchronizes although the field is plain.
    #[inline]
    pub(super) fn read_field(&mut self, object: Option<Ref>, field: FieldRef, is_atomic: bool) -> Result<Value, Stop> {
        let input = self.context.field_input(field)?;
        self.read_field_as(object, field, input, is_atomic)
    }

    /// `input` is set if the JVM itself may change the field.
    #[inline]
    pub(super) fn read_field_as(
        &mut self,
        object: Option<Ref>,
        field: FieldRef,
        input: Option<Input>,
        is_atomic: bool,
    ) -> Result<Value, Stop> {
        let holder = match object {
            Some(Ref::Fresh(index)) => {
                if let Some(ring) = self.ring_of(index) {
                    return self.read_member(ring, field);
                }
                let value = readable(self.heap.fresh[index as usize].cells[field.slot as usize]);
                return input.map_or(Ok(value), |input| self.read_jvm_field(object, field, input, value));
            }
            Some(Ref::Real(id)) => self.keep_out_of_summaries(id, Some(field)).map(|()| Holder::Object(id))?,
            None => Holder::Statics(field.owner),
        };
        if self.heap.is_blurred(holder) && !self.context.world.classes.field(field)?.has(access::FINAL) {
            return Ok(Value::Any);
        }
        let location = Location { holder, slot: field.slot };
        let value = readable(self.heap.at(&mut self.context.world, location)?);
        let value = match (input, &self.rules.sharing) {
            (Some(input), _) => return self.read_jvm_field(object, field, input, value),
            (_, Sharing::Nothing) if self.rules.has_shutdown_hook => {
                self.read_field_beside_hook(object, field, value)?
            }
            (_, Sharing::Nothing) => value,
            _ => self.read_field_among_threads(location, field, value, is_atomic)?,
        };
        if self.may_keep_old_values {
            self.read_field_in_compiled_code(location, field, value, is_atomic)
        } else {
            Ok(value)
        }
    }

    #[inline]
    pub(super) fn write_field(&mut self, object: Option<Ref>, field: FieldRef, value: Value) -> Result<(), Stop> {
        if self.read_only_below.is_some() && !self.is_string_hash(field)? {
            self.require_writable(object)?;
        }
        let holder = match object {
            Some(object @ Ref::Fresh(index)) => {
                if let Some(ring) = self.ring_of(index) {
                    return self.write_member(ring, field, value);
                }
                if self.heap.is_anonymous(object) {
                    refuse!("{} changes an object that the JVM may reuse", self.frame.method);
                }
                if self.context.field_input(field)?.is_some() {
                    self.write_jvm_field(field, value)?;
                }
                self.heap.fresh_mut(index).cells[field.slot as usize] = value;
                return Ok(());
            }
            Some(Ref::Real(id)) => self.keep_out_of_summaries(id, Some(field)).map(|()| Holder::Object(id))?,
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
    pub(super) fn read_element(&mut self, array: Ref, index: u32, is_atomic: bool) -> Result<Value, Stop> {
        let Ref::Real(id) = array else { return Ok(self.heap.cell(&mut self.context.world, array, index)?) };
        let location = Location { holder: Holder::Object(id), slot: index };
        self.keep_out_of_summaries(id, None)?;
        if self.heap.is_blurred(location.holder) {
            return Ok(Value::Any);
        }
        let value = self.heap.at(&mut self.context.world, location)?;
        let value = match self.rules.sharing {
            Sharing::Nothing => value,
            _ => self.read_element_among_threads(id, location, value, is_atomic)?,
        };
        Ok(if self.may_keep_old_values { self.read_element_in_compiled_code(id, value, is_atomic) } else { value })
    }

    /// The index is within bounds, and the value of the right type.
    #[inline]
    pub(super) fn write_element(&mut self, array: Ref, index: u32, value: Value) -> Result<(), Stop> {
        self.require_writable(Some(array))?;
        self.keep_known_texts(array)?;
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
    pub(super) fn scribble(&mut self, array: Ref, value: Value) -> Result<(), Stop> {
        self.require_writable(Some(array))?;
        self.keep_known_texts(array)?;
        if let Ref::Real(id) = array {
            self.publish_element(array, Location { holder: Holder::Object(id), slot: 0 }, value)?;
        }
        self.heap.blur(array);
        Ok(())
    }

    /// The array of a builder that is known in part is blurred. Whoever still has that in hand could change the text.
    #[inline]
    fn keep_known_texts(&mut self, array: Ref) -> Result<(), Stop> {
        let is_blurred = || match array {
            Ref::Real(id) => self.heap.blurred.contains(&id),
            Ref::Fresh(index) => self.heap.fresh[index as usize].is_blurred,
        };
        if !self.context.texts.is_empty() && is_blurred() {
            self.spend(self.heap.size() / 8)?;
            let mut values = self.heap.written.values().chain(self.heap.fresh.iter().flat_map(|fresh| &fresh.cells));
            if values.any(|value| matches!(value, Value::GrownText(_))) {
                refuse!("{} writes to an array that may hold the text of a builder", self.frame.method);
            }
        }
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
        let (Value::Term(_), Value::Bits(length)) = (index, self.length(array)?) else { return Ok(None) };
        if length > ENUMERATED_LENGTH {
            let is_row = length <= DRAWN_ROWS && self.is_drawn(index) && self.element_type(array)? == Type::Reference;
            return is_row.then(|| self.choose(length as usize).map(|row| row as u32)).transpose();
        }
        for candidate in 0..length {
            if candidate == length - 1 || self.decide(Kind::Int, Comparison::Equal, index, Value::Bits(candidate))? {
                return Ok(Some(candidate as u32));
            }
        }
        Ok(None)
    }

    /// The element at an index that is not known. Of a drawn index it says what range the elements have.
    pub(super) fn any_element(&mut self, array: Ref, index: Value) -> Result<Value, Stop> {
        let kind = self.element_type(array)?.kind();
        let length = self.length(array)?.bits().filter(|&length| length <= DRAWN_ELEMENTS);
        let Some(length) = length.filter(|_| kind.is_integer() && self.is_drawn(index)) else { return Ok(Value::Any) };
        self.spend(length as u64)?;
        let elements = (0..length as u32).map(|index| self.read_element(array, index, false).map(Value::bits));
        let elements: Option<Vec<i64>> = elements.collect::<Result<_, _>>()?;
        Ok(elements.map_or(Value::Any, |elements| self.draw_within(kind, &elements)))
    }

    #[inline]
    pub(super) fn require_writable(&self, object: Option<Ref>) -> Result<(), Stop> {
        match (self.read_only_below, object) {
            (None, _) => Ok(()),
            (Some(older), Some(Ref::Fresh(index))) if index as usize >= older => Ok(()),
            _ => Err(refusal!("the JDK calls {} for it, which has effects", self.frame.method).into()),
        }
    }

    fn is_string_hash(&mut self, field: FieldRef) -> Result<bool, Stop> {
        Ok(self.context.world.classes.class(field.owner)?.is("java/lang/String")
            && self.context.world.classes.field(field)?.name.starts_with("hash"))
    }
}
