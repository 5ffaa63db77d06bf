//! Finding classes, and how they relate.

use std::rc::Rc;

use hangproof_bytecode::class_file::ClassFile;
use hangproof_bytecode::pool::Pool;
use hangproof_bytecode::{Signature, Type, access};
use hangproof_trace::fact::{self, ClassId, Fact, Layout, Loader, MethodId};
use hangproof_trace::question::Question;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ask;
use crate::class::{Class, Field, FieldRef, Method};
use crate::link::{SharedLink, entry, wrong_answer};
use crate::{Refusal, refusal, refuse};

/// No real hierarchy is this deep, but a damaged one may be circular.
const DEPTH_LIMIT: u32 = 300;

/// The classes and the code that have been asked for in this check.
pub struct Classes {
    pub(super) link: SharedLink,
    classes: Vec<Option<Rc<Class>>>,
    pub(super) methods: FxHashMap<MethodId, Rc<Method>>,
    resolved: FxHashMap<(Option<ClassId>, String), Rc<Class>>,
    subtypes: FxHashMap<(ClassId, ClassId), bool>,
    pub(super) selected: FxHashMap<(ClassId, MethodId), Rc<Method>>,
    /// The classes that the machine has given to lambdas, each in place of one that does the same.
    pub stand_in_lambdas: FxHashSet<ClassId>,
}

impl Classes {
    pub(super) fn new(link: SharedLink) -> Classes {
        let (classes, methods, resolved, subtypes, selected, stand_in_lambdas) = Default::default();
        Classes { link, classes, methods, resolved, subtypes, selected, stand_in_lambdas }
    }

    #[inline]
    pub fn class(&mut self, id: ClassId) -> Result<Rc<Class>, Refusal> {
        self.class_below(id, 0)
    }

    #[inline]
    fn class_below(&mut self, id: ClassId, subclasses: u32) -> Result<Rc<Class>, Refusal> {
        match self.classes.get(id.0 as usize) {
            Some(Some(class)) => Ok(class.clone()),
            _ => self.fetch_class(Question::Class(id), subclasses),
        }
    }

    pub(super) fn fetch_class(&mut self, question: Question, subclasses: u32) -> Result<Rc<Class>, Refusal> {
        let (fact, is_prepared) = match self.link.ask(question)?.pop() {
            Some(Fact::Class(class)) if subclasses < DEPTH_LIMIT => (class, true),
            Some(Fact::Unprepared(class)) if subclasses < DEPTH_LIMIT => (class, false),
            _ => return Err(wrong_answer()),
        };
        if let Some(known) = entry(&mut self.classes, fact.id.0)?.as_ref().filter(|known| known.is_prepared) {
            return Ok(known.clone());
        }
        let superclass = fact.superclass.map(|id| self.class_below(id, subclasses + 1)).transpose()?;
        let class = Rc::new(describe(&fact, is_prepared, superclass)?);
        for (id, member) in fact.methods {
            let signature = Signature::parse(&member.descriptor)?;
            let method = Method {
                id,
                class: class.clone(),
                argument_slots: signature.slots() + usize::from(member.modifiers & access::STATIC == 0),
                signature,
                name: member.name,
                descriptor: member.descriptor,
                modifiers: member.modifiers,
                body: Default::default(),
            };
            self.methods.insert(id, Rc::new(method));
        }
        Ok(entry(&mut self.classes, fact.id.0)?.insert(class).clone())
    }

    /// The class that `from`'s loader, or else the boot loader, knows by this name. Of arrays, only a primitive's will do.
    pub fn named(&mut self, from: Option<&Class>, name: &str) -> Result<Rc<Class>, Refusal> {
        let is_boot = from.is_none_or(|from| from.loader == Loader::Boot && from.is_jdk() && !from.is_hidden());
        let key = (from.filter(|_| !is_boot).map(|from| from.id), name.to_owned());
        if let Some(class) = self.resolved.get(&key) {
            return Ok(class.clone());
        }
        let class = self.fetch_class(Question::Resolve { from: key.0, name: key.1.clone() }, 0)?;
        self.resolved.insert(key, class.clone());
        Ok(class)
    }

    pub fn boot_class(&mut self, name: &str) -> Result<Rc<Class>, Refusal> {
        self.named(None, name)
    }

    pub fn array_of(&mut self, component: &Class) -> Result<Rc<Class>, Refusal> {
        if let Some(&array) = component.array.get() {
            return self.class(array);
        }
        let array = self.fetch_class(Question::ArrayOf(component.id), 0)?;
        component.array.get_or_init(|| array.id);
        Ok(array)
    }

