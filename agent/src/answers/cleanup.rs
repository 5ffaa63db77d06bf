//! Application code that the JVM's own threads may come to run: finalizers, cleaning actions, shutdown hooks and
//! signal handlers.
//!
//! The JDK's lists are read without their locks, which the held thread may own. A list that changes under the reader,
//! is too long, or has a shape that is not known here, counts as holding such code.

use std::iter::successors;

use super::Answerer;
use crate::jvm::{Local, Object, Result, Value};

const LIST_LIMIT: usize = 50_000;
const FINALIZABLE_LIMIT: usize = 256;

/// The classes whose `finalize` only gives back a resource of the system's. Subclasses are not meant.
const CLOSING_FINALIZERS: [&str; 11] = [
    "java.io.FileInputStream",
    "java.io.FileOutputStream",
    "java.net.SocksSocketImpl",
    "java.util.Timer$1",
    "java.util.jar.JarFile",
    "java.util.zip.Deflater",
    "java.util.zip.Inflater",
    "java.util.zip.ZipFile",
    "java.util.zip.ZipFile$ZipFileInflaterInputStream",
    "java.util.zip.ZipFile$ZipFileInputStream",
    "sun.net.www.protocol.jar.URLJarFile",
];

/// How the names start of the JDK's cleaning actions that do no more than that.
const CLOSING_ACTIONS: [&str; 13] = [
    "com.sun.crypto.provider.",
    "java.io.FileCleanable",
    "java.lang.invoke.MethodHandleNatives$CallSiteContext",
    "java.net.SocketCleanable",
    "java.nio.DirectByteBuffer$Deallocator",
    "java.util.Timer$ThreadReaper",
    "java.util.zip.",
    "jdk.internal.perf.Perf$",
    "jdk.internal.ref.CleanerImpl$CleanerCleanable",
    "sun.misc.Perf$",
    "sun.nio.ch.",
    "sun.nio.fs.NativeBuffer$Deallocator",
    "jdk.internal.foreign.abi.NativeEntryPoint$",
];

impl<'t> Answerer<'t> {
    /// The objects whose finalizers are still to run and may reach application code, and whether one is queued or left out.
    pub(super) fn finalizable_objects(&mut self) -> Result<(Vec<Local<'t>>, bool)> {
        let env = self.env;
        let mut objects = Vec::new();
        let Some(class) = self.initialized_boot_class("Ljava/lang/ref/Finalizer;")? else {
            return Ok((objects, false));
        };
        let (referent, queue_link) =
            (env.field(&self.jdk.reference, "referent")?, env.field(&self.jdk.reference, "next")?);
        let next = env.field(&class, "next")?;
        let mut is_queued = false;
        let mut cursor = env.read(&class, env.field(&class, "unfinalized")?).object();
        // A node that has been taken out points to itself, and so runs into the limit.
        for _ in 0..LIST_LIMIT {
            let Some(finalizer) = cursor else { return Ok((objects, is_queued)) };
            if let Some(object) = env.read(&finalizer, referent).object()
                && !self.jdk_class_name(&object)?.is_some_and(|name| CLOSING_FINALIZERS.contains(&&*name))
            {
                if objects.len() == FINALIZABLE_LIMIT {
                    break;
                }
                is_queued |= env.read(&finalizer, queue_link).object().is_some();
                objects.push(object);
            }
            cursor = env.read(&finalizer, next).object();
        }
        Ok((objects, true))
    }

    /// Whether the Reference Handler or the common cleaner has been given an action that may reach application code.
    pub(super) fn has_application_cleaner(&mut self) -> bool {
        self.scan_direct_cleaners().unwrap_or(true) || self.scan_common_cleaner().unwrap_or(true)
    }

