//! The heap walks on which proofs rest: what other threads can reach, and what the collector cannot free.

use std::time::{Duration, Instant};

use hangproof_trace::fact::{ClassId, ObjectId, Reach};
use rustc_hash::FxHashSet;

use super::Answerer;
use super::registry::{id_of, tag_of};
use crate::jvm::{Argument, Edge, Global, Kind, Link, Local, Result, Visit};

const PRIMITIVES: [&str; 9] = ["boolean", "byte", "char", "short", "int", "long", "float", "double", "void"];
/// The fields of a `Class` that can hold any object. Once set they stay set.
const OPEN_CLASS_FIELDS: [&str; 2] = ["classValueMap", "classData"];
const ATTEMPTS: usize = 3;
/// Before JDK 19 even an aborted walk ends with a pass over the whole heap, to clear its marks.
const FIRST_JDK_WITHOUT_CLEARING: u32 = 19;
const CLEARED_BYTES_PER_SECOND: f64 = 4e9;

/// What a heap walk would miss: a class that no root leads to, and the instance fields of every `Class`.
struct ClassRoots {
    /// The walk finds them as global references.
    _references: Vec<Global>,
    open_fields: usize,
}

impl<'t> Answerer<'t> {
    /// Follows every root but the held thread's stack, and every edge but those to its `ThreadLocal` maps.
    pub(super) fn reach(&mut self) -> Result<Reach> {
        if let Some(reason) = self.jdk.blind_spot {
            return Err(reason.into());
        }
        let held = self.registry.mark(self.thread)?;
        let maps =
            self.jdk.thread_local_maps.into_iter().filter_map(|field| self.env.read(self.thread, field).object());
        let maps = maps.map(|map| self.registry.mark(&map)).collect::<Result<Vec<_>>>()?;
        let covered = self.registry.object_count();
        let mut is_shared = vec![false; covered as usize];
        let (mut is_complete, mut paused) = (false, Duration::ZERO);

        let mut roots = self.class_roots()?;
        for _ in 0..ATTEMPTS {
            let start = Instant::now();
            let has_ended = self.walk_heap(start + self.pause.saturating_sub(paused), |edge| match edge.link {
                Link::Frame { thread, .. } | Link::JniLocal { thread } if thread == held => Visit::Skip,
                Link::FieldOrElement if edge.source == held && maps.contains(&edge.target) => Visit::Skip,
                _ => {
                    if let Some(flag) = id_of(edge.target).and_then(|id| is_shared.get_mut(id.0 as usize)) {
                        *flag = true;
                    }
                    Visit::Follow
                }
            })?;
            paused += start.elapsed();
            if !has_ended {
                break;
            }
            // Another thread may have given a class a root after they were gathered. The old ones keep the count
            // from falling meanwhile.
            let new_roots = self.class_roots()?;
            is_complete = new_roots.open_fields == roots.open_fields;
            if is_complete {
                break;
            }
            roots = new_roots;
        }
        let shared = (0..covered).map(ObjectId).filter(|id| is_shared[id.0 as usize]).collect();
        Ok(Reach { is_complete, covered, shared, pause_micros: paused.as_micros() as u64 })
    }

    /// Says whether the walk came to its end. One that could not be over by the deadline is not begun.
    pub(super) fn walk_heap(&self, deadline: Instant, visitor: impl FnMut(&Edge) -> Visit + Send) -> Result<bool> {
        let mut clearing = Duration::ZERO;
        if self.env.java_version() < FIRST_JDK_WITHOUT_CLEARING {
            clearing = Duration::from_secs_f64(self.jdk.memory.used(self.env)? / CLEARED_BYTES_PER_SECOND);
        }
        if Instant::now() + clearing >= deadline {
            return Ok(false);
        }
        self.inspector.walk_heap(deadline - clearing, visitor)
    }

    fn class_roots(&self) -> Result<ClassRoots> {
        let env = self.env;
        let mut fields = env.fields(&self.jdk.class)?;
        fields.retain(|(field, member)| {
            field.kind == Kind::Reference && !field.is_static && member.descriptor != "Ljava/lang/Class;"
        });
        let mut classes = env.loaded_classes()?;
        for name in PRIMITIVES {
            classes.push(env.call_for_object(&self.jdk.primitive_class, &[Argument::Object(&*env.new_string(name)?)])?);
        }
        // Local references make every JNI call slow under `-Xcheck:jni`, so be rid of them first.
        let classes = classes.into_iter().map(|class| env.global(&class)).collect::<Result<Vec<_>>>()?;
        let (mut references, mut open_fields) = (Vec::new(), 0);
        for class in &classes {
            for (field, member) in &fields {
                if let Some(object) = env.read(class, *field).object() {
                    references.push(env.global(&object)?);
                    open_fields += usize::from(OPEN_CLASS_FIELDS.contains(&&*member.name));
                }
            }
        }
        references.extend(classes);
        Ok(ClassRoots { _references: references, open_fields })
    }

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
        self.walk_heap(Instant::now() + self.pause, |edge| match edge.link {
            Link::Frame { thread, index: 0 } if thread == held => Visit::Skip,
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
