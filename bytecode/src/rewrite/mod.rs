//! Puts probes into a class file.
//!
//! A probe is a three-byte call of a static method of the [`runtime`], without arguments. Only methods that have a loop
//! get any. No member is added, and every constant keeps its index.

mod bytes;
mod frames;
mod layout;
mod method;
mod route;
pub mod runtime;
#[cfg(test)]
mod tests;

use std::ops::RangeInclusive;

use bytes::{Constants, Reader, Writer};
use frames::Header;
pub use method::ProbedMethod;
use method::Rewriter;
pub use route::{Route, Tag};

use crate::{Code, Instruction, Malformed};

const MAGIC: u32 = 0xcafe_babe;
/// Java 25. A later format may keep offsets in places that are not known here.
const NEWEST_VERSION: u16 = 69;

pub struct Rewritten {
    /// `None` if no method got probes.
    pub class_file: Option<Vec<u8>>,
    pub methods: Vec<ProbedMethod>,
    /// The name of each method that has a loop and was left alone, and why.
    pub left_alone: Vec<(String, Malformed)>,
}

/// With `counts_iterations`, each loop also gets a counter in a new local.
pub fn rewrite(class_file: &[u8], counts_iterations: bool) -> Result<Rewritten, Malformed> {
    let mut reader = Reader(class_file);
    let (minor, major) = read_version(&mut reader)?;
    let constants = Constants::read(&mut reader)?;
    if constants.mentions(runtime::PROBES) {
        return Err(Malformed("it has probes already".into()));
    }
    let before_methods = reader.0;
    let (_access, this_class, _superclass) = (reader.u16()?, reader.u16()?, reader.u16()?);
    let interfaces = reader.u16()?;
    reader.take(2 * usize::from(interfaces))?;
    for _field in 0..reader.u16()? {
        reader.take(6)?;
        reader.attributes()?;
    }
    let method_count = reader.u16()?;
    let mut body = before_methods[..before_methods.len() - reader.0.len()].to_vec();

    let mut rewriter = Rewriter { constants, this_class, counts_iterations, last_tag: 0 };
    let (mut methods, mut left_alone) = (Vec::new(), Vec::new());
    for _ in 0..method_count {
        let (access, name, descriptor) = (reader.u16()?, reader.u16()?, reader.u16()?);
        let attributes = reader.attributes()?;
        body.words(&[access, name, descriptor, attributes.len() as u16]);
        let header =
            Header { access, name: rewriter.constants.text(name)?, descriptor: rewriter.constants.text(descriptor)? };
        for (name, content) in attributes {
            let is_code = rewriter.constants.text(name)? == b"Code";
            match if is_code { rewriter.rewrite(&header, content) } else { Ok(None) } {
                Ok(Some((attribute, method))) => {
                    body.attribute(name, &attribute);
                    methods.push(method);
                    continue;
                }
                Ok(None) => {}
                Err(reason) => left_alone.push((crate::decode_text(header.name), reason)),
            }
            body.attribute(name, content);
        }
    }
    let class_file =
        (!methods.is_empty()).then(|| [&rewriter.constants.file_start(minor, major), &body, reader.0].concat());
    Ok(Rewritten { class_file, methods, left_alone })
}

/// The internal name of the class.
pub fn class_name(class_file: &[u8]) -> Result<String, Malformed> {
    let mut reader = Reader(class_file);
    read_version(&mut reader)?;
    let constants = Constants::read(&mut reader)?;
    let (_access, this_class) = (reader.u16()?, reader.u16()?);
    Ok(crate::decode_text(constants.class_name(this_class)?))
}

fn read_version(reader: &mut Reader) -> Result<(u16, u16), Malformed> {
    let (magic, minor, major) = (reader.u32()?, reader.u16()?, reader.u16()?);
    if magic != MAGIC || major > NEWEST_VERSION {
        return Err(Malformed("it is not a class file of Java 25 or earlier".into()));
    }
    Ok((minor, major))
}

/// The offsets that each backward jump spans.
pub fn backward_jumps(code: &Code) -> impl Iterator<Item = RangeInclusive<u16>> {
    code.instructions.iter().zip(&code.offsets).filter_map(|(&instruction, &from)| {
        let target = match instruction {
            Instruction::Switch(table) => {
                let switch = &code.switches[table];
                switch.cases.iter().map(|&(_, to)| to).fold(switch.default, u32::min)
            }
            _ => instruction.target()?,
        };
        Some(code.offsets[target as usize]..=from).filter(|span| !span.is_empty())
    })
}
