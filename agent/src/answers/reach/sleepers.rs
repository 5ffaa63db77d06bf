//! The edges that a walk for waits leaves out.

use hangproof_trace::wait::WalkPlan;
use rustc_hash::FxHashSet;

use crate::answers::Answerer;
use crate::answers::registry::tag_of;
use crate::jvm::{Edge, Global, Link, Result, Tag};

/// What any thread can ask of another, apart from running its task.
const OPEN_FIELDS: [&str; 2] = ["contextClassLoader", "uncaughtExceptionHandler"];

#[derive(Default)]
pub(super) struct Cuts {
    pub sleepers: FxHashSet<Tag>,
    /// Each a source and a target.
    edges: FxHashSet<(Tag, Tag)>,
    /// The sleepers to which neither a root nor one of `lists` leads.
    unlisted: FxHashSet<Tag>,
    lists: FxHashSet<Tag>,
    /// The open fields of those, which the walk finds as global references.
    open: Vec<Global>,
}

impl Cuts {
    pub fn leave_out(&self, edge: &Edge) -> bool {
        match edge.link {
            Link::Frame { thread, .. } | Link::JniLocal { thread } => self.sleepers.contains(&thread),
            Link::Monitor => !self.sleepers.is_empty(),
            Link::Thread | Link::JniGlobal | Link::OtherRoot => self.unlisted.contains(&edge.target),
            Link::FieldOrElement if edge.source != 0 && edge.target != 0 => {
                self.edges.contains(&(edge.source, edge.target))
                    || (self.lists.contains(&edge.source) && self.unlisted.contains(&edge.target))
            }
            _ => false,
        }
    }
}

impl Answerer<'_> {
    pub(super) fn cuts(&mut self, plan: &WalkPlan) -> Result<Cuts> {
        let (env, mut cuts) = (self.env, Cuts::default());
        cuts.edges.extend(plan.sealed.iter().map(|&(source, target)| (tag_of(source), tag_of(target))));
        for &id in &plan.sleepers {
            let (tag, thread) = (tag_of(id), self.registry.live_object(id)?);
            cuts.sleepers.insert(tag);
            let class = self.registry.know_class(&env.class_of(&thread))?;
            let [own, inheritable] = self.jdk.thread_local_maps;
            for object in
                [self.jdk.park_blocker, own, inheritable].map(|it| env.read(&thread, it).object()).iter().flatten()
            {
                // A walk does not say which field an edge is, and a subclass may have the same object in one of its own.
                let is_it = |field: &&_| env.read(&thread, **field).object().is_some_and(|it| env.is_same(&it, object));
                if class.instance_fields(env)?.iter().filter(is_it).count() == 1 {
                    cuts.edges.insert((tag, self.registry.mark(object)?));
                }
            }
            if !plan.lists_lead_to_tasks && env.is_same(&class.mirror, &self.jdk.thread) {
                cuts.unlisted.insert(tag);
                for name in OPEN_FIELDS {
                    cuts.open.extend(self.follow(&thread, name)?.map(|it| env.global(&it)).transpose()?);
                }
                if let Some(group) = env.thread_info(&thread)?.group {
                    cuts.open.push(env.global(&group)?);
                    // Before JDK 19 a group has an array of its threads.
                    let class = env.boot_class("java.lang.ThreadGroup")?;
                    let list = env.field(&class, "threads").ok().and_then(|field| env.read(&group, field).object());
                    cuts.lists.extend(list.map(|list| self.registry.mark(&list)).transpose()?);
                }
            }
        }
        Ok(cuts)
    }
}
