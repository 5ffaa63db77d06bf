//! The values that one variable or instruction took, over several laps.

use hangproof_bytecode::Type;
use hangproof_kernel::machine::{Ref, Value};

use super::describe::Viewer;

pub const SHOWN_VALUES: usize = 6;

#[derive(Default)]
pub struct Series {
    /// The first few that differ. An object has its description.
    pub distinct: Vec<(Value, String)>,
    pub has_more: bool,
    pub has_null: bool,
    pub count: u64,
    /// How many values it took to come back to the first.
    pub returns_after: Option<u64>,
    pub last: Option<Value>,
}

impl Series {
    pub fn add(&mut self, viewer: &mut Viewer, value: Value) {
        // A fresh object has no lasting name, so it goes by its description.
        let is_fresh = matches!(value, Value::Object(Ref::Fresh(_)));
        let description = (is_fresh && !self.has_more).then(|| viewer.value(Type::Reference, value));
        let is_same = |(known, text): &(Value, String)| {
            if is_fresh { description.as_ref() == Some(text) } else { *known == value }
        };
        match self.distinct.iter().position(is_same) {
            Some(0) if self.returns_after.is_none() => self.returns_after = Some(self.count),
            Some(_) => {}
            None if self.distinct.len() == SHOWN_VALUES => self.has_more = true,
            None => self.distinct.push((value, description.unwrap_or_else(|| viewer.value(Type::Reference, value)))),
        }
        self.has_null |= value == Value::Null;
        (self.count, self.last) = (self.count + 1, Some(value));
    }
}
