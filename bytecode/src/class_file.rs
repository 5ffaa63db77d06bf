//! The parts of a class file that JVMTI does not give.

use jvmti_bindings::classfile::{self, AttributeInfo, CodeAttribute, CpInfo};

use crate::pool::{MemberName, Pool};
use crate::{Code, Dispatch, Malformed};

pub struct ClassFile {
    pub major_version: u16,
    pub flags: u16,
    pub has_interfaces: bool,
    pool: Pool,
    this_class: u16,
    super_class: u16,
    interfaces: Vec<u16>,
    fields: Vec<classfile::FieldInfo>,
    methods: Vec<classfile::MethodInfo>,
    attributes: Vec<AttributeInfo>,
}

/// A field or method, as its class declares it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Declaration<'a> {
    pub name: &'a str,
    pub descriptor: &'a str,
    pub flags: u16,
}

/// Catches what the instructions from `start` up to `end` throw.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Handler {
    pub start: u32,
    pub end: u32,
    pub target: u32,
    /// None catches everything.
    pub class: Option<String>,
}

impl Handler {
    pub fn covers(&self, index: u32) -> bool {
        (self.start..self.end).contains(&index)
    }
}

/// A local's name in the source, between two byte offsets.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variable {
    pub slot: u16,
    pub offsets: std::ops::Range<u32>,
    pub name: String,
    pub descriptor: String,
}

/// One method's `Code` attribute.
pub struct MethodCode<'a> {
    pool: &'a Pool,
    attribute: &'a CodeAttribute,
}

impl ClassFile {
    pub fn parse(bytes: &[u8]) -> Result<ClassFile, Malformed> {
        let file = classfile::ClassFile::parse(bytes)?;
        Ok(ClassFile {
            major_version: file.major_version,
            flags: file.access_flags,
            pool: Pool(file.constant_pool),
            this_class: file.this_class,
            super_class: file.super_class,
            has_interfaces: !file.interfaces.is_empty(),
            interfaces: file.interfaces,
            fields: file.fields,
            methods: file.methods,
            attributes: file.attributes,
        })
    }

    pub fn pool(&self) -> &Pool {
        &self.pool
    }

    pub fn name(&self) -> Result<&str, Malformed> {
        self.pool.class(self.this_class)
    }

    pub fn superclass(&self) -> Option<&str> {
        self.pool.class(self.super_class).ok()
    }

    pub fn interfaces(&self) -> impl Iterator<Item = &str> {
        self.interfaces.iter().filter_map(|&index| self.pool.class(index).ok())
    }

    pub fn source_file(&self) -> Option<&str> {
        self.attributes.iter().find_map(|attribute| match attribute {
            AttributeInfo::SourceFile { sourcefile_index } => self.pool.text(*sourcefile_index).ok(),
            _ => None,
        })
    }

