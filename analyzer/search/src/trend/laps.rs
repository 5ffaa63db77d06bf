//! Whether a loop has come round between two glances. A glance may catch the thread anywhere in a lap, so this goes by
//! what could not have happened within one.

use hangproof_bytecode::Instruction;
use hangproof_bytecode::access;
use hangproof_bytecode::flow::{Flow, Loop};
use hangproof_world::World;

use crate::glance::Glance;
use crate::judge::locate::Level;
use crate::judge::purpose::shape_of;

/// In how many of the intervals it surely came round. None if the thread was not in this invocation throughout.
pub fn count(world: &mut World, level: &Level, glances: &[Glance]) -> Option<usize> {
    let (shape, first) = (shape_of(world, &level.method, level.head).ok()?, glances.first()?);
    let body = world.classes.body(&level.method).ok()?;
    let is_inside = |glance: &Glance| {
        let own = glance.place(level.depth).filter(|place| place.method == level.method.id);
        own.and_then(|place| body.code.index_at(place.pc)).is_some_and(|index| shape.contains(index))
            && (1..level.depth).all(|depth| glance.place(depth) == first.place(depth))
    };
    let has_come_round = |pair: &&[Glance]| has_come_round(world, level, &shape, &pair[0], &pair[1]) == Some(true);
    glances.iter().all(is_inside).then(|| glances.windows(2).filter(has_come_round).count())
}

/// Compares the frames from the loop's upwards, as far as the first that differs or is in a loop of its own.
fn has_come_round(world: &mut World, level: &Level, shape: &Loop, before: &Glance, after: &Glance) -> Option<bool> {
    for depth in level.depth.. {
        let (old, new) = (before.place(depth)?, after.place(depth)?);
        let method = world.classes.method(old.method).ok()?;
        if old.method != new.method {
            return Some(true);
        }
        if method.has(access::NATIVE) {
            // A thread uses no processor time during one sleep.
            return Some(method.name.starts_with("sleep") && before.clocks.used_nanos != after.clocks.used_nanos);
        }
        let (body, loops) = (world.classes.body(&method).ok()?, world.classes.loops(&method).ok()?);
        let (from, to) = (body.code.index_at(old.pc)?, body.code.index_at(new.pc)?);
        let head = (depth == level.depth).then_some(shape.head);
        let is_inner = |it: &&Loop| head.is_none() || it.members.len() < shape.members.len();
        let inner = loops.1.iter().filter(is_inner).find(|it| it.contains(from) && it.contains(to));
        if inner.is_none() && from != to {
            return Some(!leads_to(&loops.0, from, to, head));
        }
        let is_stored_inside = |slot: usize| {
            let mut instructions =
                inner.iter().flat_map(|it| &it.members).map(|&it| body.code.instructions[it as usize]);
            instructions.any(|it| stored_slot(it) == Some(slot))
        };
        let mut pairs = before.locals(world, depth).into_iter().zip(after.locals(world, depth)).enumerate();
        let has_changed = pairs
            .any(|(slot, (old, new))| old.zip(new).is_some_and(|(old, new)| old != new) && !is_stored_inside(slot));
        if has_changed || inner.is_some() {
            return Some(has_changed);
        }
    }
    None
}

pub fn stored_slot(instruction: Instruction) -> Option<usize> {
    match instruction {
        Instruction::Store(_, slot) | Instruction::Increment(slot, _) => Some(slot.into()),
        _ => None,
    }
}

/// Whether control can get from one instruction to the other without coming to `barrier`.
pub fn leads_to(flow: &Flow, from: u32, to: u32, barrier: Option<u32>) -> bool {
    let (mut is_seen, mut pending) = (vec![false; flow.normal.len()], vec![from]);
    while let Some(index) = pending.pop() {
        if index == to {
            return true;
        }
        if !std::mem::replace(&mut is_seen[index as usize], true) {
            pending.extend(flow.successors(index).filter(|&next| Some(next) != barrier));
        }
    }
    false
}
