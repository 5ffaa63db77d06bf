//! What a name in a class's constant pool stands for. There is an answer only if the JVM is sure to find that class,
//! without running application code and without a `LinkageError`.

use hangproof_bytecode::pool::Pool;
use hangproof_trace::fact::{ClassId, Fact};
use rustc_hash::FxHashMap;

use super::Answerer;
use crate::jdk::pools::{FAILED_CLASS, RESOLVED_CLASS};
use crate::jvm::{Argument, Failure, Local, Object, Result, Tag};

/// The JDK's loaders that override `loadClass`, and still leave `java/` names to their parents.
const DELEGATING_LOADERS: [&str; 5] = [
    "java.lang.ClassLoader",
    "java.net.FactoryURLClassLoader",
    "jdk.internal.loader.BuiltinClassLoader",
    "jdk.internal.loader.ClassLoaders$AppClassLoader",
    "sun.misc.Launcher$AppClassLoader",
];

const ACCESSOR_LOADERS: [&str; 2] = ["jdk.internal.reflect.DelegatingClassLoader", "sun.reflect.DelegatingClassLoader"];

#[derive(Default)]
pub(super) struct Resolution {
    /// By the loader's tag.
    delegations: FxHashMap<Tag, Delegation>,
    /// How many loaded classes have each signature, and how many were listed.
    counts: FxHashMap<String, i64>,
    counted: usize,
    has_own_manager: Option<bool>,
}

/// Which loaders get a request for a `java/` name. Only these two may define such a class.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Delegation {
    Boot,
    BootAndPlatform,
    /// It is up to the application's code.
    Unknown,
}

impl<'t> Answerer<'t> {
    pub(super) fn resolve(&mut self, from: Option<ClassId>, name: &str) -> Result<Fact> {
        let signature = if name.starts_with('[') { name.to_owned() } else { format!("L{name};") };
        let (env, java_name) = (self.env, name.replace('/', "."));
        let from = from.map(|from| self.registry.class(from)).transpose()?;
        if let Some(from) = from.as_ref().filter(|it| names_itself(&it.signature, &signature, env.has_hidden_classes()))
        {
            return self.describe(&from.mirror);
        }
        let loader = from.as_ref().map(|from| env.loader_of(&from.mirror)).transpose()?.flatten();
        let loader = loader.map(|loader| self.asked_in_place_of(loader)).transpose()?.flatten();
        let (Some(from), Some(loader)) = (&from, loader) else {
            if let Some(from) = &from
                && self.jdk.is_on_boot_path(env, &from.mirror)?
                && self.has_entry(&from.mirror, name, FAILED_CLASS)?
            {
                return Err(Failure(format!(
                    "{} has already failed to link to {java_name}",
                    env.class_name(&from.mirror)?
                )));
            }
            let class = self.find_loaded(None, &signature)?;
            return self.describe(&*class.ok_or_else(|| Failure(format!("{java_name} is not yet loaded")))?);
        };
        let from_name = env.class_name(&from.mirror)?;
        let Some(class) = self.find_through(&loader, &signature)? else {
            return Err(Failure(format!("{java_name} is not yet loaded by the class loader of {from_name}")));
        };
        // The JVM remembers a failure, whatever has been loaded or exported since.
        if self.has_entry(&from.mirror, name, FAILED_CLASS)? {
            return Err(Failure(format!("{from_name} has already failed to link to {java_name}")));
        }
        if let Some(obstacle) = self.obstacle(&from.mirror, &class, &java_name)?
            && !self.has_entry(&from.mirror, name, RESOLVED_CLASS)?
        {
            return Err(Failure(format!("{from_name} has not yet used {java_name}, and {obstacle}")));
        }
        self.describe(&class)
    }

    /// HotSpot passes over the loader that reflection makes for each of its accessors, and goes straight to the parent.
    fn asked_in_place_of(&self, loader: Local<'t>) -> Result<Option<Local<'t>>> {
        let (env, class) = (self.env, self.env.class_of(&loader));
        let is_of_accessor = env.loader_of(&class)?.is_none() && ACCESSOR_LOADERS.contains(&&*env.class_name(&class)?);
        Ok(if is_of_accessor { env.read(&loader, self.jdk.parent_loader).object() } else { Some(loader) })
    }

    /// The JVM asks a loader only for a name that it has not given a class for.
    fn find_through(&mut self, loader: &Object, signature: &str) -> Result<Option<Local<'t>>> {
        let delegation = if signature.starts_with("Ljava/") { self.delegation(loader)? } else { Delegation::Unknown };
        if delegation == Delegation::Unknown {
            return self.find_loaded(Some(loader), signature);
        }
        match self.find_loaded(None, signature)? {
            None if delegation == Delegation::BootAndPlatform => {
                self.find_loaded(self.jdk.platform_loader.as_deref(), signature)
            }
            class => Ok(class),
        }
    }

