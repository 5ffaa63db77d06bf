//! Types and descriptors.

use crate::Malformed;

/// What the operand stack and the locals tell apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Int,
    Long,
    Float,
    Double,
    Reference,
}

impl Kind {
    pub fn slots(self) -> usize {
        if matches!(self, Kind::Long | Kind::Double) { 2 } else { 1 }
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Kind::Int | Kind::Long)
    }
}

/// What fields and array elements tell apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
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

impl From<Kind> for Type {
    fn from(kind: Kind) -> Type {
        match kind {
            Kind::Int => Type::Int,
            Kind::Long => Type::Long,
            Kind::Float => Type::Float,
            Kind::Double => Type::Double,
            Kind::Reference => Type::Reference,
        }
    }
}

impl Type {
    /// The type of a field descriptor. `V` has none.
    pub fn of(descriptor: &str) -> Option<Type> {
        Some(match descriptor.as_bytes().first()? {
            b'Z' => Type::Boolean,
            b'B' => Type::Byte,
            b'C' => Type::Char,
            b'S' => Type::Short,
            b'I' => Type::Int,
            b'J' => Type::Long,
            b'F' => Type::Float,
            b'D' => Type::Double,
            b'L' | b'[' => Type::Reference,
            _ => return None,
        })
    }

    pub fn kind(self) -> Kind {
        match self {
            Type::Boolean | Type::Byte | Type::Char | Type::Short | Type::Int => Kind::Int,
            Type::Long => Kind::Long,
            Type::Float => Kind::Float,
            Type::Double => Kind::Double,
            Type::Reference => Kind::Reference,
        }
    }

    /// The size of a primitive.
    pub fn bytes(self) -> Option<u32> {
        match self {
            Type::Boolean | Type::Byte => Some(1),
            Type::Char | Type::Short => Some(2),
            Type::Int | Type::Float => Some(4),
            Type::Long | Type::Double => Some(8),
            Type::Reference => None,
        }
    }

    /// The descriptor's letter, the Java keyword and the simple name of the box.
    pub fn names(self) -> (char, &'static str, &'static str) {
        match self {
            Type::Boolean => ('Z', "boolean", "Boolean"),
            Type::Byte => ('B', "byte", "Byte"),
            Type::Char => ('C', "char", "Character"),
            Type::Short => ('S', "short", "Short"),
            Type::Int => ('I', "int", "Integer"),
            Type::Long => ('J', "long", "Long"),
            Type::Float => ('F', "float", "Float"),
            Type::Double => ('D', "double", "Double"),
            Type::Reference => ('L', "Object", "Object"),
        }
    }
}

/// The types of a method descriptor, without the receiver.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    pub parameters: Vec<Type>,
    pub result: Option<Type>,
}

impl Signature {
    pub fn parse(descriptor: &str) -> Result<Signature, Malformed> {
        let (parameters, result) = split_descriptor(descriptor)?;
        Ok(Signature { parameters: parameters.into_iter().filter_map(Type::of).collect(), result: Type::of(result) })
    }

    pub fn slots(&self) -> usize {
        self.parameters.iter().map(|parameter| parameter.kind().slots()).sum()
    }
}

/// The descriptors of a method's parameters and of its result.
pub fn split_descriptor(descriptor: &str) -> Result<(Vec<&str>, &str), Malformed> {
    let malformed = || Malformed(format!("{descriptor:?} is no method descriptor"));
    let mut rest = descriptor.strip_prefix('(').ok_or_else(malformed)?;
    let mut parameters = Vec::new();
    loop {
        if let Some(result) = rest.strip_prefix(')') {
            return Ok((parameters, result));
        }
        let element = rest.trim_start_matches('[');
        Type::of(element).ok_or_else(malformed)?;
        let element_length = if element.starts_with('L') { element.find(';').ok_or_else(malformed)? + 1 } else { 1 };
        let (parameter, after) = rest.split_at(rest.len() - element.len() + element_length);
        parameters.push(parameter);
        rest = after;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splits_a_descriptor() {
        assert_eq!(split_descriptor("(J[[ILa)b;Z)[D"), Ok((vec!["J", "[[I", "La)b;", "Z"], "[D")));
        assert_eq!(Signature::parse("(JI[D)V").map(|signature| (signature.slots(), signature.result)), Ok((4, None)));
    }

    #[test]
    fn refuses_a_broken_descriptor() {
        for descriptor in ["", "I", "(", "(Lopen)V", "([)V", "(é)V"] {
            assert!(split_descriptor(descriptor).is_err(), "{descriptor}");
        }
    }
}
