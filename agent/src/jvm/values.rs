//! Reading fields and arrays. Nothing here runs Java code.

use std::iter::successors;
use std::ops::Range;

use jni::ids::{JFieldID, JStaticFieldID};
use jni::objects::{JObjectArray, JPrimitiveArray, TypeArray};
use jni::signature::{JavaType, Primitive};
use jni::{JValue, JValueOwned};
use jvmti_bindings::sys::jni::{jfieldID, jint};

use super::{Env, Failure, Local, Object, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Boolean,
    Byte,
    Char,
    Short,
    Int,
    Long,
    Float,
    Double,
    Reference,
}

impl Kind {
    pub fn of(descriptor: &str) -> Kind {
        match descriptor {
            "Z" => Kind::Boolean,
            "B" => Kind::Byte,
            "C" => Kind::Char,
            "S" => Kind::Short,
            "I" => Kind::Int,
            "J" => Kind::Long,
            "F" => Kind::Float,
            "D" => Kind::Double,
            _ => Kind::Reference,
        }
    }

    pub(super) fn as_jni(self) -> JavaType {
        JavaType::Primitive(match self {
            Kind::Boolean => Primitive::Boolean,
            Kind::Byte => Primitive::Byte,
            Kind::Char => Primitive::Char,
            Kind::Short => Primitive::Short,
            Kind::Int => Primitive::Int,
            Kind::Long => Primitive::Long,
            Kind::Float => Primitive::Float,
            Kind::Double => Primitive::Double,
            Kind::Reference => return JavaType::Object,
        })
    }
}

#[derive(Clone, Copy)]
pub struct Field {
    pub(super) id: jfieldID,
    pub kind: Kind,
    pub is_static: bool,
}

impl Field {
    /// HotSpot's id for an instance field is its offset above two flags. JDK 8's `Unsafe` tells an offset only for a
    /// reflected field, and reflection would load the field's type and intern its name.
    pub fn offset_on_java_8(self) -> Option<i64> {
        const FLAGS: usize = 0b11;
        const PLAIN_INSTANCE_FIELD: usize = 0b10;
        (self.id.addr() & FLAGS == PLAIN_INSTANCE_FIELD).then_some((self.id.addr() >> 2) as i64)
    }
}

// SAFETY: A field id is valid on every thread.
unsafe impl Send for Field {}
// SAFETY: As above, and it is never changed.
unsafe impl Sync for Field {}

/// A primitive is widened to 64 bits, and a floating-point one is its raw bits.
pub enum Value<'t> {
    Reference(Option<Local<'t>>),
    Bits(i64),
}

impl<'t> Value<'t> {
    pub fn object(self) -> Option<Local<'t>> {
        match self {
            Value::Reference(object) => object,
            Value::Bits(_) => None,
        }
    }

    pub fn bits(self) -> i64 {
        match self {
            Value::Reference(_) => 0,
            Value::Bits(bits) => bits,
        }
    }
}

fn float_bits(value: f32) -> i64 {
    i64::from(value.to_bits() as i32)
}

fn double_bits(value: f64) -> i64 {
    value.to_bits() as i64
}

