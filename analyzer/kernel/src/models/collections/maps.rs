//! The methods of a map that has a summary. Any key may be in it or not, and may have any of the listed values.

use hangproof_world::refuse;

use super::Summarised;
use crate::machine::{Element, Hint, Ref, Shape, Stop, Value};
use crate::models::keys;

const FUNCTION: &str = "(Ljava/lang/Object;)Ljava/lang/Object;";
const BI_FUNCTION: &str = "(Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;";

impl Summarised<'_, '_, '_> {
    /// None for a method that has no model. A function that it is given must have no effects.
    pub(super) fn as_map(&mut self, name: &str, parameters: &str, given: &[Value]) -> Result<Option<Value>, Stop> {
        let result = match (name, parameters, given) {
            ("containsKey", "O", _) => Value::Any,
            ("get", "O", _) => self.value_or(Value::Null)?,
            ("getOrDefault", "OO", &[_, absent]) => self.value_or(absent)?,
            ("put" | "putIfAbsent", "OO", &[key, value]) => {
                self.put(key, value)?;
                self.value_or(Value::Null)?
            }
            // To take from a tree, its colours would have to be right.
            ("remove", "O", _) if self.collection.shape == Shape::Table => {
                self.machine.require_writable(Some(Ref::Real(self.collection.id)))?;
                (self.size, self.lasting) = (Value::Any, Value::Bits(0));
                self.value_or(Value::Null)?
            }
            ("merge", "OOLjava/util/function/BiFunction;", &[key, value, function]) => {
                let (value, function) = (self.machine.require_object(value)?, self.machine.require_object(function)?);
                let old = self.value_or(Value::Null)?;
                let new = match self.machine.object(old)? {
                    Some(_) => self.machine.call_pure_with(function, "apply", BI_FUNCTION, &[old, value.into()])?,
                    None => value.into(),
                };
                self.put_computed(key, new)?
            }
            ("computeIfAbsent", "OLjava/util/function/Function;", &[key, function]) => {
                let (function, old) = (self.machine.require_object(function)?, self.value_or(Value::Null)?);
                match self.machine.object(old)? {
                    Some(_) => old,
                    None => {
                        let new = self.machine.call_pure_with(function, "apply", FUNCTION, &[key])?;
                        self.put_computed(key, new)?
                    }
                }
            }
            _ => return Ok(None),
        };
        // In an order of access, even a look changes the map. It stays well-formed, and holds the same.
        let known = self.representatives()?;
        match self.collection.shape {
            Shape::Tree => keys::compare(self.machine, Ref::Real(self.collection.id), given[0], &known)?,
            _ => keys::hash(self.machine, given[0], &known)?,
        }
        Ok(Some(result))
    }

    /// What some key has, or else `absent`.
    fn value_or(&mut self, absent: Value) -> Result<Value, Stop> {
        self.machine.hint(Hint::GetsValue(self.collection.id));
        if self.summary.values == [Element::Anything] {
            return Ok(Value::Any);
        }
        let choice = self.machine.choose(self.summary.values.len() + 1)?;
        self.summary.values.get(choice).map_or(Ok(absent), |&value| self.machine.representative(value))
    }

    fn put(&mut self, key: Value, value: Value) -> Result<(), Stop> {
        if self.admit(key)? < self.summary.lasting {
            self.lasting = Value::Bits(1);
        }
        self.size = Value::Any;
        self.machine.publish_in(&self.collection, value)?;
        if self.summary.values.contains(&Element::Anything) {
            return Ok(());
        }
        let kind = self.kinds_of(value)?.pop().unwrap_or(Element::Anything);
        if !self.summary.values.contains(&kind) {
            self.machine.hint(Hint::AddsValue(self.collection.id, kind));
            refuse!("it puts ever new kinds of values in a map");
        }
        Ok(())
    }

    /// A function that gives null would have the key left out, or removed.
    fn put_computed(&mut self, key: Value, value: Value) -> Result<Value, Stop> {
        let plain = self.machine.require_object(value)?;
        self.put(key, plain.into()).and(Ok(value))
    }
}
