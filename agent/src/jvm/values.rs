//! Reading fields and arrays. Nothing here runs Java code.

use std::ops::Range;

use jvmti_bindings::sys::jni::{jfieldID, jint};

use super::{Env, Local, Object, Result};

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
        macro_rules! get {
            ($instance:ident, $static:ident) => {
                if field.is_static {
                    jni!(self, $static, holder.0, field.id)
                } else {
                    jni!(self, $instance, holder.0, field.id)
                }
            };
        }
        // SAFETY: The getter matches the field's own type, and the field belongs to the holder.
        unsafe {
            Value::Bits(match field.kind {
                Kind::Reference => return Value::Reference(self.adopt(get!(GetObjectField, GetStaticObjectField))),
                Kind::Boolean => get!(GetBooleanField, GetStaticBooleanField).into(),
                Kind::Byte => get!(GetByteField, GetStaticByteField).into(),
                Kind::Char => get!(GetCharField, GetStaticCharField).into(),
                Kind::Short => get!(GetShortField, GetStaticShortField).into(),
                Kind::Int => get!(GetIntField, GetStaticIntField).into(),
                Kind::Long => get!(GetLongField, GetStaticLongField),
                Kind::Float => float_bits(get!(GetFloatField, GetStaticFloatField)),
                Kind::Double => double_bits(get!(GetDoubleField, GetStaticDoubleField)),
            })
        }
    }

    /// The field must be a `boolean` instance field of the holder.
    pub fn clear_flag(self, holder: &Object, field: Field) {
        // SAFETY: The reference is live, and the caller vouches for the field.
        unsafe { jni!(self, SetBooleanField, holder.0, field.id, 0) }
    }

    pub fn array_length(self, array: &Object) -> u32 {
        // SAFETY: The reference is a live array.
        unsafe { jni!(self, GetArrayLength, array.0) as u32 }
    }

    /// The elements in `range` that exist. `kind` must be that of the array's elements.
    pub fn elements(self, array: &Object, kind: Kind, range: Range<u32>) -> Result<Vec<Value<'t>>> {
        let end = range.end.min(self.array_length(array));
        let start = range.start.min(end) as jint;
        let count = end as jint - start;
        macro_rules! region {
            ($function:ident, $widen:expr) => {{
                let mut buffer = vec![Default::default(); count as usize];
                jni!(self, $function, array.0, start, count, buffer.as_mut_ptr());
                buffer.into_iter().map($widen).map(Value::Bits).collect()
            }};
        }
        // SAFETY: The range is inside the array, and each buffer has room for it in the array's own type.
        let elements = unsafe {
            match kind {
                Kind::Reference => {
                    self.expect_locals(count as usize);
                    let element = |index| self.adopt(jni!(self, GetObjectArrayElement, array.0, index));
                    (start..start + count).map(element).map(Value::Reference).collect()
                }
                Kind::Boolean => region!(GetBooleanArrayRegion, i64::from),
                Kind::Byte => region!(GetByteArrayRegion, i64::from),
                Kind::Char => region!(GetCharArrayRegion, i64::from),
                Kind::Short => region!(GetShortArrayRegion, i64::from),
                Kind::Int => region!(GetIntArrayRegion, i64::from),
                Kind::Long => region!(GetLongArrayRegion, i64::from),
                Kind::Float => region!(GetFloatArrayRegion, float_bits),
                Kind::Double => region!(GetDoubleArrayRegion, double_bits),
            }
        };
        self.take_exception()?;
        Ok(elements)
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
