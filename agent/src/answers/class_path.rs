//! The file of a class that is not yet loaded or linked, as the JDK's loader of the class path would find it. It is read
//! here, so that the JVM loads nothing that the program has not asked for.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use hangproof_trace::fact::ClassId;
use zip::ZipArchive;

use super::Answerer;
use crate::jvm::{Kind, Object, Result};

const CLASS_PATH_LOADER: &str = "Ljdk/internal/loader/ClassLoaders$AppClassLoader;";
const LARGEST_FILE: u64 = 1 << 20;
const LOADER_DEPTH: usize = 3;

impl Answerer<'_> {
    pub(super) fn class_on_path(&mut self, from: ClassId, name: &str) -> Result<Vec<u8>> {
        let (env, jdk, from) = (self.env, self.jdk, self.registry.class(from)?);
        let loader = env.loader_of(&from.mirror)?.ok_or("that class is not on the class path")?;
        let loaded = self.find_loaded(Some(&loader), &format!("L{name};"))?;
        if env.signature(&env.class_of(&loader))? != CLASS_PATH_LOADER
            || jdk.security_manager.is_some_and(|field| env.read(&jdk.system, field).object().is_some())
            || loaded.map(|class| env.is_prepared(&class)).transpose()? == Some(true)
            || !self.is_first_to_search(&loader, name)?
        {
            return Err("it cannot be told which file that class would come from".into());
        }
        for place in self.opened_places(&loader)? {
            if let Some(bytes) = read(&place, &format!("{name}.class")).ok_or("the class path cannot be read")? {
                return Ok(bytes);
            }
        }
        Err("that class is in none of the jars that are open".into())
    }

    /// Whether no parent has a path of its own, and no module has the package. A module's would have been asked for the
    /// other classes of the package too.
    fn is_first_to_search(&self, loader: &Object, name: &str) -> Result<bool> {
        let (env, mut parent) = (self.env, self.follow(loader, "parent")?);
        for _ in 0..LOADER_DEPTH {
            let Some(asked) = parent.take() else { break };
            if self.follow(&asked, "ucp")?.is_some() {
                return Ok(false);
            }
            parent = self.follow(&asked, "parent")?;
        }
        let package = |name: &str| name.rsplit_once('/').map(|(package, _)| package.to_owned());
        for class in env.classes_known_to(Some(loader))? {
            if env.signature(&class)?.strip_prefix('L').is_some_and(|it| package(it) == package(name)) {
                let module = self.follow(&class, "module")?.ok_or("a class has no module")?;
                return Ok(parent.is_none() && self.follow(&module, "name")?.is_none());
            }
        }
        Ok(false)
    }

    /// The folders and jars that the loader has come to so far, in its order.
    fn opened_places(&self, loader: &Object) -> Result<Vec<String>> {
        let follow = |object: &Object, field| -> Result<_> {
            Ok(self.follow(object, field)?.ok_or("the class path is not as usual")?)
        };
        let (env, list) = (self.env, follow(&*follow(loader, "ucp")?, "loaders")?);
        let (array, mut places) = (follow(&list, "elementData")?, Vec::new());
        for entry in env.elements(&array, Kind::Reference, 0..env.array_length(&array))? {
            let Some(entry) = entry.object() else { break };
            let url = follow(&entry, "base")?;
            let text = |field| -> Result<String> { Ok(env.string_value(&*follow(&url, field)?)) };
            let (protocol, path) = (text("protocol")?, text("path")?);
            let place = match &*protocol {
                "jar" => path.strip_prefix("file:").and_then(|path| path.strip_suffix("!/")),
                _ => Some(&*path).filter(|_| protocol == "file"),
            };
            let place = place.map(|it| it.replace("%20", " ")).filter(|it| !it.contains('%'));
            places.push(place.ok_or("the class path has more than plain files")?);
        }
        Ok(places)
    }
}

/// None if it cannot be told what the JDK would find there.
fn read(place: &str, file: &str) -> Option<Option<Vec<u8>>> {
    let whole = |source: &mut dyn Read| {
        let mut bytes = Vec::new();
        (source.take(LARGEST_FILE).read_to_end(&mut bytes).ok()? < LARGEST_FILE as usize).then_some(Some(bytes))
    };
    // To open anything else might take for ever.
    let open = |path: &Path| File::open(Some(path).filter(|it| it.is_file())?).ok();
    if place.ends_with('/') {
        let path = Path::new(place).join(file);
        return if fs::exists(&path).ok()? { whole(&mut open(&path)?) } else { Some(None) };
    }
    let mut jar = ZipArchive::new(open(Path::new(place))?).ok()?;
    let leads_elsewhere =
        |name: &str| name == "META-INF/INDEX.LIST" || (name.starts_with("META-INF/versions/") && name.ends_with(file));
    if jar.file_names().any(|name| name.map_or(true, |name| leads_elsewhere(&name))) {
        return None;
    }
    jar.index_for_name(file).map_or(Some(None), |index| whole(&mut jar.by_index(index).ok()?))
}
