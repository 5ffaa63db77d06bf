//! What a loop's exits depend on, as far as its own method shows that.

use std::collections::BTreeSet;
use std::rc::Rc;

use hangproof_bytecode::class_file::Handler;
use hangproof_bytecode::flow::{Flow, Loop};
use hangproof_bytecode::pool::{MemberName, Pool};
use hangproof_bytecode::slots::effect;
use hangproof_bytecode::{Code, Instruction, Kind};
use hangproof_kernel::machine::{LoopInvocation, OUT_OF_MEMORY};
use hangproof_trace::event::Place;
use hangproof_world::{Body, Refusal, World};

use super::laps::{leads_to, stored_slot};

/// A handler for one of these is there for the unexpected. Any other around a loop may be how it is meant to end.
const MISHAPS: [&str; 6] = [
    "java/lang/Throwable",
    "java/lang/Exception",
    "java/lang/RuntimeException",
    "java/lang/InterruptedException",
    "java/io/IOException",
    "java/sql/SQLException",
];

/// The instructions that may have pushed the value in one slot of the operand stack.
type Producers = BTreeSet<u32>;

pub struct Exits {
    body: Rc<Body>,
    pub pool: Rc<Pool>,
    /// For each instruction, the slots that it takes.
    operands: Vec<Vec<Producers>>,
    pub members: Vec<u32>,
    /// The instructions after which the thread may leave.
    pub tests: Vec<u32>,
    /// Those, and all in the loop that they depend on.
    pub slice: BTreeSet<u32>,
    /// It leaves when its calls do not throw.
    pub is_retry: bool,
    /// It may be meant to leave when one of its calls throws.
    pub expects_exception: bool,
    /// It tries again when memory runs out, so its progress may stop short of the end.
    pub retries_shortage: bool,
}

impl Exits {
    pub fn of(
        world: &mut World,
        invocation: &LoopInvocation,
        shape: &Loop,
        caller: Option<Place>,
    ) -> Result<Exits, Refusal> {
        let (method, body) = (&invocation.method, invocation.body.clone());
        let (loops, pool) = (world.classes.loops(method)?, world.classes.pool(&method.class)?);
        let (flow, members) = (&loops.0, shape.members.clone());
        let leaves = |&index: &u32| flow.normal[index as usize].iter().any(|&next| !shape.contains(next));
        let tests: Vec<u32> = members.iter().copied().filter(leaves).collect();
        let is_retry = tests.iter().any(|&index| flow.normal[index as usize].len() == 1);
        let handlers = world.classes.handlers(method)?;
        let around = || handlers.iter().filter(|handler| members.iter().any(|&index| handler.covers(index)));
        // One with no exit test can only be meant to leave by an exception, which its caller may await.
        let expects_exception = around().any(|handler| is_expected(handler) && !shape.contains(handler.target))
            || tests.is_empty() && caller.is_some_and(|caller| awaits_exception(world, caller) == Ok(true));
        let retries_shortage =
            around().any(|it| it.class.as_deref() == Some(OUT_OF_MEMORY) && shape.contains(it.target));
        let operands = operands(&body.code, flow, &pool);
        let mut exits = Exits {
            body,
            pool,
            operands,
            members,
            tests,
            slice: BTreeSet::new(),
            is_retry,
            expects_exception,
            retries_shortage,
        };
        let is_retried = |index: u32| is_retry && flow.exceptional[index as usize].iter().any(|&it| shape.contains(it));
        let calls =
            exits.members.iter().filter(|&&it| exits.call(it).is_some() && (expects_exception || is_retried(it)));
        let mut pending: Vec<u32> = exits.tests.iter().chain(calls).copied().collect();
        while let Some(index) = pending.pop() {
            if shape.contains(index) && exits.slice.insert(index) {
                pending.extend(exits.operands[index as usize].iter().flatten());
                let matters = |&other: &u32| {
                    exits.writes(other, index) || exits.fills(other, index) || decides(flow, shape.head, other, index)
                };
                pending.extend(exits.members.iter().copied().filter(matters));
            }
        }
        Ok(exits)
    }

    pub fn instruction(&self, index: u32) -> Instruction {
        self.body.code.instructions[index as usize]
    }

