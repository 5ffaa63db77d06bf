//! What the JVM keeps for a class and shows to no heap walk: the fields of its `Class` object, what its call sites are
//! linked to, its dynamic constants, and the weak references of its loader's native libraries.

use std::collections::BTreeMap;
use std::iter::successors;
use std::path::PathBuf;

use hangproof_bytecode::pool::{MemberName, Pool};
use hangproof_bytecode::{access, split_descriptor};
use rustc_hash::FxHashSet;

use crate::answers::Answerer;
use crate::jvm::{Argument, Failure, Global, Kind, Object, Result, Tag, os};

const PRIMITIVES: [&str; 9] = ["boolean", "byte", "char", "short", "int", "long", "float", "double", "void"];
/// The fields of a `Class` that can hold any object. Once set they stay set.
const OPEN_CLASS_FIELDS: [&str; 2] = ["classValueMap", "classData"];
/// What these link a call site to holds nothing of the application's but classes and constants.
const STATELESS_BOOTSTRAPS: [&str; 4] = [
    "java/lang/invoke/LambdaMetafactory",
    "java/lang/invoke/StringConcatFactory",
    "java/lang/runtime/ObjectMethods",
    "java/lang/runtime/SwitchBootstraps",
];
/// A dynamic constant of one of these types can neither change nor lead to what can.
const STATELESS_TYPES: [&str; 4] =
    ["Ljava/lang/String;", "Ljava/lang/Class;", "Ljava/lang/Enum$EnumDesc;", "Ljava/lang/constant/ClassDesc;"];
const LOOKUP: &str = "Ljava/lang/invoke/MethodHandles$Lookup;";
const OBJECT: &str = "Ljava/lang/Object;";
const NATIVE_LIBRARY: &str = "the application has loaded a native library, which may keep weak references";

/// What has been learned of the loaded classes. It only grows.
#[derive(Default)]
pub(super) struct Survey {
    seen: FxHashSet<Tag>,
    /// The application's subclasses of `Reference` that can hold more than a referent.
    reference_classes: Vec<Global>,
    /// The subclasses of `MethodHandle` and `CallSite`.
    linkage_classes: Vec<Global>,
    has_own_bootstrap: bool,
    /// The types of the arrays of primitives that are dynamic constants, each with the reason in words.
    pub constant_arrays: BTreeMap<String, String>,
}

impl Survey {
    /// The classes whose instances may be shared without any reference that a walk shows.
    pub fn searched_classes(&self) -> Vec<&Global> {
        self.reference_classes.iter().chain(self.linkage_classes.iter().filter(|_| self.has_own_bootstrap)).collect()
    }
}

/// Every class, and the instance fields of every `Class`. The walk finds them as global references.
pub(super) struct ClassRoots {
    _references: Vec<Global>,
    /// It grows when a class comes to hold something that can be the application's.
    pub count: usize,
}

