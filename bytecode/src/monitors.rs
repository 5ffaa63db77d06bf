//! Which monitors a frame holds at an instruction, in code that keeps each in a local, as compilers do.

use crate::class_file::Handler;
use crate::flow::Flow;
use crate::{Code, Instruction, Kind};

/// The locals that hold them, outermost first. None if the code does not pair its monitors in that way.
pub fn held_before(code: &Code, flow: &Flow, handlers: &[Handler], at: u32) -> Option<Vec<u16>> {
    if !code.instructions.contains(&Instruction::MonitorEnter) {
        return Some(Vec::new());
    }
    let mut before: Vec<Option<Vec<u16>>> = vec![None; code.instructions.len()];
    let mut pending = vec![(0, Vec::new())];
    while let Some((index, mut held)) = pending.pop() {
        if let Some(known) = &before[index as usize] {
            (*known == held).then_some(())?;
            continue;
        }
        before[index as usize] = Some(held.clone());
        for handler in handlers.iter().filter(|handler| handler.covers(index)) {
            pending.push((handler.target, held.clone()));
            if handler.class.is_none() {
                break;
            }
        }
        match code.instructions[index as usize] {
            Instruction::MonitorEnter => held.push(operand_local(code, flow, index)?),
            Instruction::MonitorExit => (held.pop()? == operand_local(code, flow, index)?).then_some(())?,
            Instruction::Store(kind, local)
                if held.iter().any(|it| usize::from(it.wrapping_sub(local)) < kind.slots()) =>
            {
                return None;
            }
            _ => {}
        }
        pending.extend(flow.normal[index as usize].iter().map(|&next| (next, held.clone())));
    }
    before.swap_remove(at as usize)
}

/// The local that holds the same reference as the top of the operand stack.
fn operand_local(code: &Code, flow: &Flow, index: u32) -> Option<u16> {
    let is_jumped_to =
        |to: u32| (0..).zip(&flow.normal).any(|(from, next): (u32, _)| from + 1 != to && next.contains(&to));
    match code.instructions[..index as usize] {
        _ if is_jumped_to(index) => None,
        [.., Instruction::Load(Kind::Reference, local)] => Some(local),
        [.., Instruction::Duplicate { count: 1, under: 0 }, Instruction::Store(Kind::Reference, local)] => {
            (!is_jumped_to(index - 1)).then_some(local)
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ALOAD_0: u8 = 0x2a;
    const ALOAD_1: u8 = 0x2b;
    const ASTORE_1: u8 = 0x4c;
    const DUP: u8 = 0x59;
    const ENTER: u8 = 0xc2;
    const EXIT: u8 = 0xc3;
    const RETURN: u8 = 0xb1;

    fn held(bytes: &[u8], at: u32) -> Option<Vec<u16>> {
        let code = Code::decode(bytes).unwrap();
        held_before(&code, &Flow::new(&code, &[]), &[], at)
    }

    #[test]
    fn follows_a_synchronized_block() {
        let block = [ALOAD_0, DUP, ASTORE_1, ENTER, ALOAD_1, EXIT, RETURN];
        assert_eq!([3, 4, 6].map(|at| held(&block, at)), [Some(vec![]), Some(vec![1]), Some(vec![])]);
    }

    #[test]
    fn refuses_a_monitor_whose_local_changes_or_is_not_the_one_released() {
        assert_eq!(held(&[ALOAD_1, ENTER, ALOAD_0, ASTORE_1, ALOAD_1, EXIT, RETURN], 2), None);
        assert_eq!(held(&[ALOAD_1, ENTER, ALOAD_0, EXIT, RETURN], 2), None);
    }
}
