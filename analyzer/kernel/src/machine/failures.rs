//! Failures that a proof assumes away, unless the program expects them: of memory, of the stack, and of a device.
//!
//! The program expects memory or stack to run out where one of its handlers names that error. The error is then a path
//! like any other. The JDK's own handlers for these two do not count, since they say nothing about this program.

use std::rc::Rc;

use hangproof_bytecode::Instruction;
use hangproof_bytecode::class_file::Handler;
use hangproof_trace::fact::Datum;
use hangproof_trace::question::Question;
use hangproof_world::{Classes, Method, Refusal, refuse};

use super::{Assumption, Freedom, Input, Machine, Stop, Value};

const OUT_OF_MEMORY: &str = "java/lang/OutOfMemoryError";
const STACK_OVERFLOW: &str = "java/lang/StackOverflowError";
const EITHER: &str = "java/lang/VirtualMachineError";
const THROWABLE: &str = "java/lang/Throwable";
const ERROR: &str = "java/lang/Error";
const IO_EXCEPTION: &str = "java/io/IOException";

/// An array this long, or a call this deep, may be failing right now without a step to show it. So any handler that
/// would swallow the error counts there, even one that does not name it.
pub(super) const LONG_ARRAY: i64 = 1 << 16;
pub(super) const DEEP_CALL: usize = 100;

/// What may run out at an instruction, or what a handler is ready for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Shortage {
    pub memory: bool,
    pub stack: bool,
}

impl Shortage {
    pub const MEMORY: Shortage = Shortage { memory: true, stack: false };
    pub const STACK: Shortage = Shortage { memory: false, stack: true };
    pub const BOTH: Shortage = Shortage { memory: true, stack: true };

    pub fn named(class: &str) -> Shortage {
        Shortage { memory: matches!(class, OUT_OF_MEMORY | EITHER), stack: matches!(class, STACK_OVERFLOW | EITHER) }
    }

    pub fn or(self, other: Shortage) -> Shortage {
        Shortage { memory: self.memory || other.memory, stack: self.stack || other.stack }
    }

    pub fn is_any(self) -> bool {
        self.memory || self.stack
    }
}

impl Machine<'_> {
    /// Takes the path on which what this instruction needs runs out, too, if the program expects that.
    #[inline]
    pub(super) fn may_run_out(&mut self, needed: Shortage) -> Result<(), Stop> {
        if !self.frame.may_expect_shortage {
            return Ok(());
        }
        let expected = self.expected_shortage()?;
        self.fork_to_error(Shortage { memory: needed.memory && expected.memory, stack: needed.stack && expected.stack })
    }

    /// The same for a need so great that it may be failing now.
    pub(super) fn may_be_running_out(&mut self, needed: Shortage) -> Result<(), Stop> {
        for (method, index) in self.positions().into_iter().filter(|(method, _)| !method.class.is_jdk()) {
            if catcher(&mut self.context.world.classes, &method, index, &[ERROR, THROWABLE])?.is_some() {
                return self.fork_to_error(needed);
            }
        }
        Ok(())
    }

    fn fork_to_error(&mut self, shortage: Shortage) -> Result<(), Stop> {
        for (is_possible, error) in [(shortage.memory, OUT_OF_MEMORY), (shortage.stack, STACK_OVERFLOW)] {
            if is_possible && self.fork()? {
                return Err(self.raise(error));
            }
        }
        Ok(())
    }

    /// What the handlers around this instruction, and around the calls that led to it, are ready for.
    pub(super) fn expected_shortage(&mut self) -> Result<Shortage, Stop> {
        let mut expected = Shortage::default();
        for frame in self.callers.iter().chain([&self.frame]) {
            if self.context.names_shortage(&frame.method.class)? {
                expected = expected.or(expected_in(&mut self.context.world.classes, &frame.method, frame.index)?);
            }
        }
        Ok(expected)
    }

    /// A write to this file descriptor, whose failure would be an `IOException`.
    pub(super) fn write_to_device(&mut self, descriptor: i32) -> Result<(), Stop> {
        // A trace of format 1 has no answer.
        let accepts = self.context.world.constant(Question::AcceptsWrites(descriptor)).unwrap_or(Datum::Unread);
        if accepts == Datum::Bits(0) {
            refuse!("it writes to a file, pipe or socket that takes no more, so its writes may be failing");
        }
        let Some(stays_in_loop) = self.write_handler()? else {
            self.notes.assumptions.insert(Assumption::Output);
            return Ok(());
        };
        let is_free = self.rules.freedom == Freedom::All;
        if (is_free && stays_in_loop) || (!is_free && accepts != Datum::Bits(1)) {
            refuse!("it catches the failure of a write, and nothing says that its writes succeed");
        }
        self.input(Input::Device, Value::Any);
        if is_free && self.fork()? {
            return Err(self.raise(IO_EXCEPTION));
        }
        Ok(())
    }

    /// If a handler would catch the failure of a write, whether it lies inside the loop.
    fn write_handler(&mut self) -> Result<Option<bool>, Stop> {
        for (depth, (method, index)) in self.positions().into_iter().enumerate().rev() {
            // These two only set their field `trouble`, which is an input. The other streams pass a failure on.
            if method.class.is("java/io/PrintWriter") || method.class.is("java/io/PrintStream") {
                return Ok(None);
            }
            if method.class.is_jdk() && matches!(method.class.package(), "java/io" | "sun/nio/cs") {
                continue;
            }
            let caught = [IO_EXCEPTION, "java/lang/Exception", THROWABLE];
            if let Some(handler) = catcher(&mut self.context.world.classes, &method, index, &caught)? {
                return Ok(Some(depth > 0 || self.invocation.is_member[handler.target as usize]));
            }
        }
        Ok(None)
    }

    /// The method and the instruction of each frame, from the loop's to the newest.
    fn positions(&self) -> Vec<(Rc<Method>, u32)> {
        self.frames().map(|frame| (frame.method.clone(), frame.index)).collect()
    }
}