    pub fn is_subtype(&mut self, class: ClassId, target: ClassId) -> Result<bool, Refusal> {
        if self.stand_in_lambdas.contains(&class) && self.class(target)?.lambda_host().is_some() {
            refuse!("it tests whether a lambda has the class of another, which cannot be told without its steps");
        }
        if class == target {
            return Ok(true);
        }
        if let Some(&known) = self.subtypes.get(&(class, target)) {
            return Ok(known);
        }
        let (sub, sup) = (self.class(class)?, self.class(target)?);
        let is_subtype = match (sub.component, sup.component) {
            _ if sub.is_primitive || sup.is_primitive => false,
            _ if sup.is("java/lang/Object") => true,
            (Some(component), Some(wanted)) => self.is_subtype(component, wanted)?,
            (Some(_), None) => sup.is("java/lang/Cloneable") || sup.is("java/io/Serializable"),
            (None, _) if sup.is_interface() => self.all_interfaces(&sub)?.iter().any(|found| found.id == target),
            (None, _) => sub.lineage().any(|class| class.id == target),
        };
        self.subtypes.insert((class, target), is_subtype);
        Ok(is_subtype)
    }

    /// Each interface that the class or its superclasses implement, directly or not, once.
    pub fn all_interfaces(&mut self, class: &Class) -> Result<Vec<Rc<Class>>, Refusal> {
        require_prepared(class)?;
        let mut pending: Vec<ClassId> = class.lineage().flat_map(|class| class.interfaces.clone()).collect();
        let mut found: Vec<Rc<Class>> = Vec::new();
        while let Some(id) = pending.pop() {
            if found.iter().all(|interface| interface.id != id) {
                let interface = self.class(id)?;
                require_prepared(&interface)?;
                pending.extend(&interface.interfaces);
                found.push(interface);
            }
        }
        Ok(found)
    }

    pub fn field(&mut self, field: FieldRef) -> Result<Rc<Field>, Refusal> {
        let owner = self.class(field.owner)?;
        let fields = if field.is_static { &owner.statics } else { &owner.slots };
        fields.get(field.slot as usize).cloned().ok_or_else(wrong_answer)
    }

    pub fn pool(&mut self, class: &Class) -> Result<Rc<Pool>, Refusal> {
        if let Some(pool) = class.pool.get() {
            return Ok(pool.clone());
        }
        let pool = Pool::parse(&ask!(self.link, Question::ConstantPool(class.id), ConstantPool)?)?;
        Ok(class.pool.get_or_init(|| Rc::new(pool)).clone())
    }

    pub fn class_file(&mut self, class: &Class) -> Result<Rc<ClassFile>, Refusal> {
        let fetch = || Ok(Rc::new(ClassFile::parse(&ask!(self.link, Question::ClassFile(class.id), ClassFile)?)?));
        class.file.get_or_init(fetch).clone()
    }

    pub fn layout(&mut self, class: &Class) -> Result<Rc<Layout>, Refusal> {
        if let Some(layout) = class.layout.get() {
            return Ok(layout.clone());
        }
        let layout = ask!(self.link, Question::Layout(class.id), Layout)?;
        Ok(class.layout.get_or_init(|| Rc::new(layout)).clone())
    }
}

pub(super) fn require_prepared(class: &Class) -> Result<(), Refusal> {
    if class.is_prepared { Ok(()) } else { Err(refusal!("{} is not linked yet", class.java_name())) }
}

/// `Ljava/lang/String;` without its wrapping. Any other descriptor is its own name.
pub fn class_name(descriptor: &str) -> &str {
    descriptor.strip_prefix('L').and_then(|name| name.strip_suffix(';')).unwrap_or(descriptor)
}

fn describe(fact: &fact::Class, is_prepared: bool, superclass: Option<Rc<Class>>) -> Result<Class, Refusal> {
    let name = class_name(&fact.signature);
    let mut slots = superclass.as_ref().map_or_else(Vec::new, |superclass| superclass.slots.clone());
    let (mut statics, mut declared_fields) = (Vec::new(), Vec::new());
    for member in &fact.fields {
        let is_static = member.modifiers & access::STATIC != 0;
        let siblings = if is_static { &mut statics } else { &mut slots };
        let reference = FieldRef {
            owner: fact.id,
            slot: siblings.len() as u32,
            declared: Type::of(&member.descriptor).ok_or_else(wrong_answer)?,
            is_static,
        };
        let (name, descriptor) = (member.name.clone(), member.descriptor.clone());
        let field = Rc::new(Field { name, descriptor, modifiers: member.modifiers, reference });
        siblings.push(field.clone());
        declared_fields.push(field);
    }
    let declares_finalizer =
        fact.methods.iter().any(|(_, method)| method.name == "finalize" && method.descriptor == "()V");
    Ok(Class {
        id: fact.id,
        name: name.to_owned(),
        mirror: fact.mirror,
        loader: if fact.loader == Loader::BootPath { Loader::Boot } else { fact.loader },
        is_on_boot_path: fact.loader == Loader::BootPath,
        modifiers: fact.modifiers,
        is_primitive: fact.signature.len() == 1,
        is_prepared,
        has_finalizer: superclass.as_ref().is_some_and(|superclass| superclass.has_finalizer || declares_finalizer),
        superclass,
        interfaces: fact.interfaces.clone(),
        component: fact.component,
        element: fact.signature.strip_prefix('[').and_then(Type::of),
        source_file: fact.source_file.clone(),
        declared_fields,
        slots,
        statics,
        methods: fact.methods.iter().map(|&(id, _)| id).collect(),
        pool: Default::default(),
        file: Default::default(),
        layout: Default::default(),
        array: Default::default(),
        linked: Default::default(),
    })
}
