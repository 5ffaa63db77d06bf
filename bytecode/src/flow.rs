//! Control flow between instructions, and the loops in it.

use crate::class_file::Handler;
use crate::{Code, Instruction};

pub struct Flow {
    /// Where each instruction goes when it completes.
    pub normal: Vec<Vec<u32>>,
    /// The handlers that cover each instruction.
    pub exceptional: Vec<Vec<u32>>,
}

/// A strongly connected part of the flow. Each of its cycles passes through `head`, or lies in a loop inside it.
/// Unlike a definition by dominators, this covers loops with several entries too.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Loop {
    pub head: u32,
    /// Sorted.
    pub members: Vec<u32>,
}

impl Loop {
    pub fn contains(&self, index: u32) -> bool {
        self.members.binary_search(&index).is_ok()
    }
}

impl Flow {
    pub fn new(code: &Code, handlers: &[Handler]) -> Flow {
        let numbered = || (0u32..).zip(&code.instructions);
        let count = code.instructions.len() as u32;
        let after_subroutines = numbered().filter(|(_, instruction)| matches!(instruction, Instruction::Subroutine(_)));
        let after_subroutines: Vec<u32> =
            after_subroutines.map(|(index, _)| index + 1).filter(|&to| to < count).collect();
        let normal = numbered().map(|(index, &instruction)| match instruction {
            Instruction::Switch(table) => {
                let switch = &code.switches[table];
                let mut targets: Vec<u32> = switch.cases.iter().map(|&(_, to)| to).chain([switch.default]).collect();
                targets.sort_unstable();
                targets.dedup();
                targets
            }
            Instruction::SubroutineReturn(_) => after_subroutines.clone(),
            _ => instruction.falls_through().then_some(index + 1).into_iter().chain(instruction.target()).collect(),
        });
        let exceptional = (0..count).map(|index| {
            handlers.iter().filter(|handler| handler.covers(index)).map(|handler| handler.target).collect()
        });
        Flow { normal: normal.collect(), exceptional: exceptional.collect() }
    }

    pub fn successors(&self, index: u32) -> impl Iterator<Item = u32> {
        self.normal[index as usize].iter().chain(&self.exceptional[index as usize]).copied()
    }

    /// Whether every way from the loop's head back to it leads through an instruction that is wanted.
    pub fn each_lap_passes(&self, shape: &Loop, is_wanted: impl Fn(u32) -> bool) -> bool {
        let (mut is_seen, mut pending) = (vec![false; self.normal.len()], vec![shape.head]);
        while let Some(index) = pending.pop() {
            if shape.contains(index) && !is_wanted(index) && !std::mem::replace(&mut is_seen[index as usize], true) {
                if self.successors(index).any(|next| next == shape.head) {
                    return false;
                }
                pending.extend(self.successors(index));
            }
        }
        true
    }

    /// The instructions that can be reached from the first, each before its successors unless it jumps back.
    pub fn reverse_postorder(&self) -> Vec<u32> {
        let mut is_seen = vec![false; self.normal.len()];
        let mut order = Vec::new();
        let mut path = vec![(0, self.successors(0))];
        is_seen[0] = true;
        while let Some((index, successors)) = path.last_mut() {
            match successors.find(|&successor| !is_seen[successor as usize]) {
                Some(successor) => {
                    is_seen[successor as usize] = true;
                    path.push((successor, self.successors(successor)));
                }
                None => {
                    order.push(*index);
                    path.pop();
                }
            }
        }
        order.reverse();
        order
    }

    /// Every loop, each before those inside it.
    pub fn loops(&self) -> Vec<Loop> {
        let mut predecessors = vec![Vec::new(); self.normal.len()];
        let order = self.reverse_postorder();
        let mut rank = vec![usize::MAX; self.normal.len()];
        for (position, &index) in order.iter().enumerate() {
            rank[index as usize] = position;
            self.successors(index).for_each(|successor| predecessors[successor as usize].push(index));
        }
        // In reverse postorder, the first instruction of a cycle is its head.
        let mut loops = Vec::new();
        for &head in &order {
            let is_later = |index: u32| rank[index as usize] >= rank[head as usize];
            if !predecessors[head as usize].iter().any(|&index| is_later(index)) {
                continue;
            }
            let returns = self.spread(head, is_later, |index| predecessors[index as usize].iter().copied());
            let is_member = self.spread(head, |index| returns[index as usize], |index| self.successors(index));
            let members = (0u32..).zip(is_member).filter(|&(_, is_member)| is_member).map(|(index, _)| index);
            loops.push(Loop { head, members: members.collect() });
        }
        loops
    }

    fn spread<I: Iterator<Item = u32>>(
        &self,
        start: u32,
        is_allowed: impl Fn(u32) -> bool,
        neighbours: impl Fn(u32) -> I,
    ) -> Vec<bool> {
        let mut is_reached = vec![false; self.normal.len()];
        let mut pending = vec![start];
        while let Some(index) = pending.pop() {
            if is_allowed(index) && !std::mem::replace(&mut is_reached[index as usize], true) {
                pending.extend(neighbours(index));
            }
        }
        is_reached
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(normal: &[&[u32]], expected: &[(u32, &[u32])]) {
        let flow =
            Flow { normal: normal.iter().map(|to| to.to_vec()).collect(), exceptional: vec![vec![]; normal.len()] };
        let expected: Vec<_> = expected.iter().map(|&(head, members)| Loop { head, members: members.into() }).collect();
        assert_eq!(flow.loops(), expected);
    }

    #[test]
    fn finds_a_jump_to_itself() {
        check(&[&[0]], &[(0, &[0])]);
    }

    #[test]
    fn puts_the_outer_loop_first() {
        check(&[&[1, 4], &[2, 3], &[1], &[0], &[]], &[(0, &[0, 1, 2, 3]), (1, &[1, 2])]);
    }

    #[test]
    fn heads_a_rotated_loop_with_its_test() {
        check(&[&[2], &[2], &[3, 1], &[]], &[(2, &[1, 2])]);
    }

    #[test]
    fn finds_a_loop_with_two_entries() {
        check(&[&[1, 2], &[2], &[1]], &[(1, &[1, 2])]);
    }
}