    fn delegation(&mut self, loader: &Object) -> Result<Delegation> {
        let tag = self.registry.mark(loader)?;
        if let Some(&known) = self.resolution.delegations.get(&tag) {
            return Ok(known);
        }
        // This also ends a chain of parents that reflection has made circular.
        self.resolution.delegations.insert(tag, Delegation::Unknown);
        let delegation = match self.env.read(loader, self.jdk.parent_loader).object() {
            _ if self.jdk.is_platform_loader(self.env, loader) => Delegation::BootAndPlatform,
            _ if self.overrides_delegation(loader)? => Delegation::Unknown,
            Some(parent) => self.delegation(&parent)?,
            None => Delegation::Boot,
        };
        self.resolution.delegations.insert(tag, delegation);
        Ok(delegation)
    }

    fn overrides_delegation(&self, loader: &Object) -> Result<bool> {
        let env = self.env;
        for class in std::iter::successors(Some(env.class_of(loader)), |class| env.superclass(class)) {
            if env.loader_of(&class)?.is_none() && DELEGATING_LOADERS.contains(&&*env.class_name(&class)?) {
                continue;
            }
            for method in env.methods(&class)? {
                if matches!(&*env.describe_method(method)?.name, "loadClass" | "getClassLoadingLock") {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// Whether an entry of the pool with this tag names the class, or an array of it.
    fn has_entry(&mut self, from: &Object, name: &str, tag: u8) -> Result<bool> {
        let tags = self.pools()?.tags(from)?;
        if !tags.contains(&tag) {
            return Ok(false);
        }
        let (pool, element) = (Pool::parse(&self.env.constant_pool(from)?)?, format!("[L{name};"));
        let entries = (0..=u16::MAX).zip(tags).filter(|&(_, it)| it == tag);
        Ok(entries.filter_map(|(index, _)| pool.class(index).ok()).any(|it| it == name || it.ends_with(&element)))
    }

    /// What could stop the first use of a class that the loader finds.
    fn obstacle(&mut self, from: &Object, class: &Object, java_name: &str) -> Result<Option<&'static str>> {
        let (env, jdk) = (self.env, self.jdk);
        if let Some(manager) = jdk.security_manager.and_then(|field| env.read(&jdk.system, field).object()) {
            let is_stock = env.class_name(&env.class_of(&manager))? == "java.lang.SecurityManager";
            if !is_stock || !java_name.starts_with("java.") {
                return Ok(Some("the security manager may object"));
            }
        }
        if jdk.security_manager.is_some() && self.has_own_manager()? {
            return Ok(Some("the application has a security manager that another thread may install"));
        }
        let Some(modules) = &jdk.modules else { return Ok(None) };
        let module = |class| env.read(class, modules.of_class).object().ok_or("a class has no module");
        let (own, other) = (module(from)?, module(class)?);
        if env.is_same(&own, &other) {
            return Ok(None);
        }
        let package = env.new_string(java_name.rsplit_once('.').map_or("", |(package, _)| package))?;
        let [own, other, package] = [&own, &other, &package].map(|object| Argument::Object(object));
        Ok(if env.call(&modules.can_read, &[own, other])?.bits() == 0 {
            Some("its module does not read that one's")
        } else if env.call(&modules.is_exported, &[other, package, own])?.bits() == 0 {
            Some("that package is not exported to it")
        } else {
            None
        })
    }

    /// Whether a class of the application's overrides a check of `SecurityManager`. Some libraries extend it only to see
    /// the stack.
    fn has_own_manager(&mut self) -> Result<bool> {
        if let Some(known) = self.resolution.has_own_manager {
            return Ok(known);
        }
        let (env, stock) = (self.env, self.find_loaded(None, "Ljava/lang/SecurityManager;")?);
        let is_no_check = |method| env.describe_method(method).is_ok_and(|it| !it.name.starts_with("check"));
        let is_own = |class: &Local| {
            stock.as_ref().is_some_and(|stock| env.is_subclass(class, stock))
                && !matches!(env.loader_of(class), Ok(None))
                && !env.methods(class).is_ok_and(|methods| methods.into_iter().all(is_no_check))
        };
        Ok(*self.resolution.has_own_manager.insert(env.loaded_classes()?.iter().any(is_own)))
    }

    pub(super) fn count_loaded(&mut self, name: &str) -> Result<i64> {
        let classes = self.env.loaded_classes()?;
        if classes.len() != self.resolution.counted {
            self.resolution.counts.clear();
            for class in &classes {
                *self.resolution.counts.entry(self.env.signature(class)?).or_default() += 1;
            }
            self.resolution.counted = classes.len();
        }
        Ok(self.resolution.counts.get(&format!("L{name};")).copied().unwrap_or(0))
    }
}

/// A hidden class's constant pool has a plus where its signature has a dot. That of an anonymous class, its
/// forerunner, leaves out the suffix.
fn names_itself(own: &str, wanted: &str, has_hidden_classes: bool) -> bool {
    match own.split_once('.') {
        Some(_) if has_hidden_classes => own.replace('.', "+") == wanted,
        Some((name, _)) => wanted.strip_suffix(';') == Some(name),
        None => own == wanted,
    }
}
