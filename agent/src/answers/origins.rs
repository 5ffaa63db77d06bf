//! Where classes came from, by which a library is told from code that only bears its names.

use std::collections::BTreeSet;

use super::Answerer;
use crate::jvm::{Argument, Local, Object, Result};

impl<'t> Answerer<'t> {
    /// A class that came from no file gives an empty path.
    pub(super) fn origins(&mut self, prefix: &str) -> Result<Vec<String>> {
        let (env, start, mut paths) = (self.env, format!("L{prefix}"), BTreeSet::new());
        for class in env.loaded_classes()? {
            if env.signature(&class)?.starts_with(&start) {
                paths.insert(self.origin(&class)?.unwrap_or_default());
            }
        }
        Ok(paths.into_iter().collect())
    }

    /// Only fields are read, since a loader may have given the class a domain or a source of its own making.
    fn origin(&self, class: &Object) -> Result<Option<String>> {
        let env = self.env;
        let Some(domain) = self.protection_domain(class)? else { return Ok(None) };
        let Some(source) = self.read_named(&domain, "codesource")?.object() else { return Ok(None) };
        let Some(url) = self.read_named(&source, "location")?.object() else { return Ok(None) };
        let part = |name| self.read_named(&url, name).map(|it| it.object().map(|text| env.string_value(&text)));
        Ok(if part("protocol")?.as_deref() == Some("file") { part("path")? } else { None })
    }

    /// The JVM keeps it to itself, unless `Class` has a field for it.
    fn protection_domain(&self, class: &Object) -> Result<Option<Local<'t>>> {
        let (env, of_classes) = (self.env, &self.jdk.class);
        if let Ok(field) = env.field(of_classes, "protectionDomain") {
            return Ok(env.read(class, field).object());
        }
        let getter = env.function(of_classes, c"getProtectionDomain0", c"()Ljava/security/ProtectionDomain;")?;
        Ok(env.call(&getter, &[Argument::Object(class)])?.object())
    }

    pub(super) fn has_own_loader(&self) -> Result<bool> {
        let env = self.env;
        for class in env.loaded_classes()? {
            if env.is_subclass(&class, &self.jdk.class_loader) && !self.jdk.owns(env, &class)? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