impl Answerer<'_> {
    pub(super) fn class_roots(&mut self, survey: &mut Survey) -> Result<ClassRoots> {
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
        let (mut references, mut count, mut loaders) = (Vec::new(), 0, FxHashSet::default());
        for class in &classes {
            for (field, member) in &fields {
                if let Some(object) = env.read(class, *field).object() {
                    references.push(env.global(&object)?);
                    count += usize::from(OPEN_CLASS_FIELDS.contains(&&*member.name));
                }
            }
            self.survey_class(survey, class)?;
            if let Some(loader) = env.loader_of(class)?.filter(|loader| !self.jdk.is_platform_loader(env, loader))
                && loaders.insert(self.registry.mark(&loader)?)
                && self.has_native_library(&loader)?
            {
                return Err(NATIVE_LIBRARY.into());
            }
        }
        references.extend(classes);
        Ok(ClassRoots { _references: references, count: count + survey.searched_classes().len() })
    }

    fn survey_class(&mut self, survey: &mut Survey, class: &Object) -> Result<()> {
        let env = self.env;
        let has_no_loader = env.loader_of(class)?.is_none();
        let is_boot = has_no_loader && !self.jdk.is_on_boot_path(env, class)?;
        let is_linkage = is_boot && self.jdk.linkage_classes.iter().any(|it| env.is_subclass(class, it));
        // A class that is not yet prepared has no instance, and has linked nothing.
        if (is_boot && !is_linkage) || !env.is_prepared(class)? || !survey.seen.insert(self.registry.mark(class)?) {
            return Ok(());
        }
        if self.jdk.linkage_classes.iter().any(|it| env.is_subclass(class, it)) {
            survey.linkage_classes.push(env.global(class)?);
        }
        if is_boot || !env.signature(class)?.starts_with('L') {
            return Ok(());
        }
        // The boot loader does not keep the application's libraries apart from the JDK's.
        if has_no_loader && self.has_native_method(class)? {
            return Err(NATIVE_LIBRARY.into());
        }
        if env.is_subclass(class, &self.jdk.reference) && self.adds_reference_fields(class)? {
            survey.reference_classes.push(env.global(class)?);
        }
        let pool = Pool::parse(&env.unpatched_constant_pool(class)?)?;
        survey.has_own_bootstrap |= pool.call_sites().next().is_some() && pool.static_handles().any(may_link_state);
        let arrays = constant_arrays(&pool);
        if arrays.as_ref().is_none_or(|arrays| !arrays.is_empty()) {
            let reason = format!("{} has a dynamic constant, which the JVM does not show", env.class_name(class)?);
            for array in arrays.ok_or_else(|| Failure(reason.clone()))? {
                survey.constant_arrays.entry(array.to_owned()).or_insert_with(|| reason.clone());
            }
        }
        Ok(())
    }

    fn adds_reference_fields(&self, class: &Object) -> Result<bool> {
        let env = self.env;
        for class in successors(env.local(class), |class| env.superclass(class)) {
            if (env.loader_of(&class)?.is_some() || self.jdk.is_on_boot_path(env, &class)?)
                && env.fields(&class)?.iter().any(|(field, _)| field.kind == Kind::Reference && !field.is_static)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn has_native_method(&self, class: &Object) -> Result<bool> {
        for method in self.env.methods(class)? {
            if self.env.describe_method(method)?.modifiers & access::NATIVE != 0 {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// A loader keeps its libraries in a vector, or in a map that gets its table with its first entry.
    fn has_native_library(&self, loader: &Object) -> Result<bool> {
        let env = self.env;
        let read = |name| env.field(&self.jdk.class_loader, name).map(|field| env.read(loader, field).object());
        let list = match read("libraries") {
            Ok(Some(libraries)) => self.follow(&libraries, "libraries")?,
            _ => read("nativeLibraries")?,
        };
        match list {
            None => Ok(false),
            Some(vector) if env.is_java_8() => Ok(self.read_named(&vector, "elementCount")?.bits() != 0),
            Some(map) => self.follow(&map, "table")?.map_or(Ok(false), |table| Ok(!self.lists_only_agent(&table)?)),
        }
    }

    /// The jar `hangproof-test` loads the agent as one of the application's libraries. The keys are their paths.
    fn lists_only_agent(&self, table: &Object) -> Result<bool> {
        let bins: Vec<_> = self.env.objects_in(table)?.into_iter().flatten().collect();
        let [entry] = &bins[..] else { return Ok(false) };
        let path = self.follow(entry, "key")?.map(|key| PathBuf::from(self.env.string_value(&key)));
        Ok(path.is_some() && path == os::library_path() && self.follow(entry, "next")?.is_none())
    }
}

/// JVMTI does not say which handles are bootstrap methods, so every one counts that could be called as such.
fn may_link_state(handle: MemberName) -> bool {
    let Ok((parameters, result)) = split_descriptor(handle.descriptor) else { return true };
    let takes_lookup = match parameters[..] {
        [LOOKUP | OBJECT, _, _, ..] | ["[Ljava/lang/Object;"] => true,
        [LOOKUP | OBJECT, rest] => rest.starts_with('['),
        _ => false,
    };
    let gives_site = handle.name == "<init>" || result.starts_with('L');
    takes_lookup && gives_site && !STATELESS_BOOTSTRAPS.contains(&handle.class)
}

/// The types of the class's dynamic constants that can change, if all of them are arrays of primitives. JaCoCo
/// declares its probes as `Object`, so the results of the bootstrap methods are looked at too.
fn constant_arrays(pool: &Pool) -> Option<Vec<&str>> {
    let is_stateless = |signature: &str| signature.len() == 1 || STATELESS_TYPES.contains(&signature);
    if pool.dynamic_constants().all(|constant| is_stateless(constant.descriptor)) {
        return Some(Vec::new());
    }
    let mut arrays = Vec::new();
    for handle in pool.static_handles().filter(|handle| !STATELESS_BOOTSTRAPS.contains(&handle.class)) {
        match split_descriptor(handle.descriptor).ok()? {
            (parameters, _) if parameters.first() != Some(&LOOKUP) => {}
            (_, result) if is_primitive_array(result) => arrays.push(result),
            _ => return None,
        }
    }
    Some(arrays).filter(|arrays| !arrays.is_empty())
}

pub(super) fn is_primitive_array(signature: &str) -> bool {
    signature.len() == 2 && signature.starts_with('[')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_handle_counts_if_the_jvm_could_link_a_call_site_with_it() {
        let check =
            |class, descriptor| may_link_state(MemberName { class, name: "f", descriptor, is_of_interface: false });
        let usual = format!("({LOOKUP}Ljava/lang/String;Ljava/lang/invoke/MethodType;)Ljava/lang/invoke/CallSite;");
        assert!(check("Language", &usual));
        assert!(check("Language", "([Ljava/lang/Object;)Ljava/lang/Object;"));
        assert!(!check("java/lang/invoke/StringConcatFactory", &usual));
        assert!(!check("Lambdas", "(Ljava/lang/Object;)Ljava/lang/Object;"));
        assert!(!check("Lambdas", "(Ljava/lang/Object;II)V"));
    }
}
