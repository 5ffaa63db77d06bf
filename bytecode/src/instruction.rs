//! Instructions, with their short and wide forms merged.

use crate::arithmetic::{Binary, Comparison, Unary};
use crate::{Kind, Type};

/// A `u32` is the index of another instruction. A `u16` is a local or an index into the constant pool.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Instruction {
    Nop,
    Null,
    Number(Kind, i64),
    /// The pool index, and whether the constant takes two slots.
    Constant(u16, bool),
    Load(Kind, u16),
    Store(Kind, u16),
    Increment(u16, i16),
    /// `Byte` stands for `boolean` too.
    ArrayLoad(Type),
    ArrayStore(Type),
    ArrayLength,
    Pop(u8),
    /// Copies the top `count` slots, and puts the copy below `under` more.
    Duplicate {
        count: u8,
        under: u8,
    },
    Swap,
    Unary(Unary),
    Binary(Kind, Binary),
    IfZero(Comparison, u32),
    IfInts(Comparison, u32),
    /// Jumps if "the two references are the same" has this truth value.
    IfSame(bool, u32),
    IfNull(bool, u32),
    Goto(u32),
    /// An index into [`Code::switches`](crate::Code::switches).
    Switch(usize),
    Subroutine(u32),
    SubroutineReturn(u16),
    Return(Option<Kind>),
    GetStatic(u16),
    PutStatic(u16),
    GetField(u16),
    PutField(u16),
    Invoke(Dispatch, u16),
    New(u16),
    NewArray(Type),
    NewReferenceArray(u16),
    NewMultiArray(u16, u8),
    Throw,
    CheckCast(u16),
    InstanceOf(u16),
    MonitorEnter,
    MonitorExit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dispatch {
    Virtual,
    Special,
    Static,
    Interface,
    Dynamic,
}

impl Dispatch {
    pub fn has_receiver(self) -> bool {
        !matches!(self, Dispatch::Static | Dispatch::Dynamic)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Switch {
    /// Sorted by key.
    pub cases: Vec<(i32, u32)>,
    pub default: u32,
}

impl Instruction {
    /// Where a branch, `goto` or `jsr` goes.
    pub fn target(mut self) -> Option<u32> {
        self.target_mut().copied()
    }

    pub(crate) fn target_mut(&mut self) -> Option<&mut u32> {
        use Instruction::*;
        match self {
            IfZero(_, to) | IfInts(_, to) | IfSame(_, to) | IfNull(_, to) | Goto(to) | Subroutine(to) => Some(to),
            _ => None,
        }
    }

    pub fn falls_through(self) -> bool {
        use Instruction::*;
        !matches!(self, Goto(_) | Switch(_) | Subroutine(_) | SubroutineReturn(_) | Return(_) | Throw)
    }
}
