//! Answers about classes and code.

use hangproof_trace::fact::{Class, ClassId, Code, Fact, Layout, Loader, MethodId, Statics};
use rustc_hash::FxHashMap;

use super::Answerer;
use crate::hold::instrument::Originals;
use crate::jdk::class_files;
use crate::jvm::{Argument, Global, Local, Object, Result, Tag};

/// The classes that each loader knows by name. A loader is keyed by its tag, and the boot loader by zero.
#[derive(Default)]
pub(super) struct Namespaces(FxHashMap<Tag, Namespace>);

#[derive(Default)]
struct Namespace {
    by_signature: FxHashMap<String, Global>,
    /// How many classes the loader listed. It never forgets one, so the same count means the same classes.
    listed: usize,
}

impl<'t> Answerer<'t> {
    pub(super) fn describe(&mut self, mirror: &Object) -> Result<Fact> {
        let env = self.env;
        let is_prepared = env.is_prepared(mirror)?;
        let (fields, methods, interfaces) = if is_prepared {
            (env.fields(mirror)?, env.methods(mirror)?, env.interfaces(mirror)?)
        } else {
            Default::default()
        };
        let methods = methods.into_iter().map(|method| Ok((method, env.describe_method(method)?)));
        let methods = methods.collect::<Result<Vec<_>>>()?;

        let known = self.registry.know_class(mirror)?;
        let is_array = known.element_kind().is_some();
        let mirror_id = self.registry.object_id(mirror)?;
        let loader = match env.loader_of(mirror)? {
            None if self.jdk.is_on_boot_path(env, mirror)? => Loader::BootPath,
            None => Loader::Boot,
            Some(loader) if self.jdk.is_platform_loader(env, &loader) => Loader::Platform,
            Some(loader) => Loader::Other(self.registry.object_id(&loader)?),
        };
        let mut id_of = |class: &Object| self.registry.know_class(class).map(|known| known.id);
        let superclass = env.superclass(mirror).map(|class| id_of(&class)).transpose()?;
        let interfaces = if is_array {
            self.jdk.array_interfaces.iter().map(|class| id_of(class)).collect::<Result<_>>()?
        } else {
            interfaces.iter().map(|class| id_of(class)).collect::<Result<_>>()?
        };
        let component = is_array.then(|| env.call_for_object(&self.jdk.component_type, &[Argument::Object(mirror)]));
        let component = component.map(|class| id_of(&*class?)).transpose()?;
        let class = Class {
            id: known.id,
            signature: known.signature.clone(),
            mirror: mirror_id,
            loader,
            modifiers: env.class_modifiers(mirror)?,
            superclass,
            interfaces,
            component,
            source_file: env.source_file(mirror),
            fields: fields.into_iter().map(|(_, member)| member).collect(),
            methods: methods.into_iter().map(|(method, member)| (self.registry.method_id(method), member)).collect(),
        };
        Ok(if is_prepared { Fact::Class(class) } else { Fact::Unprepared(class) })
    }

    pub(super) fn find_loaded(&mut self, loader: Option<&Object>, signature: &str) -> Result<Option<Local<'t>>> {
        let env = self.env;
        let key = loader.map_or(Ok(0), |loader| self.registry.mark(loader))?;
        let namespace = self.namespaces.0.entry(key).or_default();
        if !namespace.by_signature.contains_key(signature) {
            let classes = env.classes_known_to(loader)?;
            if classes.len() != namespace.listed {
                let entry = |class: &Local| Ok((env.signature(class)?, env.global(class)?));
                namespace.by_signature = classes.iter().map(entry).collect::<Result<_>>()?;
                namespace.listed = classes.len();
            }
        }
        Ok(namespace.by_signature.get(signature).and_then(|class| env.local(class)))
    }

    pub(super) fn lambdas(&mut self, host: ClassId) -> Result<Vec<ClassId>> {
        let (env, host) = (self.env, self.registry.class(host)?);
        let (prefix, loader) = (host.signature.replace(';', "$$Lambda"), env.loader_of(&host.mirror)?);
        let mut ids = Vec::new();
        for class in env.loaded_classes()? {
            let has_same_loader = || match (&loader, env.loader_of(&class)) {
                (Some(ours), Ok(Some(theirs))) => env.is_same(ours, &theirs),
                (ours, theirs) => ours.is_none() && matches!(theirs, Ok(None)),
            };
            let signature = env.signature(&class)?;
            if signature.starts_with(&prefix) && signature.contains('.') && has_same_loader() {
                ids.push(self.registry.know_class(&class)?.id);
            }
        }
        Ok(ids)
    }

    pub(super) fn class_file(&self, id: ClassId) -> Result<Vec<u8>> {
        let class = self.registry.class(id)?;
        if !class.signature.starts_with('L') || class.signature.contains('.') {
            return Err("a hidden, array or primitive class has no class file".into());
        }
        let (env, mut originals) = (self.env, Originals::default());
        class_files::get(env, self.jdk, &class.mirror, &mut |method| originals.probed(env, method).cloned())
    }

    pub(super) fn code(&mut self, id: MethodId) -> Result<Code> {
        let (env, method) = (self.env, self.registry.method(id)?);
        let (max_locals, lines) = (env.max_locals(method)?, env.lines(method));
        Ok(match self.registry.probed(method) {
            None => Code { bytes: env.bytecodes(method)?, max_locals, lines },
            Some(code) => Code {
                bytes: code.original.clone(),
                max_locals: max_locals.saturating_sub(code.counters),
                lines: lines.into_iter().map(|(offset, line)| (code.original_offset(offset), line)).collect(),
            },
        })
    }

    pub(super) fn statics(&mut self, id: ClassId) -> Result<Statics> {
        let (env, class) = (self.env, self.registry.class(id)?);
        let is_initialized = !class.signature.starts_with('L') || env.is_initialized(&class.mirror)?;
        let fields = env.fields(&class.mirror)?.into_iter().filter(|(field, _)| field.is_static);
        let values = fields.map(|(field, _)| self.registry.datum(&env.read(&class.mirror, field)));
        Ok(Statics { is_initialized, values: values.collect::<Result<_>>()? })
    }

    pub(super) fn layout(&self, id: ClassId) -> Result<Layout> {
        let (env, class) = (self.env, self.registry.class(id)?);
        let (the_unsafe, mirror) = (Argument::Object(&self.jdk.the_unsafe), Argument::Object(&class.mirror));
        if class.element_kind().is_some() {
            let base = env.call(&self.jdk.array_base, &[the_unsafe, mirror])?.bits();
            return Ok(Layout::Elements {
                base,
                scale: env.call(&self.jdk.array_scale, &[the_unsafe, mirror])?.bits(),
            });
        }
        let fields = env.fields(&class.mirror)?;
        if env.is_java_8() {
            return Ok(Layout::Fields(fields.iter().map(|(field, _)| field.offset_on_java_8()).collect()));
        }
        let names: Vec<_> = fields.into_iter().map(|(_, member)| member.name).collect();
        let offset = |name: &String| {
            // `Unsafe` goes by name alone, and a class file may use one name for fields of several types.
            if names.iter().filter(|&other| other == name).count() > 1 {
                return None;
            }
            let name = env.new_string(name).ok()?;
            Some(env.call(&self.jdk.field_offset, &[the_unsafe, mirror, Argument::Object(&name)]).ok()?.bits())
        };
        Ok(Layout::Fields(names.iter().map(offset).collect()))
    }
}