    /// The JDK's own hooks, such as that of its logging, are subclasses of `Thread`.
    pub(super) fn has_shutdown_hook(&mut self) -> Result<bool> {
        let env = self.env;
        let Some(class) = self.initialized_boot_class("Ljava/lang/ApplicationShutdownHooks;")? else {
            return Ok(false);
        };
        // Once they have been started, they are threads like any other.
        let Some(hooks) = env.read(&class, env.field(&class, "hooks")?).object() else { return Ok(false) };
        for hook in env.objects_in(&*self.follow(&hooks, "table")?.ok_or("no table")?)?.iter().flatten() {
            if self.jdk_class_name(hook)?.is_none_or(|name| name == "java.lang.Thread") {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The JDK's own handler ends the JVM.
    pub(super) fn has_signal_handler(&mut self) -> Result<bool> {
        let env = self.env;
        let signature = if env.is_java_8() { "Lsun/misc/Signal;" } else { "Ljdk/internal/misc/Signal;" };
        let Some(class) = self.initialized_boot_class(signature)? else { return Ok(false) };
        let handlers = env.read(&class, env.field(&class, "handlers")?).object().ok_or("no handlers")?;
        for first in env.objects_in(&*self.follow(&handlers, "table")?.ok_or("no table")?)? {
            for entry in successors(first, |entry| self.follow(entry, "next").ok()?).take(LIST_LIMIT) {
                let handler = self.follow(&entry, "value")?.ok_or("an entry is being made")?;
                if !self.jdk_class_name(&handler)?.is_some_and(|name| name.starts_with("java.lang.Terminator$")) {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    fn scan_direct_cleaners(&mut self) -> Result<bool> {
        let env = self.env;
        let signature = if env.is_java_8() { "Lsun/misc/Cleaner;" } else { "Ljdk/internal/ref/Cleaner;" };
        let Some(class) = self.initialized_boot_class(signature)? else { return Ok(false) };
        let (next, thunk) = (env.field(&class, "next")?, env.field(&class, "thunk")?);
        let mut cursor = env.read(&class, env.field(&class, "first")?).object();
        for _ in 0..LIST_LIMIT {
            let Some(cleaner) = cursor else { return Ok(false) };
            if env.read(&cleaner, thunk).object().map_or(Ok(false), |action| self.may_run_application(&action))? {
                break;
            }
            cursor = env.read(&cleaner, next).object();
        }
        Ok(true)
    }

    fn scan_common_cleaner(&mut self) -> Result<bool> {
        let env = self.env;
        let Some(factory) = self.initialized_boot_class("Ljdk/internal/ref/CleanerFactory;")? else { return Ok(false) };
        let cleaner = env.read(&factory, env.field(&factory, "commonCleaner")?).object().ok_or("no common cleaner")?;
        let implementation = self.follow(&cleaner, "impl")?.ok_or("no common cleaner")?;
        let Some(class) = self.initialized_boot_class("Ljdk/internal/ref/CleanerImpl$PhantomCleanableRef;")? else {
            return Ok(false);
        };
        let action = env.field(&class, "action")?;
        let is_application = |cleanable: &Object| {
            let action = env.is_instance(cleanable, &class).then(|| env.read(cleanable, action).object()).flatten();
            self.may_run_application(action.as_deref().unwrap_or(cleanable))
        };

        // Up to JDK 23 the cleanables form a ring. Later JDKs keep them in a list of arrays.
        if let Ok(Some(head)) = self.follow(&implementation, "phantomCleanableList") {
            let next = env.field(&*env.superclass(&class).ok_or("no cleanable class")?, "next")?;
            let mut cursor = env.read(&head, next).object();
            for _ in 0..LIST_LIMIT {
                let cleanable = cursor.ok_or("the ring is broken")?;
                if env.is_same(&cleanable, &head) {
                    return Ok(false);
                } else if is_application(&cleanable)? {
                    break;
                }
                cursor = env.read(&cleanable, next).object();
            }
            return Ok(true);
        }
        let mut cursor = self.follow(&*self.follow(&implementation, "activeList")?.ok_or("no list")?, "head")?;
        let mut count = 0;
        while let Some(node) = cursor {
            let cleanables = env.objects_in(&*self.follow(&node, "arr")?.ok_or("no array")?)?;
            count += cleanables.len().max(1);
            if count > LIST_LIMIT
                || cleanables.iter().flatten().any(|cleanable| is_application(cleanable).unwrap_or(true))
            {
                return Ok(true);
            }
            cursor = self.follow(&node, "next")?;
        }
        Ok(false)
    }

    fn may_run_application(&self, action: &Object) -> Result<bool> {
        let is_closing = |name: String| CLOSING_ACTIONS.iter().any(|start| name.starts_with(start));
        Ok(!self.jdk_class_name(action)?.is_some_and(is_closing))
    }

    /// The name of the object's class, if that is one of the JDK's.
    fn jdk_class_name(&self, object: &Object) -> Result<Option<String>> {
        let class = self.env.class_of(object);
        self.jdk.owns(self.env, &class)?.then(|| self.env.class_name(&class)).transpose()
    }

    pub(super) fn read_named(&self, object: &Object, name: &str) -> Result<Value<'t>> {
        self.env.read_named(object, name)
    }

    pub(super) fn follow(&self, object: &Object, field: &str) -> Result<Option<Local<'t>>> {
        Ok(self.read_named(object, field)?.object())
    }

    pub(super) fn initialized_boot_class(&mut self, signature: &str) -> Result<Option<Local<'t>>> {
        let Some(class) = self.find_loaded(None, signature)? else { return Ok(None) };
        Ok(self.env.is_initialized(&class)?.then_some(class))
    }
}
