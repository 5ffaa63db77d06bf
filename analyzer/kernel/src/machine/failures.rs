//! Failures that a proof assumes away, unless the program expects them: of memory, of the stack, and of a device.
//!
//! The program expects memory or stack to run out where one of its handlers names that error, or where any handler
//! takes every `Error` and code on the stack, or a helper of it, may test for that one. It is then a path like any other.

use std::rc::Rc;

use hangproof_trace::fact::Datum;
use hangproof_trace::question::Question;
use hangproof_world::{Method, refuse};

use super::expectation::{ERROR, OUT_OF_MEMORY, STACK_OVERFLOW, Shortage, THROWABLE};
use super::{Assumption, Freedom, Input, Machine, Ref, Stop, Value};

const IO_EXCEPTION: &str = "java/io/IOException";

/// An array this long, or a call this deep, may be failing right now without a step to show it. So any handler that
/// would swallow the error counts there, even one that does not name it.
pub(super) const LONG_ARRAY: i64 = 1 << 16;
pub(super) const DEEP_CALL: usize = 100;

impl Machine<'_> {
    /// Takes the path on which what this instruction needs runs out, too, if the program expects that.
    #[inline]
    pub(super) fn may_run_out(&mut self, needed: Shortage) -> Result<(), Stop> {
        if self.rules.must_end && needed.memory && self.may_retry_error()? {
            self.fork_to_error(Shortage::MEMORY)?;
        }
        // The stack of an endless recursion is sure to run out, at whichever call of a lap is the deepest.
        if self.invocation.is_recursion
            && needed.stack
            && (self.error_handler()?.is_some() || self.expected_shortage()?.stack)
        {
            refuse!("it is ready for the stack to run out");
        }
        if !self.frame.may_expect_shortage {
            return Ok(());
        }
        let expected = self.expected_shortage()?;
        self.fork_to_error(Shortage { memory: needed.memory && expected.memory, stack: needed.stack && expected.stack })
    }

    /// The same for a need so great that it may be failing now.
    pub(super) fn may_be_running_out(&mut self, needed: Shortage) -> Result<(), Stop> {
        if self.error_handler()?.is_some() { self.fork_to_error(needed) } else { Ok(()) }
    }

    /// A model makes a copy of this array or string.
    pub(super) fn may_fail_to_copy(&mut self, original: Value) -> Result<(), Stop> {
        if matches!(original, Value::Text(_)) {
            return self.may_be_running_out(Shortage::MEMORY);
        }
        let Value::Object(original) = original else { return Ok(()) };
        // A trace of an earlier release may lack the object.
        if self.is_long(original).unwrap_or(false) { self.may_be_running_out(Shortage::MEMORY) } else { Ok(()) }
    }

    fn is_long(&mut self, object: Ref) -> Result<bool, Stop> {
        let class = self.class(object)?;
        if let Some(field) = class.slot("value").filter(|_| class.is("java/lang/String")) {
            let array = self.heap.cell(&mut self.context.world, object, field.slot)?;
            return array.object().map_or(Ok(false), |array| self.is_long(array));
        }
        let length = self.heap.length_of(&mut self.context.world, object)?;
        Ok(class.element.is_some() && length.bits().is_none_or(|length| length >= LONG_ARRAY))
    }

    /// Running out of memory ends most loops, but one that swallows the error may try again for ever.
    fn may_retry_error(&mut self) -> Result<bool, Stop> {
        Ok(self.error_handler()? == Some(true))
    }

    /// If a handler would catch any `Error`, whether it lies inside the loop.
    pub(super) fn error_handler(&mut self) -> Result<Option<bool>, Stop> {
        for (depth, (method, index)) in self.positions().into_iter().enumerate().rev() {
            if let Some(target) = self.context.catcher(&method, index, &[ERROR, THROWABLE])? {
                return Ok(Some(depth > 0 || self.invocation.is_member[target as usize]));
            }
        }
        Ok(None)
    }

    pub(super) fn may_catch_negative_size(&mut self) -> Result<bool, Stop> {
        const CAUGHT: &[&str] = &["java/lang/NegativeArraySizeException"];
        for (method, index) in self.positions() {
            if self.context.catcher(&method, index, CAUGHT)?.is_some() {
                return Ok(true);
            }
        }
        Ok(false)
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
        let mut expected = self.context.awaited_shortage(self.invocation)?;
        let mut named = expected;
        for frame in self.callers.iter().chain([&self.frame]) {
            let by_frame = self.context.named_shortage(&frame.method)?;
            if by_frame.is_any() {
                let handlers = self.context.world.classes.handlers(&frame.method)?;
                let caught = handlers.iter().filter(|it| it.covers(frame.index)).filter_map(|it| it.class.as_deref());
                expected = caught.map(Shortage::named).fold(expected, Shortage::or);
                named = named.or(by_frame);
            }
        }
        // The test for it may be anywhere: in a helper, in a switch, or on the cause of another exception.
        Ok(if named != expected && self.error_handler()?.is_some() { named } else { expected })
    }

    /// A write to this file descriptor, whose failure would be an `IOException`.
    pub(super) fn write_to_device(&mut self, descriptor: i32) -> Result<(), Stop> {
        // A trace of format 1 has no answer.
        let accepts = self.context.world.constant(Question::AcceptsWrites(descriptor)).unwrap_or(Datum::Unread);
        if accepts == Datum::Bits(0) {
            refuse!("it writes to a file, pipe or socket that takes no more, so its writes may be failing");
        }
        // Printing is assumed to return. Any other pipe or socket may fill up, and hold the thread for ever.
        if self.rules.must_end && descriptor > 2 {
            self.notes.pauses |= self.context.world.constant(Question::MayBlock(descriptor)) == Ok(Datum::Bits(1));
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
            if let Some(target) =
                self.context.catcher(&method, index, &[IO_EXCEPTION, "java/lang/Exception", THROWABLE])?
            {
                return Ok(Some(depth > 0 || self.invocation.is_member[target as usize]));
            }
        }
        Ok(None)
    }

    /// The method and the instruction of each frame, from the loop's to the newest.
    fn positions(&self) -> Vec<(Rc<Method>, u32)> {
        self.frames().map(|frame| (frame.method.clone(), frame.index)).collect()
    }
}
