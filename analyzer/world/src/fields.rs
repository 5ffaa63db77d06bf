//! Reading the real heap by the names of its fields.

use std::rc::Rc;

use hangproof_trace::fact::{Datum, ObjectId};

use crate::{Class, Location, Refusal, World, refusal};

impl World {
    pub fn class_of(&mut self, object: ObjectId) -> Result<Rc<Class>, Refusal> {
        let class = self.snapshot.object(object)?.class;
        self.classes.class(class)
    }

    /// See [`Class::slot`].
    pub fn field(&mut self, object: ObjectId, name: &str) -> Result<Datum, Refusal> {
        let class = self.class_of(object)?;
        let field = class.slot(name).ok_or_else(|| refusal!("this JDK's {} has no field {name}", class.java_name()))?;
        self.snapshot.datum(Location::of(object, field.slot))
    }

    pub fn follow(&mut self, object: ObjectId, name: &str) -> Result<Option<ObjectId>, Refusal> {
        Ok(if let Datum::Object(target) = self.field(object, name)? { Some(target) } else { None })
    }
}
