//! The two classes that probes call. They are in `java.lang`, which every loader delegates and every module reads.
//!
//! ```java
//! public final class HangproofProbes {
//!     public static void p0() {}                         // while the gate is closed
//!     public static void p0() { HangproofHooks.at(0); }  // while it is open, and so on up to p255
//! }
//! public final class HangproofHooks {
//!     static Thread watched;
//!     static void at(int tag) { if (Thread.currentThread() == watched) hit(tag); }
//!     public static void count(int iteration) { if (iteration == LIMIT) trip(); }
//!     static native void hit(int tag);
//!     static native void trip();
//! }
//! ```

use super::Tag;
use super::bytes::{Constants, Writer};
use crate::{Malformed, access};

pub const PROBES: &str = "java/lang/HangproofProbes";
pub(super) const HOOKS: &str = "java/lang/HangproofHooks";
pub const WATCHED: &str = "watched";
pub(super) const COUNT: &str = "count";

const JAVA_8: u16 = 52;
const THREAD: &str = "Ljava/lang/Thread;";
/// HotSpot honours these in the boot loader's classes. They lift the limits on inlining, and keep frames out of traces.
const ANNOTATIONS: [&str; 2] = ["Ljdk/internal/vm/annotation/ForceInline;", "Ljdk/internal/vm/annotation/Hidden;"];

const SIPUSH: u8 = 0x11;
const LDC_W: u8 = 0x13;
const ILOAD_0: u8 = 0x1a;
const IF_ICMPNE: u8 = 0xa0;
const IF_ACMPNE: u8 = 0xa6;
const RETURN: u8 = 0xb1;
const GETSTATIC: u8 = 0xb2;
const INVOKESTATIC: u8 = 0xb8;

pub fn probes_class(is_open: bool) -> Result<Vec<u8>, Malformed> {
    let mut class = Class::new();
    for tag in 0..=Tag::MAX {
        let mut code = Vec::new();
        if is_open {
            code = [instruction(SIPUSH, tag.into()), call(&mut class.constants, HOOKS, "at", "(I)V")?].concat();
        }
        class.add_method(access::PUBLIC, &probe_name(tag), "()V", code, false)?;
    }
    class.finish(PROBES)
}

/// A counter trips when it comes to `limit`.
pub fn hooks_class(limit: u32) -> Result<Vec<u8>, Malformed> {
    let mut class = Class::new();
    let constants = &mut class.constants;
    let at = [
        call(constants, "java/lang/Thread", "currentThread", &format!("(){THREAD}"))?,
        instruction(GETSTATIC, constants.add_member(HOOKS, WATCHED, THREAD)?),
        instruction(IF_ACMPNE, 7),
        vec![ILOAD_0],
        call(constants, HOOKS, "hit", "(I)V")?,
    ];
    let count = [
        vec![ILOAD_0],
        instruction(LDC_W, constants.add_integer(limit)?),
        instruction(IF_ICMPNE, 6),
        call(constants, HOOKS, "trip", "()V")?,
    ];
    class.add_method(0, "at", "(I)V", at.concat(), true)?;
    class.add_method(access::PUBLIC, COUNT, "(I)V", count.concat(), true)?;
    let hit = class.member(access::NATIVE, "hit", "(I)V", &[])?;
    let trip = class.member(access::NATIVE, "trip", "()V", &[])?;
    class.methods.extend([hit, trip]);
    let watched = class.member(0, WATCHED, THREAD, &[])?;
    class.fields.push(watched);
    class.finish(HOOKS)
}

pub(super) fn probe_name(tag: Tag) -> String {
    format!("p{tag}")
}

pub(super) fn call(constants: &mut Constants, class: &str, name: &str, descriptor: &str) -> Result<Vec<u8>, Malformed> {
    Ok(instruction(INVOKESTATIC, constants.add_member(class, name, descriptor)?))
}

fn instruction(opcode: u8, operand: u16) -> Vec<u8> {
    [&[opcode][..], &operand.to_be_bytes()].concat()
}

/// A class whose members are all static.
pub(super) struct Class {
    constants: Constants<'static>,
    fields: Vec<Vec<u8>>,
    methods: Vec<Vec<u8>>,
}

impl Class {
    pub fn new() -> Class {
        Class { constants: Constants::empty(), fields: Vec::new(), methods: Vec::new() }
    }

    /// A `return` is added after the code. `jumps` says whether the code jumps to it.
    pub fn add_method(
        &mut self,
        flags: u16,
        name: &str,
        descriptor: &str,
        mut code: Vec<u8>,
        jumps: bool,
    ) -> Result<(), Malformed> {
        let (max_stack, max_locals, handlers) = (2, 1, 0);
        let same_frame = [0, 1, code.len() as u8];
        code.push(RETURN);
        let mut body = Vec::new();
        body.words(&[max_stack, max_locals]);
        body.sized(&code);
        body.words(&[handlers, jumps.into()]);
        if jumps {
            body.attribute(self.constants.add_text("StackMapTable")?, &same_frame);
        }
        let mut annotations = Vec::new();
        let [first, second] = ANNOTATIONS.map(|annotation| self.constants.add_text(annotation));
        annotations.rows(&[[first?, 0], [second?, 0]]);
        let method =
            self.member(flags, name, descriptor, &[("Code", body), ("RuntimeVisibleAnnotations", annotations)])?;
        self.methods.push(method);
        Ok(())
    }

    fn member(
        &mut self,
        flags: u16,
        name: &str,
        descriptor: &str,
        attributes: &[(&str, Vec<u8>)],
    ) -> Result<Vec<u8>, Malformed> {
        let (name, descriptor) = (self.constants.add_text(name)?, self.constants.add_text(descriptor)?);
        let mut member = Vec::new();
        member.words(&[flags | access::STATIC, name, descriptor, attributes.len() as u16]);
        for (name, content) in attributes {
            member.attribute(self.constants.add_text(name)?, content);
        }
        Ok(member)
    }

    pub fn finish(mut self, name: &str) -> Result<Vec<u8>, Malformed> {
        let (this, object) = (self.constants.add_class(name)?, self.constants.add_class("java/lang/Object")?);
        let (interfaces, attributes) = (0, 0);
        let mut file = self.constants.file_start(0, JAVA_8);
        file.words(&[access::PUBLIC | access::FINAL | access::SYNTHETIC, this, object, interfaces]);
        for members in [self.fields, self.methods] {
            file.words(&[members.len() as u16]);
            file.extend(members.concat());
        }
        file.words(&[attributes]);
        Ok(file)
    }
}
