//! Which step can follow which in one method. It is worked out once, since the held thread asks at every step.

use hangproof_bytecode::{Code, Instruction, Kind, Type};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Flow {
    /// Goes to the next instruction, unless it throws.
    Straight,
    /// Stays in the frame, and cannot throw.
    Jump,
    Call,
    Return,
    /// It throws, or nothing is known of it.
    #[default]
    Unknown,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Site {
    pub flow: Flow,
    /// Where the step after a straight instruction or a call can be. HotSpot runs some pairs as one step.
    pub next: [Option<u16>; 2],
    pub jumps_to_itself: bool,
    pub follows_call: bool,
}

/// By byte offset.
pub(super) struct Sites(Vec<Site>);

impl Sites {
    pub(super) fn of(bytes: &[u8]) -> Sites {
        let code = Code::decode(bytes).unwrap_or_default();
        let mut sites = vec![Site::default(); bytes.len()];
        for (index, &instruction) in code.instructions.iter().enumerate() {
            let after = |count| code.offsets.get(index + count).copied();
            sites[usize::from(code.offsets[index])] = Site {
                flow: flow(instruction),
                next: [after(1), after(2).filter(|_| starts_pair(&code, index))],
                jumps_to_itself: instruction == Instruction::Goto(index as u32),
                follows_call: matches!(code.instructions[..index], [.., Instruction::Invoke(..)]),
            };
        }
        Sites(sites)
    }

    pub(super) fn at(&self, pc: u16) -> Site {
        self.0.get(usize::from(pc)).copied().unwrap_or_default()
    }
}

fn flow(instruction: Instruction) -> Flow {
    match instruction {
        Instruction::Invoke(..) => Flow::Call,
        Instruction::Return(_) => Flow::Return,
        Instruction::Throw => Flow::Unknown,
        Instruction::Switch(_) | Instruction::SubroutineReturn(_) => Flow::Jump,
        _ if instruction.target().is_some() => Flow::Jump,
        _ => Flow::Straight,
    }
}

/// The pairs are `aload_0 getfield`, `iload iload` and `iload caload`. The lengths tell those forms from the others.
fn starts_pair(code: &Code, index: usize) -> bool {
    let Some(&[first, second, third]) = code.offsets.get(index..index + 3) else { return false };
    matches!(
        (code.instructions[index], second - first, code.instructions[index + 1], third - second),
        (Instruction::Load(Kind::Reference, 0), 1, Instruction::GetField(_), _)
            | (Instruction::Load(Kind::Int, _), 2, Instruction::Load(Kind::Int, _), 2)
            | (Instruction::Load(Kind::Int, _), 2, Instruction::ArrayLoad(Type::Char), _)
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_forms_that_hotspot_fuses_may_skip_a_step() {
        // aload_0; getfield; iload 4; iload 5; iload_1; invokestatic; goto itself.
        let sites = Sites::of(&[0x2a, 0xb4, 0, 1, 0x15, 4, 0x15, 5, 0x1b, 0xb8, 0, 2, 0xa7, 0, 0]);
        let next = [0, 4, 6].map(|pc| sites.at(pc).next);
        assert_eq!(next, [[Some(1), Some(4)], [Some(6), Some(8)], [Some(8), None]]);
        assert!(sites.at(12).follows_call && sites.at(12).jumps_to_itself && !sites.at(9).follows_call);
    }
}
