//! Which methods have a model, and which fields the JVM itself writes. The machine asks at every call and access.

use hangproof_trace::fact::Loader;
use hangproof_world::{FieldRef, Method, Refusal};

use super::Context;
use crate::models::{self, Input, Model};

/// By the ids of methods and classes, which are dense. An entry is `None` until it is first asked for.
#[derive(Default)]
pub(super) struct Lookup {
    models: Vec<Option<Option<&'static Model>>>,
    inputs: Vec<Option<Vec<(FieldRef, Input)>>>,
}

impl Context {
    #[inline]
    pub fn model(&mut self, method: &Method) -> Option<&'static Model> {
        *entry(&mut self.lookup.models, method.id.0).get_or_insert_with(|| models::find(method))
    }

    /// Set if the JVM itself changes the field.
    #[inline]
    pub(super) fn field_input(&mut self, field: FieldRef) -> Result<Option<Input>, Refusal> {
        match self.lookup.inputs.get(field.owner.0 as usize) {
            Some(Some(inputs)) => Ok(inputs.iter().find(|(it, _)| *it == field).map(|&(_, input)| input)),
            _ => self.field_input_anew(field),
        }
    }

    #[cold]
    fn field_input_anew(&mut self, field: FieldRef) -> Result<Option<Input>, Refusal> {
        let owner = self.world.class(field.owner)?;
        let fields = owner.declared_fields.iter().filter(|_| owner.loader == Loader::Boot);
        let inputs = fields.filter_map(|it| Some((it.reference, models::field_input(&owner.name, it)?)));
        *entry(&mut self.lookup.inputs, owner.id.0) = Some(inputs.collect());
        self.field_input(field)
    }
}

#[inline]
fn entry<T>(table: &mut Vec<Option<T>>, id: u32) -> &mut Option<T> {
    if table.len() <= id as usize {
        table.resize_with(id as usize + 1, || None);
    }
    &mut table[id as usize]
}
