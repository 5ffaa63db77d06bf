use hangproof_trace::fact::{Datum, ObjectId};

use hangproof_logic::Term;

/// One value, or a set of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    /// As in [`hangproof_bytecode::arithmetic`].
    Bits(i64),
    Null,
    Object(Ref),
    Term(Term),
    /// Whatever the type allows. Two of these need not be equal.
    Any,
    /// A field of a well-formed collection whose contents are not tracked. Reading it gives `Any`.
    Grown,
    /// A string, not null, of which only this is known. Two of these need not be equal.
    Text(TextId),
    /// Like `Grown`, for the storage of a builder whose text is known in part.
    GrownText(TextId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ref {
    /// It existed at the hold.
    Real(ObjectId),
    /// It is made after the hold. The number is a position in one [`Heap`](super::Heap).
    Fresh(u32),
}

/// A position in [`Texts`](super::Texts).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TextId(pub(super) u32);

impl Value {
    pub fn bits(self) -> Option<i64> {
        match self {
            Value::Bits(bits) => Some(bits),
            _ => None,
        }
    }

    pub fn object(self) -> Option<Ref> {
        match self {
            Value::Object(object) => Some(object),
            _ => None,
        }
    }

    pub fn real(self) -> Option<ObjectId> {
        match self {
            Value::Object(Ref::Real(id)) => Some(id),
            _ => None,
        }
    }

    pub fn is_grown(self) -> bool {
        matches!(self, Value::Grown | Value::GrownText(_))
    }

    pub fn is_known(self) -> bool {
        matches!(self, Value::Bits(_) | Value::Null | Value::Object(_))
    }
}

impl From<Ref> for Value {
    fn from(object: Ref) -> Value {
        Value::Object(object)
    }
}

impl From<ObjectId> for Value {
    fn from(id: ObjectId) -> Value {
        Value::Object(Ref::Real(id))
    }
}

impl From<bool> for Value {
    fn from(truth: bool) -> Value {
        Value::Bits(truth.into())
    }
}

impl From<Datum> for Value {
    #[inline]
    fn from(datum: Datum) -> Value {
        match datum {
            Datum::Null => Value::Null,
            Datum::Object(id) => id.into(),
            Datum::Bits(bits) => Value::Bits(bits),
            Datum::Unread => Value::Any,
        }
    }
}