impl<'t> Env<'t> {
    /// `holder` is the object, or for a static field its class. HotSpot applies the collector's barrier when the
    /// field is a `Reference`'s referent.
    pub fn read(self, holder: &Object, field: Field) -> Value<'t> {
        // SAFETY: The type is the field's own, and the field belongs to the holder.
        unsafe {
            match (field.kind, field.is_static) {
                // `Unsafe` can leave any byte in a `boolean`, which the crate's `bool` cannot hold.
                (Kind::Boolean, true) => Value::Bits(jni!(self, GetStaticBooleanField, holder.0, field.id).into()),
                (Kind::Boolean, false) => Value::Bits(jni!(self, GetBooleanField, holder.0, field.id).into()),
                (kind, true) => self.widen(self.with_sure_jni(|jni| {
                    jni.get_static_field_unchecked(
                        holder.as_class(),
                        JStaticFieldID::from_raw(field.id.cast()),
                        kind.as_jni(),
                    )
                })),
                (kind, false) => self.widen(self.with_sure_jni(|jni| {
                    jni.get_field_unchecked(holder.as_jni(), JFieldID::from_raw(field.id.cast()), kind.as_jni())
                })),
            }
        }
    }

    /// Reads a field that the object's class declares or inherits.
    pub fn read_named(self, object: &Object, name: &str) -> Result<Value<'t>> {
        let mut classes = successors(Some(self.class_of(object)), |class| self.superclass(class));
        let field = classes.find_map(|class| self.field(&class, name).ok());
        Ok(self.read(object, field.ok_or_else(|| Failure(format!("this JDK lacks the field {name}")))?))
    }

    pub(super) fn widen(self, value: JValueOwned<'t>) -> Value<'t> {
        Value::Bits(match value {
            JValueOwned::Object(object) => return Value::Reference(self.own(object)),
            JValueOwned::Bool(value) => value.into(),
            JValueOwned::Byte(value) => value.into(),
            JValueOwned::Char(value) => value.into(),
            JValueOwned::Short(value) => value.into(),
            JValueOwned::Int(value) => value.into(),
            JValueOwned::Long(value) => value,
            JValueOwned::Float(value) => float_bits(value),
            JValueOwned::Double(value) => double_bits(value),
            JValueOwned::Void => 0,
        })
    }

    /// The field must be a `boolean` instance field of the holder.
    pub fn clear_flag(self, holder: &Object, field: Field) {
        self.write(holder, field, JValue::Bool(false))
    }

    /// `holder` is the object, or for a static field its class. The value must be of the field's type.
    pub(super) fn write(self, holder: &Object, field: Field, value: JValue) {
        // SAFETY: The field belongs to the holder, and the caller vouches for the value.
        self.with_sure_jni(|jni| unsafe {
            match field.is_static {
                true => {
                    jni.set_static_field_unchecked(holder.as_class(), JStaticFieldID::from_raw(field.id.cast()), value)
                }
                false => jni.set_field_unchecked(holder.as_jni(), JFieldID::from_raw(field.id.cast()), value),
            }
        })
    }

    pub fn array_length(self, array: &Object) -> u32 {
        // SAFETY: The reference is an array, and JNI has one function for the length of every kind.
        self.with_sure_jni(|jni| unsafe { array.view::<JObjectArray>() }.len(jni)) as u32
    }

    /// The elements in `range` that exist. `kind` must be that of the array's elements.
    pub fn elements(self, array: &Object, kind: Kind, range: Range<u32>) -> Result<Vec<Value<'t>>> {
        let end = range.end.min(self.array_length(array));
        let start = range.start.min(end) as jint;
        let count = end as jint - start;
        // SAFETY: The range is inside the array, and its elements are of this kind.
        unsafe {
            match kind {
                Kind::Reference => {
                    self.expect_locals(count as usize);
                    let element = |index| self.adopt(jni!(self, GetObjectArrayElement, array.0, index));
                    Ok((start..start + count).map(element).map(Value::Reference).collect())
                }
                Kind::Boolean => {
                    let mut bytes = vec![0; count as usize];
                    jni!(self, GetBooleanArrayRegion, array.0, start, count, bytes.as_mut_ptr());
                    self.take_exception()?;
                    Ok(bytes.into_iter().map(|byte| Value::Bits(byte.into())).collect())
                }
                Kind::Byte => self.region::<i8>(array, start, count, i64::from),
                Kind::Char => self.region::<u16>(array, start, count, i64::from),
                Kind::Short => self.region::<i16>(array, start, count, i64::from),
                Kind::Int => self.region::<i32>(array, start, count, i64::from),
                Kind::Long => self.region::<i64>(array, start, count, i64::from),
                Kind::Float => self.region(array, start, count, float_bits),
                Kind::Double => self.region(array, start, count, double_bits),
            }
        }
    }

    /// # Safety
    /// The array must be one of `T`.
    unsafe fn region<T: TypeArray + Default>(
        self,
        array: &Object,
        start: jint,
        count: jint,
        widen: fn(T) -> i64,
    ) -> Result<Vec<Value<'t>>> {
        let mut buffer = vec![T::default(); count as usize];
        self.with_jni(|jni| {
            // SAFETY: The caller vouches for the array.
            unsafe { JPrimitiveArray::from_raw(jni, array.0.cast()) }.get_region(jni, start, &mut buffer)
        })?;
        Ok(buffer.into_iter().map(widen).map(Value::Bits).collect())
    }

    /// Every element of an array of references.
    pub fn objects_in(self, array: &Object) -> Result<Vec<Option<Local<'t>>>> {
        Ok(self.elements(array, Kind::Reference, 0..u32::MAX)?.into_iter().map(Value::object).collect())
    }

    pub fn string_value(self, string: &Object) -> String {
        // SAFETY: The reference is a live string, and the buffer has room for all of it.
        unsafe {
            let length = jni!(self, GetStringLength, string.0);
            let mut units = vec![0; length as usize];
            jni!(self, GetStringRegion, string.0, 0, length, units.as_mut_ptr());
            String::from_utf16_lossy(&units)
        }
    }

    pub fn identity_hash(self, object: &Object) -> Result<i32> {
        let mut hash = 0;
        // SAFETY: The reference is live, and the result goes to a local variable.
        unsafe { jvmti!(self.jvmti, GetObjectHashCode, object.0, &mut hash) }?;
        Ok(hash)
    }
}
