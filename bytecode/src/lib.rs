//! JVM code: decoding, control flow and the one definition of each instruction. It touches neither JVMTI nor Z3.

pub mod arithmetic;
pub mod class_file;
mod decode;
pub mod flow;
mod instruction;
pub mod monitors;
pub mod pool;
pub mod rewrite;
pub mod slots;
pub mod step;
mod types;

pub use decode::Code;
pub use instruction::{Dispatch, Instruction, Switch};
pub use types::{Kind, Signature, Type, split_descriptor};

/// Why bytes are not what a JVM would have accepted.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Malformed(pub String);

/// Decodes the modified UTF-8 of class files and of the JVM. Half a surrogate pair becomes replacement characters.
pub fn decode_text(bytes: &[u8]) -> String {
    cesu8::from_java_cesu8(bytes).unwrap_or_else(|_| String::from_utf8_lossy(bytes)).into_owned()
}

/// The access flags of classes, fields and methods.
pub mod access {
    pub const PUBLIC: u16 = 0x0001;
    pub const PRIVATE: u16 = 0x0002;
    pub const PROTECTED: u16 = 0x0004;
    pub const STATIC: u16 = 0x0008;
    pub const FINAL: u16 = 0x0010;
    pub const SYNCHRONIZED: u16 = 0x0020;
    pub const VOLATILE: u16 = 0x0040;
    pub const VARARGS: u16 = 0x0080;
    pub const NATIVE: u16 = 0x0100;
    pub const INTERFACE: u16 = 0x0200;
    pub const ABSTRACT: u16 = 0x0400;
    pub const SYNTHETIC: u16 = 0x1000;
    pub const ENUM: u16 = 0x4000;
}

/// The classes that box a number or a character.
pub const BOXES: &[&str] = &[
    "java/lang/Byte",
    "java/lang/Character",
    "java/lang/Short",
    "java/lang/Integer",
    "java/lang/Long",
    "java/lang/Float",
    "java/lang/Double",
];

#[cfg(test)]
mod tests {
    use super::decode_text;

    #[test]
    fn zero_and_surrogates_are_decoded() {
        assert_eq!(decode_text(b"a\xc0\x80\xc3\xa9\xed\xa0\xbd\xed\xb8\x80"), "a\0é\u{1f600}");
        assert_eq!(decode_text(b"a\xed\xa0\xbdb"), "a\u{fffd}\u{fffd}\u{fffd}b");
    }
}
