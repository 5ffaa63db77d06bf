//! Which objects a Java program can have: how many of each class, and with what in the fields that it cannot set.
//!
//! A witness must be made of such objects. In doubt the answer is that it cannot, which only loses a witness.

use std::sync::OnceLock;

use hangproof_bytecode::pool::Constant;
use hangproof_bytecode::{BOXES, Dispatch, Instruction, Kind, Type, access, split_descriptor};
use rustc_hash::FxHashMap;

use super::class::{Class, Field, Routine};
use super::program::Program;

/// The rules of each class, once a witness has needed them.
pub struct Construction(Vec<OnceLock<Box<Rules>>>);

struct Rules {
    most_instances: usize,
    /// The private fields that are only ever given constants, with those.
    constants: FxHashMap<String, Vec<i64>>,
    /// What each constructor puts into the fields of which that is plain to see.
    constructors: Vec<FxHashMap<String, Source>>,
}

#[derive(Clone, Copy)]
enum Source {
    Constant(i64),
    /// The parameter in this local, which any caller may choose.
    Parameter(u16),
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

    /// The only values that a field which is not final can have. None if it can have others.
    pub fn constants(&self, program: &Program, from: &Class, field: Field) -> Option<&[i64]> {
        let rules = field.has(access::PRIVATE).then(|| self.rules(program, from, field.owner))??;
        rules.constants.get(field.name).map(Vec::as_slice)
    }

    /// Whether one constructor of the class with this descriptor can give its final fields these values.
    pub fn can_construct(&self, program: &Program, from: &Class, descriptor: &str, values: &[(Field, i64)]) -> bool {
        let name = descriptor.trim_end_matches(';').strip_prefix('L').unwrap_or_default();
        let fits = |constructor: &FxHashMap<String, Source>| {
            let mut arguments = FxHashMap::default();
            values.iter().all(|&(field, value)| match constructor.get(field.name).filter(|_| field.owner == name) {
                Some(&Source::Constant(constant)) => value == constant,
                // The compiler passes an inner class its outer object, which is never null.
                Some(Source::Parameter(_)) if field.name.starts_with("this$") && value == 0 => false,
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
        fn host(class: &Class) -> &str {
            class.file.nest_host().unwrap_or(&class.name)
        }
        // No other code can reach the private members.
        let nest = program.classes.iter().filter(|other| host(other) == host(class));
        let code: Vec<_> = nest.flat_map(Class::routines).map(|it| (it, it.decoded().instructions)).collect();
        let constructors = class.routines().filter(|it| it.method.name == "<init>");
        Rules {
            most_instances: most_instances(class, &code),
            constants: constants(class, &code),
            constructors: constructors.map(sources).collect(),
        }
    }
}

fn most_instances(class: &Class, nest: &[(Routine, Vec<Instruction>)]) -> usize {
    let has = |flag| class.file.flags & flag != 0;
    let is_open =
        has(access::INTERFACE) || class.routines().any(|it| it.method.name == "<init>" && !it.has(access::PRIVATE));
    let constants = class.file.fields().flatten().filter(|field| field.flags & access::ENUM != 0).count();
    if has(access::ENUM) && class.file.superclass() == Some("java/lang/Enum") {
        return constants;
    } else if has(access::ENUM) || (class.file.is_sealed() && has(access::ABSTRACT)) {
        return 1;
    } else if is_open {
        return usize::MAX;
    }
    let made_by = |(routine, instructions): &(Routine, Vec<Instruction>)| {
        let is_new =
            |it: &&Instruction| matches!(it, Instruction::New(made) if routine.pool().class(*made) == Ok(&class.name));
        let count = instructions.iter().filter(is_new).count();
        // A method that makes one and keeps it in a static field may well do so only once.
        let is_once =
            routine.method.name == "<clinit>" || instructions.iter().any(|it| matches!(it, Instruction::PutStatic(_)));
        if is_once || count == 0 { count } else { usize::MAX }
    };
    nest.iter().map(made_by).fold(0, usize::saturating_add)
}

fn constants(class: &Class, nest: &[(Routine, Vec<Instruction>)]) -> FxHashMap<String, Vec<i64>> {
    let fields =
        class.file.fields().flatten().filter(|it| it.flags & (access::PRIVATE | access::FINAL) == access::PRIVATE);
    // Each field with its constants, and with whether an initialiser leaves it at zero.
    let mut found: FxHashMap<&str, (Vec<i64>, bool)> = fields.map(|field| (field.name, (Vec::new(), true))).collect();
    for (routine, instructions) in nest {
        for pair in instructions.windows(2) {
            let (Instruction::PutField(field) | Instruction::PutStatic(field)) = pair[1] else { continue };
            let Some(field) = routine.pool().member(field).ok().filter(|it| it.class == class.name) else { continue };
            match (constant(*routine, pair[0]), found.get_mut(field.name)) {
                (Some(value), Some((values, starts_at_zero))) => {
                    values.push(value);
                    *starts_at_zero &= !routine.method.name.starts_with('<');
                }
                _ => drop(found.remove(field.name)),
            }
        }
    }
    let with_zero =
        |(values, starts_at_zero): (Vec<i64>, bool)| values.into_iter().chain(starts_at_zero.then_some(0)).collect();
    found.into_iter().map(|(name, values)| (name.to_owned(), with_zero(values))).collect()
}

/// Only a constructor without branches is understood, and only one that calls nothing accepts every argument.
fn sources(constructor: Routine) -> FxHashMap<String, Source> {
    use Instruction as I;
    let (instructions, pool) = (constructor.decoded().instructions, constructor.pool());
    if instructions
        .iter()
        .any(|it| it.target().is_some() || matches!(it, I::Switch(_) | I::Throw | I::Store(..) | I::Increment(..)))
    {
        return FxHashMap::default();
    }
    let may_refuse = |instruction: &Instruction| match *instruction {
        I::Invoke(Dispatch::Special, method) => pool.member(method).is_ok_and(|call| call.descriptor != "()V"),
        I::Invoke(..) | I::NewArray(_) | I::NewReferenceArray(_) | I::Binary(..) => true,
        _ => false,
    };
    let is_free = !constructor.has(access::PRIVATE) && !instructions.iter().any(may_refuse);
    let source = |window: &[Instruction]| {
        let [I::Load(Kind::Reference, 0), value, I::PutField(field)] = *window else { return None };
        let field = pool.member(field).ok()?;
        let source = match value {
            I::Load(_, local) if is_free && parameter_at(constructor, local) == Some(field.descriptor) => {
                Source::Parameter(local)
            }
            _ => Source::Constant(constant(constructor, value)?),
        };
        Some((field.name.to_owned(), source))
    };
    instructions.windows(3).filter_map(source).collect()
}

/// The descriptor of the parameter in a constructor's local.
fn parameter_at(constructor: Routine<'_>, local: u16) -> Option<&str> {
    let mut next = 1;
    split_descriptor(&constructor.method.descriptor).ok()?.0.into_iter().find(|descriptor| {
        let is_wanted = next == usize::from(local);
        next += Type::of(descriptor).map_or(1, |it| it.kind().slots());
        is_wanted
    })
}

fn constant(routine: Routine, instruction: Instruction) -> Option<i64> {
    match instruction {
        Instruction::Null => Some(0),
        Instruction::Number(_, bits) => Some(bits),
        Instruction::Constant(index, _) => match routine.pool().constant(index) {
            Ok(Constant::Number(_, bits)) => Some(bits),
            _ => None,
        },
        _ => None,
    }
}
