//! Constant pools, with their references followed.

use jvmti_bindings::classfile::{self, ConstantPool, CpInfo};

use crate::{Dispatch, Kind, Malformed};

pub struct Pool(pub(crate) ConstantPool);

#[derive(Clone, Debug, PartialEq)]
pub enum Constant<'a> {
    Number(Kind, i64),
    String(Vec<u16>),
    Class(&'a str),
    /// A method handle, method type or dynamic constant, which only the JVM can compute.
    Computed(Kind),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemberName<'a> {
    /// Empty for an `invokedynamic`.
    pub class: &'a str,
    pub name: &'a str,
    pub descriptor: &'a str,
    pub is_of_interface: bool,
}

impl Pool {
    /// Reads `constant_pool_count` and the entries, as JVMTI gives them.
    pub fn parse(bytes: &[u8]) -> Result<Pool, Malformed> {
        const MAGIC_AND_VERSION: [u8; 8] = [0xca, 0xfe, 0xba, 0xbe, 0, 0, 0, 61];
        const NO_MEMBERS: [u8; 14] = [0; 14];
        let file = classfile::ClassFile::parse(&[&MAGIC_AND_VERSION[..], bytes, &NO_MEMBERS].concat())?;
        Ok(Pool(file.constant_pool))
    }

    pub fn class(&self, index: u16) -> Result<&str, Malformed> {
        match self.0.get(index)? {
            CpInfo::Class { name_index } => self.text(*name_index),
            _ => Err(wrong(index, "class")),
        }
    }

