//! The loop invocation that a verdict is about.

use std::rc::Rc;

use hangproof_bytecode::Kind;
use hangproof_bytecode::slots::{Slot, live_kinds};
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
}

impl LoopInvocation {
    /// Of the loop whose head is the instruction with this index.
    pub fn new(world: &mut World, method: Rc<Method>, depth: u32, head: u32) -> Result<LoopInvocation, Refusal> {
        let classes = &mut world.classes;
        let (body, loops, pool) = (classes.body(&method)?, classes.loops(&method)?, classes.pool(&method.class)?);
        let Some(shape) = loops.1.iter().find(|shape| shape.head == head) else {
            refuse!("the thread was not held at a loop");
        };
        let arguments: Vec<Kind> = method.argument_kinds().collect();
        let kinds = live_kinds(&body.code, &loops.0, &pool, &arguments, body.max_locals, shape.head)?;
        let is_member = (0..body.code.instructions.len() as u32).map(|index| shape.contains(index)).collect();
        Ok(LoopInvocation { method, body, depth, head: shape.head, is_member, kinds })
    }

    pub fn place(&self) -> Place {
        self.method.place(&self.body, self.head)
    }
}
