//! Which objects a Java program can have: how many of each class, and with what in the fields that it cannot assign.
//!
//! A witness must be made of such objects. In doubt the answer is that it cannot, which only loses a witness.

use std::sync::OnceLock;

use hangproof_bytecode::{BOXES, Dispatch, Instruction, access, split_descriptor};
use rustc_hash::FxHashMap;

use super::class::{Class, Field, Routine};
use super::program::Program;
use super::stores::{Source, Stores};

/// Their constructors call nothing that a subclass overrides.
const PLAIN_SUPERCLASSES: [&str; 3] = ["java/lang/Object", "java/lang/Enum", "java/lang/Record"];

/// The rules of each class, once a witness has needed them.
pub struct Construction(Vec<OnceLock<Box<Rules>>>);

struct Rules {
    most_instances: usize,
    /// What each constructor leaves in the fields of which that is plain to see.
    constructors: Vec<FxHashMap<String, Source>>,
    /// What a private field can be given without disturbing another: by a setter or, if it is static, at the start.
    settings: Vec<(String, Source)>,
}

impl Construction {
    pub(super) fn new(program: &Program) -> Construction {
        Construction(program.classes.iter().map(|_| OnceLock::new()).collect())
    }

    /// How many distinct objects of a type there can be.
    pub fn most_instances(&self, program: &Program, from: &Class, descriptor: &str) -> usize {
        let Some(name) = descriptor.strip_prefix('L').and_then(|rest| rest.strip_suffix(';')) else {
            return usize::MAX;
        };
        match name {
            "java/lang/Void" => 0,
            _ if matches!(name, "java/lang/Object" | "java/lang/String") || BOXES.contains(&name) => usize::MAX,
            // A class that was not scanned may be an enum or a singleton.
            _ => self.rules(program, from, name).map_or(1, |rules| rules.most_instances),
        }
    }

    /// The only values that a witness may give a private field. None if it may give others.
    pub fn constants(&self, program: &Program, from: &Class, field: Field) -> Option<Vec<i64>> {
        let rules = field.has(access::PRIVATE).then(|| self.rules(program, from, field.owner))??;
        let constructed = rules.constructors.iter().filter_map(|sources| sources.get(field.name).copied());
        let sources = constructed.chain(rules.settings_of(field));
        sources.map(|source| if let Source::Constant(value) = source { Some(value) } else { None }).collect()
    }

    /// Whether code outside the class can give the field this value at any time.
    pub fn can_set(&self, program: &Program, from: &Class, field: Field, value: i64) -> bool {
        let gives_it = |source| matches!(source, Source::Parameter(_)) || source == Source::Constant(value);
        !field.has(access::FINAL)
            && (!field.has(access::PRIVATE)
                || self.rules(program, from, field.owner).is_some_and(|rules| rules.settings_of(field).any(gives_it)))
    }

    /// Whether one constructor of the class with this descriptor can give its fields these values.
    pub fn can_construct(&self, program: &Program, from: &Class, descriptor: &str, values: &[(Field, i64)]) -> bool {
        let name = descriptor.trim_end_matches(';').strip_prefix('L').unwrap_or_default();
        let fits = |constructor: &FxHashMap<String, Source>| {
            let mut arguments = FxHashMap::default();
            values.iter().all(|&(field, value)| match constructor.get(field.name).filter(|_| field.owner == name) {
                Some(&Source::Constant(constant)) => value == constant,
                // The compiler passes an inner class its outer object, which is never null.
                Some(Source::Parameter(_)) if is_outer_object(field.name) && value == 0 => false,
                Some(&Source::Parameter(local)) => *arguments.entry(local).or_insert(value) == value,
                None => false,
            })
        };
        values.is_empty() || self.rules(program, from, name).is_some_and(|rules| rules.constructors.iter().any(fits))
    }

    fn rules(&self, program: &Program, from: &Class, name: &str) -> Option<&Rules> {
        let class = program.lineage(from, name).next()?;
        Some(self.0[class.position].get_or_init(|| Box::new(Rules::of(program, class))))
    }
}

impl Rules {
    fn of(program: &Program, class: &Class) -> Rules {
        let mut settings: Vec<_> = class.routines().flat_map(set_by).collect();
        settings.extend(left_by(class, class.initialiser().map(Stores::of), access::STATIC));
        Rules {
            most_instances: most_instances(program, class),
            constructors: constructors(class).map(constructed_by).collect(),
            settings,
        }
    }

    fn settings_of(&self, field: Field) -> impl Iterator<Item = Source> {
        self.settings.iter().filter(move |(name, _)| name == field.name).map(|&(_, source)| source)
    }
}

/// Whether the method is a lambda's body, with values that were captured, and that no caller can choose.
pub fn has_captured_values(routine: Routine) -> bool {
    let Routine { class, method } = routine;
    let receivers = usize::from(!routine.has(access::STATIC));
    routine.has(access::SYNTHETIC)
        && class.file.pool().call_sites().any(|(index, site)| {
            class.file.handled_calls(index).any(|(_, call)| call.name == method.name)
                && split_descriptor(site.descriptor).is_ok_and(|(captured, _)| captured.len() > receivers)
        })
}

