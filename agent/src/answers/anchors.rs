//! Which objects the collector cannot free.

use std::time::Instant;

use hangproof_trace::fact::{ClassId, ObjectId};
use rustc_hash::FxHashSet;

use super::Answerer;
use super::registry::tag_of;
use crate::jvm::{Link, Local, Result, Visit};

impl Answerer<'_> {
    /// When in doubt an object is left out, so references from native code, the agent's among them, do not count.
    pub(super) fn anchored(
        &mut self,
        objects: &[ObjectId],
        cut_objects: &[ObjectId],
        cut_classes: &[ClassId],
    ) -> Result<Vec<ObjectId>> {
        let env = self.env;
        let held = self.registry.mark(self.thread)?;
        let is_reference = |class: &Local| env.is_subclass(class, &self.jdk.reference);
        let reference_classes =
            env.loaded_classes()?.into_iter().filter(is_reference).map(|class| self.registry.mark(&class));
        let reference_classes = reference_classes.collect::<Result<FxHashSet<_>>>()?;
        let cut_objects: FxHashSet<_> = cut_objects.iter().copied().map(tag_of).collect();
        let cut_classes = cut_classes.iter().map(|&id| self.registry.mark(&self.registry.class(id)?.mirror));
        let cut_classes = cut_classes.collect::<Result<FxHashSet<_>>>()?;

        let mut unfound: FxHashSet<_> = objects.iter().copied().map(tag_of).collect();
        self.walk_heap(Instant::now() + self.pause_left(), |edge| match edge.link {
            Link::Frame { thread, index: 0, .. } if thread == held => Visit::Skip,
            Link::JniLocal { .. } | Link::JniGlobal => Visit::Skip,
            Link::FieldOrElement if reference_classes.contains(&edge.source_class) => Visit::Skip,
            Link::FieldOrElement if cut_objects.contains(&edge.source) => Visit::Skip,
            Link::Static if cut_classes.contains(&edge.source) => Visit::Skip,
            _ => {
                unfound.remove(&edge.target);
                if unfound.is_empty() { Visit::Stop } else { Visit::Follow }
            }
        })?;
        Ok(objects.iter().copied().filter(|&id| !unfound.contains(&tag_of(id))).collect())
    }
}
