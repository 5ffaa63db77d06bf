//! Where a method's probes stand, and which way a thread took from one to the next.
//!
//! Every instruction has at most one *silent* successor: the next instruction, or the target of a jump or an `if`, or
//! the default of a switch. Every other successor has a probe, as has every loop head, return and handler. So between
//! two probes a thread follows the silent successors, and the probe that fires tells where it turned off.

use std::iter;

use crate::class_file::Handler;
use crate::flow::{Flow, Loop};
use crate::{Code, Instruction, Malformed};

/// Tells a probe from the others that could fire next. It is not unique.
pub type Tag = u8;

/// A longer silent way is ended by a probe, which bounds the work of following one.
const LONGEST_WAY: usize = 400;

pub struct Route {
    /// The original offset of each instruction.
    pub offsets: Vec<u16>,
    /// The probe before each instruction.
    pub(super) tags: Vec<Option<Tag>>,
    silent: Vec<Option<u32>>,
    /// Each branch with each of its other successors, sorted.
    turns: Vec<(u32, u32)>,
    /// Sorted.
    returns: Vec<u32>,
}

impl Route {
    /// The tag of a probe that does not follow from the one before it: a method's entry, or a handler.
    pub const ARRIVAL: Tag = 0;

    pub(super) fn new(
        code: &Code,
        flow: &Flow,
        handlers: &[Handler],
        loops: &[Loop],
        last_tag: &mut Tag,
    ) -> Result<Route, Malformed> {
        let count = code.instructions.len();
        let mut route = Route {
            offsets: code.offsets.clone(),
            tags: vec![None; count],
            silent: vec![None; count],
            turns: Vec::new(),
            returns: Vec::new(),
        };
        let mut reachable = flow.reverse_postorder();
        reachable.sort_unstable();
        for index in reachable {
            let instruction = code.instructions[index as usize];
            let silent = match instruction {
                Instruction::Switch(table) => Some(code.switches[table].default),
                _ => instruction.target().or(instruction.falls_through().then_some(index + 1)),
            };
            route.silent[index as usize] = silent;
            route
                .turns
                .extend(flow.normal[index as usize].iter().filter(|&&to| Some(to) != silent).map(|&to| (index, to)));
            route.returns.extend(matches!(instruction, Instruction::Return(_)).then_some(index));
        }

        let mut next_tag = || {
            *last_tag = *last_tag % Tag::MAX + 1;
            Some(*last_tag)
        };
        let turns = route.turns.iter().map(|&(_, to)| to);
        for index in turns.chain(route.returns.iter().copied()).chain(loops.iter().map(|shape| shape.head)) {
            route.tags[index as usize] = route.tags[index as usize].or_else(&mut next_tag);
        }
        for handler in handlers {
            let after_retries = handlers.iter().filter(|other| retries(other, handler.target)).map(|other| other.end);
            if let Some(tag) = route.tags.get_mut(after_retries.max().unwrap_or(handler.target) as usize) {
                *tag = Some(Route::ARRIVAL);
            }
        }
        for turns in route.turns.chunk_by(|left, right| left.0 == right.0) {
            let Some(silent) = route.silent[turns[0].0 as usize] else { continue };
            let is_a_turn = |index: u32| turns.binary_search_by_key(&index, |&(_, to)| to).is_ok();
            let is_unclear = |(step, index)| step == LONGEST_WAY || route.successors(Some(index)).any(is_a_turn);
            if iter::once(silent).chain(route.way_after(Some(silent))).enumerate().any(is_unclear) {
                route.tags[silent as usize] = route.tags[silent as usize].or_else(&mut next_tag);
            }
        }
        let has_probe = |index: u32| route.tags[index as usize].is_some();
        if handlers.iter().any(|handler| (handler.target..handler.end).any(|at| retries(handler, at) && has_probe(at)))
        {
            return Err(Malformed("a handler catches its own exceptions".into()));
        }
        Ok(route)
    }

    pub fn is_return(&self, index: u32) -> bool {
        self.returns.binary_search(&index).is_ok()
    }

    /// The instruction whose probe has this tag and can fire next, if there is exactly one.
    pub fn probe_after(&self, last: Option<u32>, tag: Tag) -> Option<u32> {
        let passed = iter::once(last).chain(self.way_after(last).map(Some));
        let mut found = passed.flat_map(|at| self.successors(at)).filter(|&to| self.tags[to as usize] == Some(tag));
        found.next().filter(|_| found.next().is_none())
    }

    /// The offsets between two instructions, if the second can be reached from the first without passing a probe.
    /// With no `last`, the way starts at the method's entry.
    pub fn between(&self, last: Option<u32>, next: u32) -> Option<Vec<u16>> {
        let mut passed = iter::once(last).chain(self.way_after(last).map(Some));
        let length = passed.position(|at| self.successors(at).any(|to| to == next))?;
        Some(self.way_after(last).take(length).map(|index| self.offsets[index as usize]).collect())
    }

    /// The silent successors, up to the next that has a probe.
    fn way_after(&self, last: Option<u32>) -> impl Iterator<Item = u32> {
        let way = iter::successors(self.silent_after(last), |&index| self.silent[index as usize]);
        way.take_while(|&index| self.tags[index as usize].is_none()).take(self.tags.len())
    }

    fn silent_after(&self, last: Option<u32>) -> Option<u32> {
        last.map_or(Some(0), |index| self.silent[index as usize])
    }

    fn successors(&self, last: Option<u32>) -> impl Iterator<Item = u32> {
        let turns = self.turns[self.turns.partition_point(|&(from, _)| Some(from) < last)..].iter();
        turns.take_while(move |&&(from, _)| Some(from) == last).map(|&(_, to)| to).chain(self.silent_after(last))
    }
}

/// Whether the instruction is part of a handler that covers itself, as those of `synchronized` and `finally` do. A call
/// there would be retried for ever once the stack is full, and keeps the method from being compiled.
pub(super) fn retries(handler: &Handler, index: u32) -> bool {
    handler.covers(handler.target) && (handler.target..handler.end).contains(&index)
}