fn is_outer_object(field: &str) -> bool {
    field.starts_with("this$")
}

/// Those that can return.
fn constructors(class: &Class) -> impl Iterator<Item = Routine<'_>> {
    let returns = |routine: &Routine| routine.decoded().instructions.contains(&Instruction::Return(None));
    class.routines().filter(|it| it.method.name == "<init>").filter(returns)
}

fn is_sealed_and_abstract(class: &Class) -> bool {
    class.file.is_sealed() && class.file.flags & access::ABSTRACT != 0
}

fn most_instances(program: &Program, class: &Class) -> usize {
    if is_sealed_and_abstract(class) {
        let extends_it = |other: &&Class| {
            other.file.superclass().into_iter().chain(other.file.interfaces()).any(|name| name == class.name)
        };
        let mut kinds = program.classes.iter().filter(extends_it).filter(|it| !is_sealed_and_abstract(it));
        return usize::from(kinds.any(|kind| most_instances(program, kind) > 0));
    }
    let has = |flag| class.file.flags & flag != 0;
    if has(access::ENUM) && class.file.superclass() == Some("java/lang/Enum") {
        return class.file.fields().flatten().filter(|field| field.flags & access::ENUM != 0).count();
    } else if has(access::ENUM) {
        return 1;
    } else if has(access::INTERFACE) || constructors(class).any(|it| !it.has(access::PRIVATE)) {
        return usize::MAX;
    } else if constructors(class).next().is_none() {
        return 0;
    }
    fn host(class: &Class) -> &str {
        class.file.nest_host().unwrap_or(&class.name)
    }
    // No other code can reach the private constructors.
    let nest = program.classes.iter().filter(|other| host(other) == host(class));
    nest.flat_map(Class::routines).map(|routine| made_by(routine, class)).fold(0, usize::saturating_add)
}

/// A method that does not hand out its new object at once may well keep it, and make no other.
fn made_by(routine: Routine, class: &Class) -> usize {
    use Instruction as I;
    let (code, pool) = (routine.decoded().instructions, routine.pool());
    let hands_out = |pair: &[Instruction]| {
        matches!(*pair, [I::Invoke(Dispatch::Special, method), I::Return(Some(_))]
            if pool.member(method).is_ok_and(|call| (call.class, call.name) == (&class.name, "<init>")))
    };
    let is_factory = !routine.has(access::PRIVATE) && !code.iter().any(|it| matches!(it, I::PutStatic(_)));
    if is_factory && code.windows(2).any(hands_out) {
        return usize::MAX;
    }
    code.iter().filter(|it| matches!(it, I::New(made) if pool.class(*made) == Ok(&class.name))).count()
}

fn constructed_by(constructor: Routine) -> FxHashMap<String, Source> {
    let (class, stores) = (constructor.class, Stores::of(constructor));
    let is_local =
        class.name.rsplit_once('$').is_some_and(|(_, name)| name.starts_with(|it: char| it.is_ascii_digit()));
    let is_open = !constructor.has(access::PRIVATE) && !is_local && !is_sealed_and_abstract(class);
    let mut sources = left_by(class, Some(stores), 0);
    sources.retain(|name, source| is_open || is_outer_object(name) || matches!(source, Source::Constant(_)));
    sources
}

/// What a constructor leaves in the instance's fields or, with `STATIC` for `kind`, the initialiser in the class's.
fn left_by(class: &Class, stores: Option<Stores>, kind: u16) -> FxHashMap<String, Source> {
    let is_alone = stores.as_ref().is_none_or(|it| it.is_alone);
    let starts_at_zero = kind != 0 || class.file.superclass().is_some_and(|it| PLAIN_SUPERCLASSES.contains(&it));
    let fields = class.file.fields().flatten().filter(|field| field.flags & access::STATIC == kind);
    let sources = fields.filter_map(|field| {
        let is_final = field.flags & access::FINAL != 0;
        let source = match stores.as_ref().and_then(|it| it.fields.get(field.name)) {
            Some(&source) => source.filter(|_| is_alone || is_final),
            None => (is_alone && starts_at_zero && !is_final).then_some(Source::Constant(0)),
        };
        Some((field.name.to_owned(), source?))
    });
    sources.collect()
}

/// What a setter stores. One that writes several fields must let its caller choose each.
fn set_by(routine: Routine) -> Vec<(String, Source)> {
    if routine.has(access::PRIVATE | access::SYNTHETIC) || routine.method.name.starts_with('<') {
        return Vec::new();
    }
    let stores = Stores::of(routine);
    let sources: Vec<_> = stores.fields.into_iter().filter_map(|(name, source)| Some((name, source?))).collect();
    let is_chosen = |&(_, source): &(String, Source)| {
        matches!(source, Source::Parameter(_)) && sources.iter().filter(|other| other.1 == source).count() == 1
    };
    if stores.does_nothing_else && (sources.len() == 1 || sources.iter().all(is_chosen)) { sources } else { Vec::new() }
}
