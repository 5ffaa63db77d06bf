//! Who can reach an object, for explanations.
//!
//! A walk does not say which root led to an object. So threads are tried in groups, and a group that reaches the
//! object is halved, for as long as `pause` lasts.

use std::time::Instant;

use hangproof_trace::fact::{ObjectId, Reachers};
use rustc_hash::FxHashSet;

use super::Answerer;
use super::registry::tag_of;
use crate::jvm::{Edge, Link, Result, Tag, Visit};

impl Answerer<'_> {
    pub(super) fn reachers(&mut self, object: ObjectId) -> Result<Reachers> {
        let env = self.env;
        let (held, mirror) = (self.registry.mark(self.thread)?, self.registry.mark(&self.jdk.class)?);
        let mut all_threads = FxHashSet::from_iter([held]);
        let mut candidates = Vec::new();
        for thread in env.platform_threads()? {
            let tag = self.registry.mark(&thread)?;
            if all_threads.insert(tag) && self.own_name(&thread)?.is_none() {
                candidates.push((tag, env.thread_info(&thread)?.name));
            }
        }
        // As a global reference, even a class that no root leads to is found.
        let _classes = env.loaded_classes()?.into_iter().map(|class| env.global(&class)).collect::<Result<Vec<_>>>()?;
        let (target, deadline) = (tag_of(object), Instant::now() + self.pause_left());

        // Statics lead to every thread and threads to every class, so neither search crosses over.
        let through_statics = self.leads_to(target, deadline, |edge| match edge.link {
            Link::JniGlobal | Link::OtherRoot => edge.target_class == mirror,
            Link::Static | Link::FieldOrElement => !all_threads.contains(&edge.target),
            _ => false,
        })?;
        let mut threads = Vec::new();
        let mut groups = vec![&candidates[..]];
        while let Some(group) = groups.pop().filter(|group| !group.is_empty() && Instant::now() < deadline) {
            let tags: FxHashSet<_> = group.iter().map(|&(tag, _)| tag).collect();
            let is_reached = self.leads_to(target, deadline, |edge| match edge.link {
                Link::Thread => tags.contains(&edge.target),
                _ if edge.target_class == mirror || all_threads.contains(&edge.target) => false,
                Link::Frame { thread, .. } | Link::JniLocal { thread } => tags.contains(&thread),
                link => link == Link::FieldOrElement,
            })?;
            match group {
                _ if !is_reached => {}
                [(_, name)] => threads.push(name.clone()),
                _ => groups.extend([&group[group.len() / 2..], &group[..group.len() / 2]]),
            }
        }
        Ok(Reachers { through_statics, threads })
    }

    fn leads_to(&mut self, target: Tag, deadline: Instant, follows: impl Fn(&Edge) -> bool + Sync) -> Result<bool> {
        let mut is_found = false;
        self.walk_heap(deadline, |edge| {
            if !follows(edge) {
                return Visit::Skip;
            }
            is_found = edge.target == target;
            if is_found { Visit::Stop } else { Visit::Follow }
        })?;
        Ok(is_found)
    }
}
