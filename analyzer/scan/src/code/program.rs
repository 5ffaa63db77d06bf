//! The scanned classes, and what their references to one another resolve to.

use std::collections::BTreeSet;
use std::iter;
use std::sync::OnceLock;

use hangproof_bytecode::class_file::{ClassFile, MethodCode};
use hangproof_bytecode::pool::{MemberName, Pool};
use hangproof_bytecode::{Dispatch, Malformed, access};
use rustc_hash::FxHashMap;

use super::Body;
use super::effects::Summaries;
use super::targets::Offers;

/// Corrupt classes can extend one another in a circle.
const ANCESTOR_LIMIT: usize = 64;

pub struct Program {
    pub classes: Vec<Class>,
    pub(super) offers: Offers,
    /// Where several classes have one name, any of them may be the one that is loaded.
    by_name: FxHashMap<String, Vec<usize>>,
}

pub struct Class {
    pub name: String,
    pub descriptor: String,
    /// The file, or the archive and its entry.
    pub origin: String,
    pub file: ClassFile,
    methods: Vec<Method>,
    /// The position of `<clinit>` among the methods.
    initialiser: Option<usize>,
    ancestors: OnceLock<Box<[usize]>>,
}

pub struct Method {
    pub name: String,
    pub descriptor: String,
    pub summaries: Summaries,
    flags: u16,
    position: usize,
    body: OnceLock<Option<Box<Body>>>,
}

/// A method with its class.
#[derive(Clone, Copy)]
pub struct Routine<'a> {
    pub class: &'a Class,
    pub method: &'a Method,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Field<'a> {
    pub owner: &'a str,
    pub name: &'a str,
    pub descriptor: &'a str,
    pub flags: u16,
}

impl Class {
    pub fn parse(origin: &str, bytes: &[u8]) -> Result<Class, Malformed> {
        let file = ClassFile::parse(bytes)?;
        file.fields().try_for_each(|field| field.map(drop))?;
        let methods = file.methods().enumerate().map(|(position, declaration)| {
            declaration.map(|declaration| Method {
                name: declaration.name.to_owned(),
                descriptor: declaration.descriptor.to_owned(),
                summaries: Summaries::default(),
                flags: declaration.flags,
                position,
                body: OnceLock::new(),
            })
        });
        let methods: Vec<Method> = methods.collect::<Result<_, _>>()?;
        let initialiser = methods.iter().position(|method| method.name == "<clinit>");
        let name = file.name()?.to_owned();
        let (descriptor, origin) = (format!("L{name};"), origin.to_owned());
        Ok(Class { descriptor, name, origin, methods, initialiser, ancestors: OnceLock::new(), file })
    }

    pub(super) fn routine(&self, name: &str, descriptor: &str) -> Option<Routine<'_>> {
        self.routines().find(|it| it.method.name == name && it.method.descriptor == descriptor)
    }

    pub(super) fn initialiser(&self) -> Option<Routine<'_>> {
        Some(Routine { class: self, method: &self.methods[self.initialiser?] })
    }

    pub fn routines(&self) -> impl Iterator<Item = Routine<'_>> {
        self.methods.iter().map(|method| Routine { class: self, method })
    }
}

impl<'a> Routine<'a> {
    pub fn has(self, flag: u16) -> bool {
        self.method.flags & flag != 0
    }

    pub fn pool(self) -> &'a Pool {
        self.class.file.pool()
    }

    pub fn code(self) -> Option<MethodCode<'a>> {
        self.class.file.code_at(self.method.position)
    }

    /// The body, if it is short and without loops, so that a call can be followed through it.
    pub fn small_body(self) -> Option<&'a Body> {
        const LIMIT: usize = 120;
        let decode = || {
            self.code().filter(|code| code.bytes().len() <= LIMIT && !self.has(access::SYNCHRONIZED))?;
            let body = Body::of(self).ok()??;
            (body.loops.is_empty() && body.obstacle.is_none()).then(|| Box::new(body))
        };
        self.method.body.get_or_init(decode).as_deref()
    }
}

impl Program {
    pub fn new(classes: Vec<Class>) -> Program {
        let mut by_name = FxHashMap::<String, Vec<usize>>::default();
        for (position, class) in classes.iter().enumerate() {
            by_name.entry(class.name.clone()).or_default().push(position);
        }
        Program { offers: Offers::of(&classes), classes, by_name }
    }

    /// Every version of the named class, and of all that it extends or implements.
    pub(super) fn ancestors<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a Class> + use<'a> {
        let versions = |name: &str| self.by_name.get(name).map_or(&[][..], Vec::as_slice);
        let search = || {
            let (mut found, mut pending) = (BTreeSet::new(), versions(name).to_vec());
            while let Some(position) = pending.pop() {
                let file = &self.classes[position].file;
                if found.insert(position) {
                    pending.extend(file.superclass().into_iter().chain(file.interfaces()).flat_map(versions));
                }
            }
            found.into_iter().collect()
        };
        let positions = versions(name).first().map(|&first| self.classes[first].ancestors.get_or_init(search));
        positions.into_iter().flatten().map(|&position| &self.classes[position])
    }

    /// The named class and its superclasses, as far as they were scanned, and in one version.
    pub(super) fn lineage<'a>(&'a self, from: &'a Class, name: &str) -> impl Iterator<Item = &'a Class> {
        let find = move |name: &str| match self.by_name.get(name)?[..] {
            _ if name == from.name => Some(from),
            [only] => Some(&self.classes[only]),
            _ => None,
        };
        iter::successors(find(name), move |class| find(class.file.superclass()?)).take(ANCESTOR_LIMIT)
    }

    /// A field whose declaration was not scanned counts as volatile, which promises nothing.
    pub fn field<'a>(&'a self, from: &'a Class, member: MemberName<'a>, is_static: bool) -> Field<'a> {
        let MemberName { name, descriptor, .. } = member;
        for class in self.lineage(from, member.class) {
            if let Some(found) = class.file.fields().flatten().find(|it| it.name == name && it.descriptor == descriptor)
            {
                return Field { owner: &class.name, name, descriptor, flags: found.flags };
            }
            // The JVM would look among the constants of the interfaces first.
            if is_static && class.file.has_interfaces {
                break;
            }
        }
        Field { owner: member.class, name, descriptor, flags: access::VOLATILE }
    }

    /// The method that a call names, and whether it is certain that no other overrides it.
    pub fn callee<'a>(
        &'a self,
        from: &'a Class,
        dispatch: Dispatch,
        member: MemberName<'_>,
    ) -> Option<(Routine<'a>, bool)> {
        let callee =
            self.lineage(from, member.class).find_map(|class| class.routine(member.name, member.descriptor))?;
        let is_certain = match dispatch {
            _ if callee.has(access::STATIC) == dispatch.has_receiver() => false,
            Dispatch::Static => true,
            // The JVM starts a `super` call's search at the direct superclass, whichever ancestor it names.
            Dispatch::Special => {
                member.name == "<init>" || member.class == from.name || Some(member.class) == from.file.superclass()
            }
            _ => callee.has(access::PRIVATE | access::FINAL) || callee.class.file.flags & access::FINAL != 0,
        };
        Some((callee, is_certain))
    }
}
