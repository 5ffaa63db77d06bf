//! A frame as it is read from the thread's memory.

#[derive(Default)]
pub struct RawFrame {
    /// The offset in the bytecode.
    pub pc: u64,
    pub locals: Vec<RawSlot>,
    pub operands: Vec<RawSlot>,
}

/// The collector moves objects, so an address says no more than whether it is null.
#[derive(Clone, Copy)]
pub enum RawSlot {
    Primitive(i64),
    Reference {
        is_null: bool,
    },
    /// Of an interpreted frame.
    Untyped(i64),
    Unknown,
}