/// A handler for every `Error` names one as well if its method tests for that class.
fn expected_in(classes: &mut Classes, method: &Method, index: u32) -> Result<Shortage, Refusal> {
    let mut expected = Shortage::default();
    for handler in classes.handlers(method)?.iter().filter(|handler| handler.covers(index)) {
        expected = expected.or(match handler.class.as_deref() {
            Some(THROWABLE | ERROR) => tested_in(classes, method)?,
            class => class.map(Shortage::named).unwrap_or_default(),
        });
    }
    Ok(expected)
}

fn tested_in(classes: &mut Classes, method: &Method) -> Result<Shortage, Refusal> {
    let (body, pool) = (classes.body(method)?, classes.pool(&method.class)?);
    let named = body.code.instructions.iter().filter_map(|instruction| match *instruction {
        Instruction::InstanceOf(entry) | Instruction::Constant(entry, _) => pool.class(entry).ok(),
        _ => None,
    });
    Ok(named.map(Shortage::named).fold(Shortage::default(), Shortage::or))
}

/// The first handler at this instruction for one of these classes. One for `Throwable` that can only throw again, as in
/// try-with-resources, is passed over.
fn catcher(classes: &mut Classes, method: &Method, index: u32, caught: &[&str]) -> Result<Option<Handler>, Refusal> {
    // The pool is at hand, and the handlers take a copy of the class file.
    if !classes.pool(&method.class)?.classes().any(|name| caught.contains(&name)) {
        return Ok(None);
    }
    for handler in classes.handlers(method)?.iter().filter(|handler| handler.covers(index)) {
        let Some(class) = handler.class.as_deref().filter(|class| caught.contains(class)) else { continue };
        if class != THROWABLE || may_go_on(classes, method, handler.target, index)? {
            return Ok(Some(handler.clone()));
        }
    }
    Ok(None)
}

/// Whether the code from `start` may return, or come back to the instruction that failed.
fn may_go_on(classes: &mut Classes, method: &Method, start: u32, failed: u32) -> Result<bool, Refusal> {
    let (body, loops) = (classes.body(method)?, classes.loops(method)?);
    let (mut is_seen, mut pending) = (vec![false; body.code.instructions.len()], vec![start]);
    while let Some(index) = pending.pop() {
        if index == failed || matches!(body.code.instructions[index as usize], Instruction::Return(_)) {
            return Ok(true);
        }
        if !std::mem::replace(&mut is_seen[index as usize], true) {
            pending.extend(&loops.0.normal[index as usize]);
        }
    }
    Ok(false)
}
