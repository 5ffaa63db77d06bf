//! How classes, frames, variables and numbers are written.

use std::fmt;
use std::rc::Rc;

use hangproof_bytecode::access;
use hangproof_bytecode::class_file::Variable;
use hangproof_kernel::machine::LoopInvocation;
use hangproof_trace::event::Place;
pub use hangproof_words::{count, duration, listed, simple_name};

use hangproof_world::{Class, Method, World};

/// Prints as in a stack trace, so that IDEs link it.
pub struct Frame {
    pub method: Rc<Method>,
    line: Option<u32>,
}

impl Frame {
    pub fn at(world: &mut World, place: Place) -> Option<Frame> {
        let method = world.classes.method(place.method).ok()?;
        let line = world.classes.body(&method).ok().and_then(|body| body.line(place.pc));
        Some(Frame { method, line })
    }
}

impl fmt::Display for Frame {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.method.class.source_file, self.line) {
            _ if self.method.has(access::NATIVE) => write!(formatter, "{}(Native Method)", self.method),
            (Some(file), Some(line)) => write!(formatter, "{}({file}:{line})", self.method),
            (Some(file), None) => write!(formatter, "{}({file})", self.method),
            (None, _) => write!(formatter, "{}(Unknown Source)", self.method),
        }
    }
}

pub fn simple(class: &Class) -> String {
    simple_name(&class.name)
}

/// As in " at line 12", or nothing for code without line numbers.
pub fn at_line(invocation: &LoopInvocation, index: u32) -> String {
    let line = invocation.body.line(invocation.body.code.offsets[index as usize]);
    line.map_or_else(String::new, |line| format!(" at line {line}"))
}

/// Whether [`Locals::name`] has made this name up.
pub fn is_nameless(name: &str) -> bool {
    name.strip_prefix("local").is_some_and(|slot| slot.parse::<u32>().is_ok())
}

/// The locals of one method.
pub struct Locals {
    variables: Vec<Variable>,
    has_receiver: bool,
}

impl Locals {
    pub fn of(world: &mut World, method: &Method) -> Locals {
        let file = (!method.class.is_hidden()).then(|| world.classes.class_file(&method.class).ok()).flatten();
        let variables = file.and_then(|file| Some(file.code(&method.name, &method.descriptor)?.variables()));
        Locals { variables: variables.unwrap_or_default(), has_receiver: !method.has(access::STATIC) }
    }

    pub fn variable(&self, slot: usize, pc: u16) -> Option<&Variable> {
        self.variables.iter().find(|it| usize::from(it.slot) == slot && it.offsets.contains(&pc.into()))
    }

    pub fn name(&self, slot: usize, pc: u16) -> String {
        match self.variable(slot, pc) {
            Some(variable) => variable.name.clone(),
            None if slot == 0 && self.has_receiver => "this".to_owned(),
            None => format!("local{slot}"),
        }
    }
}
