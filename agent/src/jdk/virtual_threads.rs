//! The virtual threads that the JDK lists for its thread dumps, and what JVMTI does not say about them.

use crate::jvm::{Argument, Env, Field, Function, Global, Local, Object, Result};

/// A container with more than this is passed over.
const MOST_THREADS: i64 = 20_000;
const FIRST_JDK_WITH_LISTS: u32 = 21;
const CONTAINERS: &str = "jdk.internal.vm.ThreadContainers";
/// The flags that say that a thread is about to be scheduled. Only the first is in every release.
const PERMITS: [&str; 4] = ["parkPermit", "blockPermit", "onWaitingList", "notified"];

pub struct VirtualThreads {
    class: Global,
    containers: Global,
    /// Of the threads that are in no other container.
    loose: Option<Global>,
    size: Function,
    to_array: Function,
    referent: Field,
    carrier: Field,
    scheduler: Field,
    usual_scheduler: Global,
    permits: Vec<Field>,
    pub park_blocker: Field,
}

/// What `jcmd Thread.dump_to_file` knows of a thread's monitors, from JDK 25 on.
pub struct Monitors<'t> {
    pub awaited: Option<Local<'t>>,
    pub owned: Vec<Local<'t>>,
}

impl VirtualThreads {
    /// Whether a platform thread shows that the program has used virtual ones. Until then, `look_up` would load classes.
    pub fn are_served_by(env: Env, thread: &Object) -> bool {
        env.java_version() >= FIRST_JDK_WITH_LISTS
            && (env.class_name(&env.class_of(thread)).is_ok_and(|name| name == "jdk.internal.misc.CarrierThread")
                || env.thread_info(thread).is_ok_and(|info| info.name.starts_with("VirtualThread-un")))
    }

    pub fn look_up(env: Env) -> Result<VirtualThreads> {
        let constant = |class: &str, name| {
            let class = env.boot_class(class)?;
            env.global(&*env.read(&class, env.field(&class, name)?).object().ok_or("a list of threads is missing")?)
        };
        let (class, collection) = (env.boot_class("java.lang.VirtualThread")?, env.boot_class("java.util.Collection")?);
        Ok(VirtualThreads {
            containers: constant(CONTAINERS, "CONTAINER_REGISTRY")?,
            loose: constant(&format!("{CONTAINERS}$RootContainer$TrackingRootContainer"), "VTHREADS").ok(),
            size: env.function(&collection, c"size", c"()I")?,
            to_array: env.function(&collection, c"toArray", c"()[Ljava/lang/Object;")?,
            referent: env.field(&*env.boot_class("java.lang.ref.Reference")?, "referent")?,
            carrier: env.field(&class, "carrierThread")?,
            scheduler: env.field(&class, "scheduler")?,
            usual_scheduler: constant("java.lang.VirtualThread", "DEFAULT_SCHEDULER")?,
            permits: PERMITS.iter().filter_map(|name| env.field(&class, name).ok()).collect(),
            park_blocker: env.field(&*env.boot_class("java.lang.Thread")?, "parkBlocker")?,
            class: env.global(&class)?,
        })
    }

    /// Those of a `StructuredTaskScope` are not among them.
    pub fn list(&self, env: Env) -> Result<Vec<Global>> {
        let mut threads = self.loose.as_ref().map(|set| self.elements(env, set)).transpose()?.unwrap_or_default();
        for reference in self.elements(env, &self.containers)? {
            let Some(container) = env.read(&reference, self.referent).object() else { continue };
            let set = ["threads", "virtualThreads"].iter().find_map(|name| env.read_named(&container, name).ok());
            if let Some(set) = set.and_then(|set| set.object()) {
                threads.extend(self.elements(env, &set)?);
            }
        }
        threads.retain(|thread| env.is_instance(thread, &self.class));
        Ok(threads)
    }

    fn elements(&self, env: Env, set: &Object) -> Result<Vec<Global>> {
        if env.call(&self.size, &[Argument::Object(set)])?.bits() > MOST_THREADS {
            return Ok(Vec::new());
        }
        let array = env.call_for_object(&self.to_array, &[Argument::Object(set)])?;
        env.objects_in(&array)?.into_iter().flatten().map(|element| env.global(&element)).collect()
    }

    /// Whether it is unmounted and not about to be scheduled, which its state alone does not show. Only the carriers of
    /// the JDK's own scheduler are known.
    pub fn is_at_rest(&self, env: Env, thread: &Object) -> bool {
        env.read(thread, self.carrier).object().is_none()
            && self.permits.iter().all(|&permit| env.read(thread, permit).bits() == 0)
            && env.read(thread, self.scheduler).object().is_some_and(|it| env.is_same(&it, &self.usual_scheduler))
    }
}

pub fn monitors<'t>(env: Env<'t>, thread: &Object) -> Result<Monitors<'t>> {
    const LOCKED: i64 = 0;
    let class = env.boot_class("jdk.internal.vm.ThreadSnapshot")?;
    // The JVM makes instances of it without linking it, and JVMTI would then list no fields.
    env.boot_class("jdk.internal.vm.ThreadSnapshot$ThreadLock")?;
    let create = env.static_function(&class, c"create", c"(Ljava/lang/Thread;)Ljdk/internal/vm/ThreadSnapshot;")?;
    let snapshot = env.call_for_object(&create, &[Argument::Object(thread)])?;
    let locks = env.read_named(&snapshot, "locks")?.object().map(|locks| env.objects_in(&locks)).transpose()?;
    let mut owned = Vec::new();
    for lock in locks.into_iter().flatten().flatten() {
        if env.read_named(&lock, "typeOrdinal")?.bits() == LOCKED {
            owned.extend(env.read_named(&lock, "obj")?.object());
        }
    }
    let awaited = env.read_named(&snapshot, "blockerObject")?.object();
    // A thread in `Object.wait` has let go of the monitor that one of its frames took.
    owned.retain(|lock| awaited.as_ref().is_none_or(|awaited| !env.is_same(lock, awaited)));
    Ok(Monitors { awaited, owned })
}
