//! What the machine asks of the models, which are built on top of it.

use std::rc::Rc;

use hangproof_trace::fact::{ClassId, MethodId, ObjectId};
use hangproof_world::{Class, Field, Method, Refusal};
use rustc_hash::FxHashMap;

use super::{Access, Input, Ref, Stop, Unfinished, Value};

pub trait Models {
    fn find(&self, method: &Method) -> Option<&'static Model>;

    /// The model for the methods of a collection that has a summary.
    fn of_summaries(&self) -> Option<&'static Model>;

    /// Whether anything may rest on how this JDK works inside: which of its arrays are constant, how it links handles,
    /// and what its own threads do.
    fn knows_internals(&self) -> bool;

    /// Set for a field of a boot class that the JVM's own threads change. Refuses if that cannot be told.
    fn field_input(&self, class: &Class, field: &Field) -> Result<Option<Input>, Refusal>;

    /// The result of the `invokedynamic` at this index of the pool, if it joins strings and its adapter cannot be run.
    fn concatenation(
        &self,
        machine: &mut Access,
        index: u16,
        descriptor: &str,
        arguments: &[Value],
    ) -> Result<Option<Value>, Stop>;

    /// The method that a resolved `MemberName` names.
    fn member_method(&self, machine: &mut Access, member: Ref) -> Result<Rc<Method>, Stop>;

    /// Whether the method is sure to end in an exception, once it is at this instruction.
    fn is_sure_to_throw(&self, machine: &mut Access, method: &Method, index: u32) -> bool;

    /// None if a thread that is suspended in this native cannot be followed.
    fn unfinished(&self, native: &Method) -> Option<Unfinished>;

    /// The newest frame is the native's caller.
    fn finish(&self, machine: &mut Access, native: Unfinished) -> Result<(), Stop>;
}

pub struct Model {
    pub family: Family,
    /// Classes of the boot loader, or else of a library.
    pub(crate) classes: &'static [&'static str],
    /// Each is the start of a name followed by its descriptor. `native ` in front leaves other methods alone.
    pub(crate) methods: &'static [&'static str],
    pub(crate) run: fn(&mut Access, &Call) -> Modelled,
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
    /// Works on a string or a builder that is known in part. Any other runs the real code.
    PartialText,
    /// Both of those, for a builder.
    Appending,
    /// Gives any number that a random generator could.
    Chance,
    /// Simplifies an object's bookkeeping, and mostly lets the real code run.
    Tidying,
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

/// What the models have found out so far in this check.
#[derive(Default)]
pub struct Learned {
    /// The methods that `MemberName` objects stand for.
    pub members: FxHashMap<ObjectId, Rc<Method>>,
    /// By a class and an index of its pool, the class of the lambda that is made there, if that is known.
    pub lambdas: FxHashMap<(ClassId, u16), Option<ClassId>>,
    /// Whether the class in which a library is entered is what its name says.
    pub libraries: FxHashMap<ClassId, bool>,
    /// See [`Models::is_sure_to_throw`].
    pub sure_throws: FxHashMap<(MethodId, u32), bool>,
    /// The boot classes that were not initialised when they were last looked for, and at which hold that was.
    pub(super) uninitialized: FxHashMap<&'static str, u32>,
}

impl Family {
    /// Whether the real code changes things one after another, so that an error may leave it half done.
    pub fn works_in_steps(self) -> bool {
        matches!(self, Family::Output | Family::Growth | Family::PartialText | Family::Appending)
    }

    /// Whether the path through the real code says nothing about the loop's period.
    pub fn hides_steps(self) -> bool {
        matches!(self, Family::Text | Family::Growth | Family::Appending | Family::Chance)
    }

    /// Whether it only spares running the method's own code.
    pub fn is_shortcut(self) -> bool {
        self.hides_steps() || matches!(self, Family::PartialText | Family::Tidying)
    }

    pub(super) fn knows_partial_text(self) -> bool {
        matches!(self, Family::PartialText | Family::Appending)
    }
}
