//! The loop invocation that a verdict is about.

use std::rc::Rc;

use hangproof_bytecode::Kind;
use hangproof_bytecode::arithmetic::wrap;
use hangproof_bytecode::flow::Loop;
use hangproof_bytecode::slots::{Slot, live_kinds};
use hangproof_trace::event::Place;
use hangproof_trace::fact::{Datum, FrameValues};

use super::{State, Value};
use crate::refusal::{Refusal, refuse};
use crate::world::{Body, Method, World};

pub struct Subject {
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

impl Subject {
    pub fn new(world: &mut World, method: Rc<Method>, depth: u32, shape: &Loop) -> Result<Subject, Refusal> {
        let (body, loops, pool) = (world.body(&method)?, world.loops(&method)?, world.pool(&method.class)?);
        let arguments: Vec<Kind> = method.argument_kinds().collect();
        let kinds = live_kinds(&body.code, &loops.0, &pool, &arguments, body.max_locals, shape.head)?;
        let is_member = (0..body.code.instructions.len() as u32).map(|index| shape.contains(index)).collect();
        Ok(Subject { method, body, depth, head: shape.head, is_member, kinds })
    }

    pub fn place(&self) -> Place {
        self.method.place(&self.body, self.head)
    }

    /// The state of a thread that is held at the head, with this as its newest frame.
    pub fn state(&self, frame: &FrameValues) -> Result<State, Refusal> {
        let raw = [&frame.locals[..], &frame.operands[..]].concat();
        let fits = frame.locals.len() == self.body.max_locals && raw.len() == self.kinds.len();
        if frame.place != self.place() || frame.is_compiled || !fits {
            refuse!("the values in the loop's frame could not be read");
        }
        let value = |(slot, kind): (usize, &Slot)| match kind
            .and_then(|kind| Some((kind, *raw.get(slot + kind.slots() - 1)?)))
        {
            Some((Kind::Reference, datum @ (Datum::Null | Datum::Object(_)))) => datum.into(),
            Some((Kind::Int | Kind::Float, Datum::Bits(bits))) => Value::Bits(wrap(Kind::Int, bits)),
            Some((Kind::Long | Kind::Double, Datum::Bits(bits))) => Value::Bits(bits),
            _ => Value::Any,
        };
        Ok(State { slots: self.kinds.iter().enumerate().map(value).collect(), heap: Default::default() })
    }
}
