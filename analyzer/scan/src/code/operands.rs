//! Where a value on the operand stack goes.

use hangproof_bytecode::pool::Pool;
use hangproof_bytecode::slots::effect;
use hangproof_bytecode::{Instruction, Kind};

pub struct Consumer {
    pub instruction: Instruction,
    /// Whether the value is its first operand, as a receiver is.
    pub takes_it_first: bool,
}

/// The instruction that takes the top of the operand stack, if straight-line code leads to it.
pub fn consumer(following: &[Instruction], pool: &Pool) -> Option<Consumer> {
    let mut above = 0;
    for &instruction in following {
        let (taken, left) = effect(instruction, pool).ok()?;
        match instruction {
            _ if taken > above => return Some(Consumer { instruction, takes_it_first: taken == above + 1 }),
            _ if instruction.target().is_some() || !instruction.falls_through() => return None,
            Instruction::Duplicate { count, .. } => above += usize::from(count),
            Instruction::Swap => {}
            _ => above = above - taken + left.map_or(0, Kind::slots),
        }
    }
    None
}
