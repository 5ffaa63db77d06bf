//! Answers about objects and arrays.

use hangproof_trace::fact::{self, Body, Datum, Fact, ObjectId, PAGE};

use super::Answerer;
use super::registry::KnownClass;
use crate::jvm::{Kind, Local, Object, Result};

/// Bounds the memory that one answer takes inside the JVM.
const CHAIN_LIMIT: u32 = 1 << 21;

impl<'t> Answerer<'t> {
    pub(super) fn objects(&mut self, ids: &[ObjectId]) -> Result<Vec<Fact>> {
        let mut facts = Vec::with_capacity(ids.len());
        for &id in ids {
            if let Some(object) = self.registry.object(id)? {
                let class = self.registry.know_class(&self.env.class_of(&object))?;
                facts.push(self.read_object(id, &object, &class, None)?.0);
            }
        }
        Ok(facts)
    }

    pub(super) fn chain(&mut self, start: ObjectId, slot: u32, count: u32) -> Result<Vec<Fact>> {
        let env = self.env;
        let (mut id, mut object) = (start, self.registry.live_object(start)?);
        let class = self.registry.know_class(&env.class_of(&object))?;
        if class.instance_fields(env)?.get(slot as usize).is_none_or(|field| field.kind != Kind::Reference) {
            return Err("that slot does not hold a reference".into());
        }
        let first_new_id = self.registry.object_count();
        // By id, from the first new one. A chain that runs into itself ends there.
        let mut is_given = Vec::new();
        let mut facts = Vec::new();
        while facts.len() < count.min(CHAIN_LIMIT) as usize {
            let (fact, next) = self.read_object(id, &object, &class, Some(slot as usize))?;
            facts.push(fact);
            let Some((next_id, next)) = next else { break };
            let Some(index) = next_id.0.checked_sub(first_new_id).map(|index| index as usize) else { break };
            is_given.resize(is_given.len().max(index + 1), false);
            if std::mem::replace(&mut is_given[index], true) || !env.is_same(&env.class_of(&next), &class.mirror) {
                break;
            }
            (id, object) = (next_id, next);
        }
        Ok(facts)
    }

    pub(super) fn page(&mut self, id: ObjectId, page: u32) -> Result<Vec<Datum>> {
        let array = self.registry.live_object(id)?;
        let signature = self.env.signature(&self.env.class_of(&array))?;
        self.read_page(&array, Kind::of(signature.strip_prefix('[').ok_or("the object is not an array")?), page)
    }

    /// Also gives the object that was found in `link_slot`.
    fn read_object(
        &mut self,
        id: ObjectId,
        object: &Object,
        class: &KnownClass,
        link_slot: Option<usize>,
    ) -> Result<(Fact, Option<(ObjectId, Local<'t>)>)> {
        let is_mirror = class.signature == "Ljava/lang/Class;";
        let mirrored = if is_mirror { Some(self.registry.know_class(object)?.id) } else { None };
        let mut linked = None;
        let body = if let Some(kind) = class.element_kind() {
            Body::Array { length: self.env.array_length(object), first_page: self.read_page(object, kind, 0)? }
        } else {
            let fields = class.instance_fields(self.env)?;
            let mut data = Vec::with_capacity(fields.len());
            for (slot, &field) in fields.iter().enumerate() {
                let value = self.env.read(object, field);
                let datum = self.registry.datum(&value)?;
                if let Datum::Object(target) = datum
                    && link_slot == Some(slot)
                {
                    linked = value.object().map(|object| (target, object));
                }
                data.push(datum);
            }
            Body::Fields(data)
        };
        Ok((Fact::Object(fact::Object { id, class: class.id, mirrored, body }), linked))
    }

    fn read_page(&mut self, array: &Object, kind: Kind, page: u32) -> Result<Vec<Datum>> {
        let start = page.saturating_mul(PAGE);
        let elements = self.env.elements(array, kind, start..start.saturating_add(PAGE))?;
        elements.iter().map(|value| self.registry.datum(value)).collect()
    }
}
