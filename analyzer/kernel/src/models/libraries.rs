//! Telling a library that has a model from code that only bears its names.
//!
//! Every loaded class of its packages must come from one of its own jars, of a release that the model was read against.
//! So no class of the application's stands in for one of them. No Java agent may be there to rewrite them, and
//! their loaders must be the JDK's, since the library may load more of its classes at any time.

use hangproof_trace::fact::{Datum, Fact, Loader};
use hangproof_trace::question::Question;
use hangproof_world::Class;

use super::streams::link;
use crate::machine::{Access, Ref, Stop};

const INSTRUMENTATION: &str = "sun/instrument/InstrumentationImpl";
const LOADER_LIMIT: usize = 16;

/// The jars that all classes below a package must come from.
pub struct Jars {
    pub package: &'static str,
    /// How their file names start.
    pub name: &'static str,
    /// How their versions start.
    pub releases: &'static [&'static str],
}

/// `entry` is the class whose method is called.
pub fn is_genuine(machine: &mut Access, entry: &Class, jars: &[Jars]) -> Result<bool, Stop> {
    if let Some(&known) = machine.learned().libraries.get(&entry.id) {
        return Ok(known);
    }
    let Loader::Other(loader) = entry.loader else { return Ok(false) };
    let is_genuine = jars.iter().all(|jars| jars.hold_all(machine))
        && !may_have_java_agent(machine)
        && is_stock_loader(machine, Ref::Real(loader))?;
    machine.learned().libraries.insert(entry.id, is_genuine);
    Ok(is_genuine)
}

/// Even one that cannot rewrite a loaded class may change those that are being loaded.
pub fn may_have_java_agent(machine: &mut Access) -> bool {
    machine.constant(Question::CountLoaded(INSTRUMENTATION.to_owned())) != Ok(Datum::Bits(0))
}

/// Whether it and its parents are of the JDK's classes.
pub fn is_stock_loader(machine: &mut Access, mut loader: Ref) -> Result<bool, Stop> {
    for _ in 0..LOADER_LIMIT {
        if !matches!(loader, Ref::Real(_)) || !machine.class(loader)?.is_jdk() {
            break;
        }
        match link(machine, loader, "parent")? {
            Some(parent) => loader = parent,
            None => return Ok(true),
        }
    }
    Ok(false)
}

impl Jars {
    fn hold_all(&self, machine: &mut Access) -> bool {
        let answer = machine.ask(Question::Origins(self.package.to_owned())).map(|mut facts| facts.pop());
        matches!(answer, Ok(Some(Fact::Reasons(paths))) if paths.iter().all(|path| self.include(path)))
    }

    fn include(&self, path: &str) -> bool {
        let file = path.rsplit('/').next().and_then(|file| file.strip_suffix(".jar"));
        let Some((name, version)) = file.and_then(|file| file.rsplit_once('-')) else { return false };
        let is_release = |start: &&str| version.strip_prefix(start).is_some_and(|rest| rest.parse::<u16>().is_ok());
        name.starts_with(self.name) && self.releases.iter().any(is_release)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn knows_a_jar_by_its_name_and_release() {
        let jars = Jars { package: "ch/qos/logback/", name: "logback-", releases: &["1.5."] };
        assert!(jars.include("/lib/logback-core-1.5.11.jar"));
        let others = ["", "/classes/", "/shop-1.5.1.jar", "/logback-core-1.50.1.jar", "/logback-core-1.5.1-own.jar"];
        for path in others.into_iter().chain(["/logback-core-1.5.11.jar/classes/", "/logback-core-1.5.1.own.jar"]) {
            assert!(!jars.include(path), "{path}");
        }
    }
}