    pub fn member(&self, index: u16) -> Result<MemberName<'_>, Malformed> {
        let (class, name_and_type) = match *self.0.get(index)? {
            CpInfo::Fieldref { class_index, name_and_type_index }
            | CpInfo::Methodref { class_index, name_and_type_index }
            | CpInfo::InterfaceMethodref { class_index, name_and_type_index } => {
                (self.class(class_index)?, name_and_type_index)
            }
            CpInfo::InvokeDynamic { name_and_type_index, .. } | CpInfo::Dynamic { name_and_type_index, .. } => {
                ("", name_and_type_index)
            }
            CpInfo::MethodHandle { reference_index, .. }
                if !matches!(self.0.get(reference_index)?, CpInfo::MethodHandle { .. }) =>
            {
                return self.member(reference_index);
            }
            _ => return Err(wrong(index, "field or method")),
        };
        let CpInfo::NameAndType { name_index, descriptor_index } = *self.0.get(name_and_type)? else {
            return Err(wrong(name_and_type, "name and type"));
        };
        let is_of_interface = matches!(self.0.get(index)?, CpInfo::InterfaceMethodref { .. });
        Ok(MemberName {
            class,
            name: self.text(name_index)?,
            descriptor: self.text(descriptor_index)?,
            is_of_interface,
        })
    }

    pub fn constant(&self, index: u16) -> Result<Constant<'_>, Malformed> {
        Ok(match *self.0.get(index)? {
            CpInfo::Integer(value) => Constant::Number(Kind::Int, value.into()),
            CpInfo::Long(value) => Constant::Number(Kind::Long, value),
            CpInfo::Float(value) => Constant::Number(Kind::Float, (value.to_bits() as i32).into()),
            CpInfo::Double(value) => Constant::Number(Kind::Double, value.to_bits() as i64),
            CpInfo::String { string_index } => {
                Constant::String(self.0.get_java_string(string_index)?.to_utf16().into())
            }
            CpInfo::Class { name_index } => Constant::Class(self.text(name_index)?),
            CpInfo::MethodHandle { .. } | CpInfo::MethodType { .. } => Constant::Computed(Kind::Reference),
            CpInfo::Dynamic { .. } => {
                let declared = crate::Type::of(self.member(index)?.descriptor);
                Constant::Computed(declared.ok_or_else(|| wrong(index, "constant"))?.kind())
            }
            _ => return Err(wrong(index, "constant")),
        })
    }

    /// Each `invokedynamic`'s entry, with its index.
    pub fn call_sites(&self) -> impl Iterator<Item = (u16, MemberName<'_>)> {
        self.members(|entry| matches!(entry, CpInfo::InvokeDynamic { .. }))
    }

    pub fn methods(&self) -> impl Iterator<Item = MemberName<'_>> {
        let is_method = |entry: &CpInfo| matches!(entry, CpInfo::Methodref { .. } | CpInfo::InterfaceMethodref { .. });
        self.members(is_method).map(|(_, member)| member)
    }

    pub fn dynamic_constants(&self) -> impl Iterator<Item = MemberName<'_>> {
        self.members(|entry| matches!(entry, CpInfo::Dynamic { .. })).map(|(_, member)| member)
    }

    /// The static methods and constructors that it has a handle of. Its bootstrap methods are among them.
    pub fn static_handles(&self) -> impl Iterator<Item = MemberName<'_>> {
        self.members(|entry| matches!(entry, CpInfo::MethodHandle { reference_kind: 6 | 8, .. })).map(|(_, it)| it)
    }

    /// Whether a string or a method handle has this name.
    pub fn has_constant_named(&self, name: &str) -> bool {
        let string = Constant::String(name.encode_utf16().collect());
        self.members(|entry| matches!(entry, CpInfo::MethodHandle { .. })).any(|(_, member)| member.name == name)
            || self.indices().any(|index| self.constant(index).is_ok_and(|it| it == string))
    }

    fn members(&self, is_wanted: fn(&CpInfo) -> bool) -> impl Iterator<Item = (u16, MemberName<'_>)> {
        let wanted = self.indices().filter(move |&index| self.0.get(index).is_ok_and(is_wanted));
        wanted.filter_map(|index| Some((index, self.member(index).ok()?)))
    }

    /// The name of each class that the pool mentions.
    pub fn classes(&self) -> impl Iterator<Item = &str> {
        self.indices()
            .filter(|&index| matches!(self.0.get(index), Ok(CpInfo::Class { .. })))
            .filter_map(|index| self.class(index).ok())
    }

    fn indices(&self) -> impl Iterator<Item = u16> {
        // A `long` or `double` leaves a gap of one.
        (1..u16::MAX).take_while(|&index| self.0.get(index).is_ok() || self.0.get(index + 1).is_ok())
    }

    /// The call that a method handle makes. None for any other entry, and for a handle of a field.
    pub(crate) fn handled_call(&self, index: u16) -> Option<(Dispatch, MemberName<'_>)> {
        let dispatch = match self.0.get(index).ok()? {
            CpInfo::MethodHandle { reference_kind: 5, .. } => Dispatch::Virtual,
            CpInfo::MethodHandle { reference_kind: 6, .. } => Dispatch::Static,
            CpInfo::MethodHandle { reference_kind: 7 | 8, .. } => Dispatch::Special,
            CpInfo::MethodHandle { reference_kind: 9, .. } => Dispatch::Interface,
            _ => return None,
        };
        Some((dispatch, self.member(index).ok()?))
    }

    pub fn text(&self, index: u16) -> Result<&str, Malformed> {
        Ok(self.0.get_utf8(index)?)
    }
}

fn wrong(index: u16, what: &str) -> Malformed {
    Malformed(format!("constant {index} is no {what}"))
}

impl From<classfile::ClassFileError> for Malformed {
    fn from(error: classfile::ClassFileError) -> Malformed {
        Malformed(error.to_string())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_a_pool_without_its_class() {
        let pool = Pool::parse(&[0, 4, 1, 0, 1, b'A', 7, 0, 1, 3, 255, 255, 255, 254]).unwrap();
        assert_eq!(pool.class(2), Ok("A"));
        assert_eq!(pool.constant(3), Ok(Constant::Number(Kind::Int, -2)));
        assert!(pool.member(2).is_err());
        assert!(pool.class(9).is_err());
    }
}
