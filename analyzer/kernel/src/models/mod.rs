//! What the machine does in place of native methods and a few families of the JDK's own. Models are trusted, like
//! the instructions: each must cover all that the real method can do, or refuse.

mod arrays;
mod classes;
mod formats;
mod fuzzing;
mod growth;
mod handles;
mod inputs;
mod logging;
mod numbers;
mod objects;
mod output;
mod table;
mod text;
mod threads;
mod unfinished;
mod unsafe_access;
mod unseen;

pub use growth::{Condition, Container};
pub use handles::member_method;
use hangproof_bytecode::access;
use hangproof_trace::fact::Loader;
pub use inputs::{END_OF_INPUT, Input, field_input};
pub use text::{concatenation, is_immutable};
pub use unfinished::Unfinished;
pub use unseen::{lambda, variable_access};

use crate::machine::{Machine, Stop, Value};
use hangproof_world::Method;

pub struct Model {
    pub family: Family,
    /// Classes of the boot loader.
    classes: &'static [&'static str],
    /// Each is the start of a name followed by its descriptor. `native ` in front leaves other methods alone.
    methods: &'static [&'static str],
    pub run: fn(&mut Machine, &Call) -> Modelled,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    /// The result depends on the arguments alone.
    Pure,
    /// Boxes or prints a value that is not known. Known values run the real code.
    Text,
    Memory,
    Output,
    /// Appends to a collection whose contents are not tracked. Any other runs the real code.
    Growth,
    Input,
}

pub struct Call<'a> {
    pub method: &'a Method,
    /// One for each parameter, after the receiver.
    pub arguments: &'a [Value],
}

pub enum Outcome {
    /// The value is ignored if the method has no result.
    Returned(Value),
    /// The method's own code is to run.
    Declined,
}

pub type Modelled = Result<Outcome, Stop>;

const DONE: Modelled = Ok(Outcome::Returned(Value::Any));
const DECLINED: Modelled = Ok(Outcome::Declined);

fn returned(value: impl Into<Value>) -> Modelled {
    Ok(Outcome::Returned(value.into()))
}

fn nothing(_: &mut Machine, _: &Call) -> Modelled {
    DONE
}

impl Family {
    /// Whether the path through the real code says nothing about the loop's period.
    pub fn hides_steps(self) -> bool {
        matches!(self, Family::Text | Family::Growth)
    }
}

pub fn find(method: &Method) -> Option<&'static Model> {
    let class = &method.class;
    if class.loader != Loader::Boot {
        return None;
    }
    let matches = |pattern: &&str| {
        let (needs_native, start) = pattern.strip_prefix("native ").map_or((false, *pattern), |start| (true, start));
        let is_named = match start.strip_prefix(&*method.name) {
            Some(descriptor) if method.descriptor.starts_with(descriptor) => true,
            _ => method.name.starts_with(start),
        };
        is_named && (!needs_native || method.modifiers & access::NATIVE != 0)
    };
    table::MODELS.iter().find(|model| model.classes.contains(&&*class.name) && model.methods.iter().any(matches))
}
