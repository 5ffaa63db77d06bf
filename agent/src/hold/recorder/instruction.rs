//! The little that the recorder must know about bytecode: how control leaves an instruction.

const ILOAD: u8 = 0x15;
const ALOAD_0: u8 = 0x2a;
const CALOAD: u8 = 0x34;
const IINC: u8 = 0x84;
const GOTO: u8 = 0xa7;
const GETFIELD: u8 = 0xb4;
const INVOKEVIRTUAL: u8 = 0xb6;
const INVOKESTATIC: u8 = 0xb8;
const INVOKEINTERFACE: u8 = 0xb9;
const INVOKEDYNAMIC: u8 = 0xba;
const WIDE: u8 = 0xc4;
const GOTO_W: u8 = 0xc8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Flow {
    /// Goes to the next instruction, unless it throws.
    Straight,
    /// Stays in the frame, and cannot throw.
    Jump,
    Call,
    Return,
    Throw,
}

pub(super) fn flow(code: &[u8], pc: usize) -> Flow {
    match code.get(pc).copied().unwrap_or(0) {
        0x99..=0xab | 0xc6..=0xc9 => Flow::Jump,
        0xac..=0xb1 => Flow::Return,
        INVOKEVIRTUAL..=INVOKEDYNAMIC => Flow::Call,
        0xbf => Flow::Throw,
        _ => Flow::Straight,
    }
}

/// Whether `next` is the step after the straight instruction or call at `pc`. HotSpot runs some pairs as one step.
pub(super) fn falls_through(code: &[u8], pc: usize, next: usize) -> bool {
    let second = pc + length(code, pc);
    let is_pair = || {
        matches!(
            (code.get(pc), code.get(second)),
            (Some(&ALOAD_0), Some(&GETFIELD)) | (Some(&ILOAD), Some(&(ILOAD | CALOAD)))
        )
    };
    next == second || (is_pair() && next == second + length(code, second))
}

pub(super) fn jumps_to_itself(code: &[u8], pc: usize) -> bool {
    matches!(code.get(pc..), Some([GOTO, 0, 0, ..] | [GOTO_W, 0, 0, 0, 0, ..]))
}

/// May be true by accident, of an operand byte.
pub(super) fn follows_call(code: &[u8], pc: usize) -> bool {
    matches!(
        code.get(..pc),
        Some([.., INVOKEVIRTUAL..=INVOKESTATIC, _, _] | [.., INVOKEINTERFACE | INVOKEDYNAMIC, _, _, _, _])
    )
}

/// The length of an instruction that is not a jump.
fn length(code: &[u8], pc: usize) -> usize {
    match code.get(pc).copied().unwrap_or(0) {
        0x10 | 0x12 | ILOAD..=0x19 | 0x36..=0x3a | 0xbc => 2,
        0x11 | 0x13 | 0x14 | IINC | 0xb2..=INVOKESTATIC | 0xbb | 0xbd | 0xc0 | 0xc1 => 3,
        INVOKEINTERFACE | INVOKEDYNAMIC => 5,
        WIDE if code.get(pc + 1) == Some(&IINC) => 6,
        WIDE | 0xc5 => 4,
        _ => 1,
    }
}
