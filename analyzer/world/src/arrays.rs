//! Array classes. The way to a primitive's class leads through its wrapper, or through its array.

use std::rc::Rc;

use hangproof_bytecode::Type;
use hangproof_trace::fact::{ClassId, Datum};

use crate::class::Class;
use crate::classes::class_name;
use crate::link::wrong_answer;
use crate::snapshot::{Holder, Location};
use crate::{Refusal, World, refuse};

impl World {
    /// What a name in `from`'s constant pool stands for, if its loader has already been asked.
    pub fn resolve(&mut self, from: Option<&Class>, name: &str) -> Result<Rc<Class>, Refusal> {
        if let Some(component) = name.strip_prefix('[') {
            let component = match Type::of(component) {
                Some(Type::Reference) => self.resolve(from, class_name(component))?,
                Some(primitive) => self.primitive_class(primitive)?,
                None => refuse!("{name} is no class name"),
            };
            return self.classes.array_of(&component);
        }
        self.classes.named(from, name)
    }

    pub fn primitive_class(&mut self, primitive: Type) -> Result<Rc<Class>, Refusal> {
        self.wrapped_class(primitive).or_else(|_| {
            let array = self.classes.boot_class(&format!("[{}", primitive.names().0))?;
            self.classes.class(array.component.ok_or_else(wrong_answer)?)
        })
    }

    /// Saved traces know only this way.
    fn wrapped_class(&mut self, primitive: Type) -> Result<Rc<Class>, Refusal> {
        let wrapper = self.classes.boot_class(&format!("java/lang/{}", primitive.names().2))?;
        let location =
            wrapper.static_field("TYPE").map(|it| Location { holder: Holder::Statics(wrapper.id), slot: it.slot });
        let Some(Datum::Object(mirror)) = location.map(|it| self.snapshot.datum(it)).transpose()? else {
            refuse!("{} is not initialised", wrapper.java_name());
        };
        let mirrored = self.snapshot.object(mirror)?.mirrored.ok_or_else(wrong_answer)?;
        self.classes.class(mirrored)
    }

    pub fn primitive_array(&mut self, element: Type) -> Result<ClassId, Refusal> {
        if let Some(&array) = self.primitive_arrays.get(&element) {
            return Ok(array);
        }
        let component = self.primitive_class(element)?;
        let array = self.classes.array_of(&component)?.id;
        self.primitive_arrays.insert(element, array);
        Ok(array)
    }
}