    pub fn call(&self, index: u32) -> Option<MemberName<'_>> {
        if let Instruction::Invoke(_, member) = self.instruction(index) { self.pool.member(member).ok() } else { None }
    }

    pub fn calls_in_slice(&self) -> impl Iterator<Item = MemberName<'_>> {
        self.slice.iter().filter_map(|&index| self.call(index))
    }

    /// The one instruction that gives this slot of another's operands.
    pub fn producer(&self, index: u32, slot: usize) -> Option<u32> {
        let producers = self.operands[index as usize].get(slot)?;
        producers.first().copied().filter(|_| producers.len() == 1)
    }

    /// Each with the slot of the operands that it gives.
    pub fn producers(&self, index: u32) -> impl Iterator<Item = (usize, u32)> {
        let slots = self.operands[index as usize].iter().enumerate();
        slots.flat_map(|(slot, producers)| producers.iter().map(move |&producer| (slot, producer)))
    }

    /// Whether its exits test only variables that it never writes. No call can change those.
    pub fn tests_only_constants(&self) -> bool {
        self.slice.iter().all(|&index| match self.instruction(index) {
            Instruction::Load(_, slot) => !self.stores_to(slot.into()),
            Instruction::Null | Instruction::Number(..) | Instruction::Unary(_) | Instruction::Binary(..) => true,
            other => other.target().is_some(),
        })
    }

    /// Whether its exits ask only how full the JDK's collections are, which hides nothing from a glance.
    pub fn tests_only_collections(&self) -> bool {
        let is_size =
            |call: MemberName| call.class.starts_with("java/util/") && matches!(call.name, "isEmpty" | "size");
        let is_kept = |call| {
            self.producer(call, 0)
                .is_some_and(|it| matches!(self.instruction(it), Instruction::Load(..) | Instruction::GetField(_)))
        };
        self.tests
            .iter()
            .all(|&test| self.producer(test, 0).is_some_and(|it| self.call(it).is_some_and(is_size) && is_kept(it)))
    }

    /// Whether an exit depends on the instruction, or on an object that it is given.
    pub fn shares_a_variable(&self, index: u32) -> bool {
        let is_read_by_exit = |(_, producer): (usize, u32)| {
            use Instruction as I;
            let read = self.instruction(producer);
            matches!(read, I::Load(Kind::Reference, _) | I::GetField(_) | I::GetStatic(_))
                && self.slice.iter().any(|&other| self.instruction(other) == read)
        };
        self.slice.contains(&index) || self.producers(index).any(is_read_by_exit)
    }

    /// Whether it takes something out of a collection that an exit depends on.
    pub fn takes_items(&self) -> bool {
        let takes = |call: MemberName| ["poll", "pop", "remove", "take"].iter().any(|it| call.name.starts_with(it));
        self.members.iter().any(|&index| self.call(index).is_some_and(takes) && self.shares_a_variable(index))
    }

    pub fn stores_to(&self, slot: usize) -> bool {
        self.members.iter().any(|&index| stored_slot(self.instruction(index)) == Some(slot))
    }

    /// Whether one instruction gives its contents to the array or object that the other has made.
    fn fills(&self, filler: u32, maker: u32) -> bool {
        let is_filler = matches!(self.instruction(filler), Instruction::ArrayStore(_))
            || self.call(filler).is_some_and(|call| call.name == "<init>");
        is_filler && self.producer(filler, 0) == Some(maker)
    }

    pub fn writes(&self, writer: u32, reader: u32) -> bool {
        use Instruction as I;
        match (self.instruction(writer), self.instruction(reader)) {
            (written, I::Load(_, slot) | I::Increment(slot, _)) => stored_slot(written) == Some(slot.into()),
            (I::PutField(written), I::GetField(read)) | (I::PutStatic(written), I::GetStatic(read)) => written == read,
            (I::ArrayStore(written), I::ArrayLoad(read)) => written == read,
            _ => false,
        }
    }
}

fn is_expected(handler: &Handler) -> bool {
    handler.class.as_deref().is_some_and(|class| !MISHAPS.contains(&class))
}

fn awaits_exception(world: &mut World, call: Place) -> Result<bool, Refusal> {
    let (method, _, index) = world.classes.instruction_at(call)?;
    Ok(!method.class.is_jdk() && world.classes.handlers(&method)?.iter().any(|it| it.covers(index) && is_expected(it)))
}

/// Whether one side of the branch leads to the instruction within the lap, and another does not.
fn decides(flow: &Flow, head: u32, branch: u32, index: u32) -> bool {
    let sides = &flow.normal[branch as usize];
    let leading = || sides.iter().filter(|&&side| side != head && leads_to(flow, side, index, Some(head))).count();
    sides.len() > 1 && (1..sides.len()).contains(&leading())
}

fn operands(code: &Code, flow: &Flow, pool: &Pool) -> Vec<Vec<Producers>> {
    let mut stacks: Vec<Option<Vec<Producers>>> = vec![None; code.instructions.len()];
    let mut operands = vec![Vec::new(); code.instructions.len()];
    let mut pending = BTreeSet::from([0]);
    while let Some(index) = pending.pop_first() {
        let (instruction, mut stack) = (code.instructions[index], stacks[index].clone().unwrap_or_default());
        let (taken, pushed) = effect(instruction, pool).unwrap_or_default();
        let taken = stack.split_off(stack.len().saturating_sub(taken));
        match instruction {
            Instruction::Duplicate { under, .. } => {
                stack.extend(taken.iter().skip(under.into()).chain(&taken).cloned())
            }
            Instruction::Swap | Instruction::CheckCast(_) => stack.extend(taken.iter().rev().cloned()),
            _ => stack.extend(vec![Producers::from([index as u32]); pushed.map_or(0, |kind| kind.slots())]),
        }
        operands[index] = taken;
        let caught = vec![Producers::new()];
        let normal = flow.normal[index].iter().map(|&next| (next, &stack));
        for (next, incoming) in normal.chain(flow.exceptional[index].iter().map(|&next| (next, &caught))) {
            let mut merged = stacks[next as usize].clone().unwrap_or_else(|| incoming.clone());
            merged.iter_mut().zip(incoming).for_each(|(known, more)| known.extend(more));
            if stacks[next as usize].as_ref() != Some(&merged) {
                stacks[next as usize] = Some(merged);
                pending.insert(next as usize);
            }
        }
    }
    operands
}
