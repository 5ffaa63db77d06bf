//! The loop invocation that a verdict is about.

use std::collections::BTreeSet;
use std::rc::Rc;

use hangproof_bytecode::flow::{Flow, Loop};
use hangproof_bytecode::slots::Slot;
use hangproof_bytecode::{Instruction, Kind};
use hangproof_trace::event::Place;

use hangproof_world::Refusal;
use hangproof_world::{Body, Method, World, refuse};

#[non_exhaustive]
pub struct LoopInvocation {
    pub method: Rc<Method>,
    pub body: Rc<Body>,
    /// The depth of its frame in the thread's stack.
    pub depth: u32,
    pub head: u32,
    /// For each instruction, whether it is in the loop.
    pub is_member: Vec<bool>,
    /// What each slot holds at the head.
    pub kinds: Vec<Slot>,
    /// A lap is from one call of the method to the next one inside it.
    pub is_recursion: bool,
    /// The instructions that read a field of the link that a walk along a chain has come to. No compiler can know
    /// that object before its lap, so none can keep such a field from an earlier time.
    pub(super) link_reads: Vec<u32>,
}

impl LoopInvocation {
    /// Of the loop whose head is the instruction with this index.
    pub fn new(world: &mut World, method: Rc<Method>, depth: u32, head: u32) -> Result<LoopInvocation, Refusal> {
        let classes = &mut world.classes;
        let (body, loops) = (classes.body(&method)?, classes.loops(&method)?);
        let Some(shape) = loops.1.iter().find(|shape| shape.head == head) else {
            refuse!("the thread was not held at a loop");
        };
        let kinds = classes.live_kinds(&method, shape.head)?;
        let is_member = (0..body.code.instructions.len() as u32).map(|index| shape.contains(index)).collect();
        let link_reads = link_reads(&body.code.instructions, &loops.0, shape);
        Ok(LoopInvocation { method, body, depth, head: shape.head, is_member, kinds, is_recursion: false, link_reads })
    }

    /// A whole call, as if it were a loop that only a return or an exception leaves.
    pub fn of_call(world: &mut World, method: Rc<Method>, depth: u32) -> Result<LoopInvocation, Refusal> {
        let classes = &mut world.classes;
        let (body, kinds) = (classes.body(&method)?, classes.live_kinds(&method, 0)?);
        let is_member = vec![true; body.code.instructions.len()];
        Ok(LoopInvocation {
            method,
            body,
            depth,
            head: 0,
            is_member,
            kinds,
            is_recursion: false,
            link_reads: Vec::new(),
        })
    }

    /// A call that may never return, because it always makes another.
    pub fn of_recursion(world: &mut World, method: Rc<Method>, depth: u32) -> Result<LoopInvocation, Refusal> {
        Ok(LoopInvocation { is_recursion: true, ..LoopInvocation::of_call(world, method, depth)? })
    }

    pub fn place(&self) -> Place {
        self.method.place(&self.body, self.head)
    }
}

fn link_reads(code: &[Instruction], flow: &Flow, shape: &Loop) -> Vec<u32> {
    let jump_targets: BTreeSet<u32> =
        (0..code.len() as u32).flat_map(|from| flow.successors(from).filter(move |&to| to != from + 1)).collect();
    // The local whose field this instruction reads.
    let holder = |index: u32| match code[..=index as usize] {
        [.., Instruction::Load(Kind::Reference, local), Instruction::GetField(_)] => {
            Some(local).filter(|_| !jump_targets.contains(&index))
        }
        _ => None,
    };
    let moves_on_in_each_lap = |local: u16| {
        let is_store = |index: u32| matches!(code[index as usize], Instruction::Store(_, it) if it == local);
        let is_advance = |store: u32| {
            // The new link may be tested as well, as in `while ((node = node.next) != null)`.
            let is_tested = matches!(code[..store as usize], [.., Instruction::Duplicate { count: 1, under: 0 }]);
            let read = store.checked_sub(1 + u32::from(is_tested));
            read.is_some_and(|read| holder(read) == Some(local) && jump_targets.range(read..=store).next().is_none())
        };
        shape.members.iter().all(|&index| !is_store(index) || is_advance(index))
            && flow.each_lap_passes(shape, is_store)
    };
    shape.members.iter().copied().filter(|&index| holder(index).is_some_and(moves_on_in_each_lap)).collect()
}