    pub fn fields(&self) -> impl Iterator<Item = Result<Declaration<'_>, Malformed>> {
        self.fields.iter().map(|it| self.declaration(it.name_index, it.descriptor_index, it.access_flags))
    }

    pub fn methods(&self) -> impl Iterator<Item = Result<Declaration<'_>, Malformed>> {
        self.methods.iter().map(|it| self.declaration(it.name_index, it.descriptor_index, it.access_flags))
    }

    fn declaration(&self, name: u16, descriptor: u16, flags: u16) -> Result<Declaration<'_>, Malformed> {
        Ok(Declaration { name: self.pool.text(name)?, descriptor: self.pool.text(descriptor)?, flags })
    }

    pub fn code(&self, name: &str, descriptor: &str) -> Option<MethodCode<'_>> {
        self.code_at(self.methods().position(|it| it.is_ok_and(|it| it.name == name && it.descriptor == descriptor))?)
    }

    /// The code of the method at this position among [`methods`](Self::methods).
    pub fn code_at(&self, position: usize) -> Option<MethodCode<'_>> {
        self.methods.get(position)?.attributes.iter().find_map(|attribute| match attribute {
            AttributeInfo::Code(attribute) => Some(MethodCode { pool: &self.pool, attribute }),
            _ => None,
        })
    }

    pub fn field_has_annotation(&self, field: &str, annotation: &str) -> bool {
        let named = self.fields.iter().filter(|candidate| self.pool.text(candidate.name_index) == Ok(field));
        named.flat_map(|field| &field.attributes).any(|attribute| match attribute {
            AttributeInfo::RuntimeVisibleAnnotations { annotations } => {
                annotations.iter().any(|candidate| self.pool.text(candidate.type_index) == Ok(annotation))
            }
            _ => false,
        })
    }

    /// The bootstrap method of the `invokedynamic` at this index of the pool.
    pub fn bootstrap(&self, index: u16) -> Option<MemberName<'_>> {
        self.pool.member(self.bootstrap_entry(index)?.bootstrap_method_ref).ok()
    }

    /// The methods that this `invokedynamic` hands to its bootstrap method, such as a lambda's body.
    pub fn handled_calls(&self, index: u16) -> impl Iterator<Item = (Dispatch, MemberName<'_>)> {
        let arguments = self.bootstrap_entry(index).into_iter().flat_map(|entry| &entry.bootstrap_arguments);
        arguments.filter_map(|&argument| self.pool.handled_call(argument))
    }

    /// The descriptors of the method types that this `invokedynamic` hands to its bootstrap method.
    pub fn handled_types(&self, index: u16) -> impl Iterator<Item = &str> {
        let arguments = self.bootstrap_entry(index).into_iter().flat_map(|entry| &entry.bootstrap_arguments);
        arguments.filter_map(|&argument| match self.pool.0.get(argument).ok()? {
            &CpInfo::MethodType { descriptor_index } => self.pool.text(descriptor_index).ok(),
            _ => None,
        })
    }

    /// The class and the fields that this `invokedynamic` hands to its bootstrap method, if it is laid out as a record's are.
    pub fn record_components(&self, index: u16) -> Option<(&str, Vec<MemberName<'_>>)> {
        const GET_FIELD: u8 = 1;
        let [class, names, getters @ ..] = &self.bootstrap_entry(index)?.bootstrap_arguments[..] else { return None };
        let field = |&getter: &u16| match self.pool.0.get(getter).ok()? {
            CpInfo::MethodHandle { reference_kind: GET_FIELD, .. } => self.pool.member(getter).ok(),
            _ => None,
        };
        let has_names = matches!(self.pool.0.get(*names).ok()?, CpInfo::String { .. });
        Some((self.pool.class(*class).ok().filter(|_| has_names)?, getters.iter().map(field).collect::<Option<_>>()?))
    }

    /// The first constant that this `invokedynamic` hands to its bootstrap method, if that is a string.
    pub fn recipe(&self, index: u16) -> Option<Vec<u16>> {
        match self.pool.constant(*self.bootstrap_entry(index)?.bootstrap_arguments.first()?).ok()? {
            crate::pool::Constant::String(units) => Some(units),
            _ => None,
        }
    }

    fn bootstrap_entry(&self, index: u16) -> Option<&classfile::BootstrapMethod> {
        let &CpInfo::InvokeDynamic { bootstrap_method_attr_index, .. } = self.pool.0.get(index).ok()? else {
            return None;
        };
        self.attributes.iter().find_map(|attribute| match attribute {
            AttributeInfo::BootstrapMethods { methods } => methods.get(usize::from(bootstrap_method_attr_index)),
            _ => None,
        })
    }

    pub fn is_sealed(&self) -> bool {
        self.attributes.iter().any(|attribute| matches!(attribute, AttributeInfo::PermittedSubclasses { .. }))
    }

    pub fn has_nest_member(&self, name: &str) -> bool {
        self.attributes.iter().any(|attribute| match attribute {
            AttributeInfo::NestMembers { classes } => classes.iter().any(|&class| self.pool.class(class) == Ok(name)),
            _ => false,
        })
    }

    pub fn nest_host(&self) -> Option<&str> {
        self.attributes.iter().find_map(|attribute| match attribute {
            AttributeInfo::NestHost { host_class_index } => self.pool.class(*host_class_index).ok(),
            _ => None,
        })
    }
}

impl MethodCode<'_> {
    pub fn bytes(&self) -> &[u8] {
        &self.attribute.code
    }

    pub fn max_locals(&self) -> usize {
        self.attribute.max_locals.into()
    }

    /// The source line of the instruction at this byte offset.
    pub fn line(&self, offset: u16) -> Option<u32> {
        let entries = self.attribute.attributes.iter().flat_map(|attribute| match attribute {
            AttributeInfo::LineNumberTable { entries } => &entries[..],
            _ => &[],
        });
        let entry = entries.filter(|entry| entry.start_pc <= offset).max_by_key(|entry| entry.start_pc)?;
        Some(entry.line_number.into())
    }

    /// `code` must be decoded from [`bytes`](Self::bytes).
    pub fn handlers(&self, code: &Code) -> Result<Vec<Handler>, Malformed> {
        let index = |offset: u16| {
            code.index_at(offset).ok_or_else(|| Malformed(format!("a handler names offset {offset}, no instruction's")))
        };
        let handlers = self.attribute.exception_table.iter().map(|entry| {
            let is_to_end = usize::from(entry.end_pc) == self.bytes().len();
            Ok(Handler {
                start: index(entry.start_pc)?,
                end: if is_to_end { code.instructions.len() as u32 } else { index(entry.end_pc)? },
                target: index(entry.handler_pc)?,
                class: if entry.catch_type == 0 { None } else { Some(self.pool.class(entry.catch_type)?.to_owned()) },
            })
        });
        handlers.collect()
    }

    /// Empty for a class that was compiled without `-g`.
    pub fn variables(&self) -> Vec<Variable> {
        let entries = self.attribute.attributes.iter().flat_map(|attribute| match attribute {
            AttributeInfo::LocalVariableTable { entries } => &entries[..],
            _ => &[],
        });
        let variables = entries.filter_map(|entry| {
            Some(Variable {
                slot: entry.index,
                offsets: u32::from(entry.start_pc)..u32::from(entry.start_pc) + u32::from(entry.length),
                name: self.pool.text(entry.name_index).ok()?.to_owned(),
                descriptor: self.pool.text(entry.descriptor_index).ok()?.to_owned(),
            })
        });
        variables.collect()
    }
}
