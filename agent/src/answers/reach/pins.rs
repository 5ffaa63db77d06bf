//! Makes objects roots of the walk, since other threads may come by them in ways that it does not show.

use std::collections::BTreeSet;
use std::iter::successors;

use hangproof_trace::fact::ObjectId;
use rustc_hash::FxHashMap;

use super::stacks::Lent;
use crate::answers::Answerer;
use crate::jvm::{Global, Object, Result, Tag};

/// Objects that count as shared though no walk would show it, each with the reason. The walk finds them as global
/// references.
#[derive(Default)]
pub(super) struct Pins {
    references: Vec<Global>,
    pub reasons: FxHashMap<Tag, String>,
    /// The classes whose instances with an id are among them.
    classes: BTreeSet<String>,
}

impl Answerer<'_> {
    /// The JDK's native code does not pass on what it is given, so only objects that the proof knows can matter.
    pub(super) fn pin_lent(&mut self, pins: &mut Pins, lent: &[Lent]) -> Result<()> {
        let env = self.env;
        let is_new = |lent: &&Lent| !lent.is_array() && !pins.classes.contains(&lent.signature);
        let new: FxHashMap<_, _> = lent.iter().filter(is_new).map(|lent| (&lent.signature, &lent.reason)).collect();
        if new.is_empty() {
            return Ok(());
        }
        let reason_for = |object: &Object| {
            let mut classes = successors(Some(env.class_of(object)), |class| env.superclass(class));
            classes.find_map(|class| new.get(&env.signature(&class).ok()?).copied())
        };
        for (_, object) in self.known_objects(|object| Ok(reason_for(object).is_some()))? {
            self.count_as_shared(pins, &object, reason_for(&object).map_or("", String::as_str))?;
        }
        pins.classes.extend(new.into_keys().cloned());
        Ok(())
    }

    pub(super) fn count_as_shared(&mut self, pins: &mut Pins, object: &Object, reason: &str) -> Result<()> {
        pins.references.push(self.env.global(object)?);
        pins.reasons.insert(self.registry.mark(object)?, reason.to_owned());
        Ok(())
    }

    pub(super) fn known_objects(&self, is_wanted: impl Fn(&Object) -> Result<bool>) -> Result<Vec<(ObjectId, Global)>> {
        let mut wanted = Vec::new();
        for id in (0..self.registry.object_count()).map(ObjectId) {
            if let Some(object) = self.registry.object(id)?
                && is_wanted(&object)?
            {
                wanted.push((id, self.env.global(&object)?));
            }
        }
        Ok(wanted)
    }

    /// Whether it is a `Reference` that is yet to be put in a queue. One that is in its queue is reached through that.
    pub(super) fn has_queue(&self, object: &Object) -> Result<bool> {
        let env = self.env;
        if !env.is_instance(object, &self.jdk.reference) {
            return Ok(false);
        }
        let Some(queue) = env.read(object, self.jdk.reference_queue).object() else { return Ok(true) };
        Ok(env.signature(&env.class_of(&queue))? != "Ljava/lang/ref/ReferenceQueue$Null;")
    }
}
