//! What a `PriorityQueue` and a `LinkedBlockingQueue` do beyond any other sequence.
//!
//! The locks of a blocking queue are left alone. Each call releases those that it takes, and a thread that waits for
//! one for ever does not leave its loop either.

use hangproof_bytecode::arithmetic::Comparison;
use hangproof_world::refuse;

use super::Summarised;
use crate::machine::{Ref, Shape, Stop, Value};
use crate::models::{keys, threads};

impl Summarised<'_, '_, '_> {
    /// None for a method that has no model, or that is about to throw.
    pub(super) fn as_queue(&mut self, name: &str, parameters: &str, given: &[Value]) -> Result<Option<Value>, Stop> {
        match (name, parameters, self.collection.shape) {
            // These go through the methods for one element.
            ("addAll", ..) | ("add", "O", Shape::Guarded) => Ok(None),
            ("offer" | "put", "O", Shape::Guarded) => {
                self.machine.require_object(given[0])?;
                if name == "put" {
                    threads::throw_if_interrupted(self.machine)?;
                }
                match self.has_room()? {
                    true => self.add(given[0]).map(Some),
                    false if name == "offer" => Ok(Some(false.into())),
                    false => refuse!("it may wait for room in a queue"),
                }
            }
            ("take", "", Shape::Guarded) => {
                threads::throw_if_interrupted(self.machine)?;
                let Some(element) = self.end(true)? else { refuse!("it may wait for a queue that it has emptied") };
                Ok(Some(element))
            }
            _ => self.as_sequence(name, parameters, given),
        }
    }

    /// Only a queue that was given a capacity can be full before memory is.
    fn has_room(&mut self) -> Result<bool, Stop> {
        let capacity = self.machine.read_named(Ref::Real(self.collection.id), "capacity")?;
        if capacity == Value::Bits(i32::MAX.into()) {
            return Ok(true);
        }
        let size = self.exact_size()?;
        self.test(Comparison::NotEqual, size, capacity)
    }

    /// A heap compares a new element with some that it holds, and when one is taken, some of those with each other.
    pub(super) fn sift(&mut self, new: Option<Value>) -> Result<(), Stop> {
        if self.collection.shape != Shape::Heap {
            return Ok(());
        }
        let (moved, others) = (new.map_or_else(|| self.representatives(), |it| Ok(vec![it]))?, self.representatives()?);
        for element in moved {
            keys::compare_with(self.machine, Ref::Real(self.collection.id), element, &others)?;
        }
        Ok(())
    }
}
