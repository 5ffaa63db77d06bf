//! Classes, fields and methods, named by the JVM's identity.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use hangproof_bytecode::class_file::{ClassFile, Handler};
use hangproof_bytecode::flow::{Flow, Loop};
use hangproof_bytecode::pool::Pool;
use hangproof_bytecode::{Code, Kind, Signature, Type, access};
use hangproof_trace::event::Place;
use hangproof_trace::fact::{ClassId, Datum, Layout, Loader, MethodId, ObjectId};

use crate::Refusal;

pub struct Class {
    pub id: ClassId,
    /// `java/lang/String`. An array or a primitive goes by its descriptor.
    pub name: String,
    pub mirror: ObjectId,
    pub loader: Loader,
    /// The boot loader defined it, but it is the application's.
    pub is_on_boot_path: bool,
    pub modifiers: u16,
    pub is_primitive: bool,
    /// A class that is only loaded shows no members and no interfaces.
    pub is_prepared: bool,
    pub superclass: Option<Rc<Class>>,
    pub interfaces: Vec<ClassId>,
    pub component: Option<ClassId>,
    /// The type of an array's elements.
    pub element: Option<Type>,
    pub source_file: Option<String>,
    pub declared_fields: Vec<Rc<Field>>,
    /// The fields of an instance, by slot.
    pub slots: Vec<Rc<Field>>,
    /// The static fields, by slot.
    pub statics: Vec<Rc<Field>>,
    pub methods: Vec<MethodId>,
    /// Whether it or a superclass overrides `finalize`.
    pub has_finalizer: bool,
    pub(super) pool: OnceCell<Rc<Pool>>,
    pub(super) file: OnceCell<Result<Rc<ClassFile>, Refusal>>,
    pub(super) layout: OnceCell<Rc<Layout>>,
    pub(super) array: OnceCell<ClassId>,
    /// By constant pool index.
    pub(super) linked: RefCell<Vec<Option<Linked>>>,
}

pub struct Field {
    pub name: String,
    pub descriptor: String,
    pub modifiers: u16,
    pub reference: FieldRef,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FieldRef {
    pub owner: ClassId,
    pub slot: u32,
    pub declared: Type,
    pub is_static: bool,
}

pub struct Method {
    pub id: MethodId,
    pub class: Rc<Class>,
    pub name: String,
    pub descriptor: String,
    pub modifiers: u16,
    pub signature: Signature,
    /// With the receiver.
    pub argument_slots: usize,
    pub(super) body: OnceCell<Rc<Body>>,
}

pub struct Body {
    pub code: Code,
    pub max_locals: usize,
    pub(super) bytes: Vec<u8>,
    pub(super) lines: Vec<(u16, u32)>,
    pub(super) handlers: OnceCell<Rc<[Handler]>>,
    pub(super) loops: OnceCell<Rc<(Flow, Vec<Loop>)>>,
}

/// What an entry of a constant pool stands for.
#[derive(Clone)]
pub(super) enum Linked {
    Class(ClassId),
    /// And whether it is final.
    Field(FieldRef, bool),
    Method(Rc<MethodRef>),
    Constant(Datum),
}

pub struct MethodRef {
    pub named: Rc<Class>,
    pub method: Rc<Method>,
    /// The types at the call, if the method is one of those that take any.
    pub polymorphic: Option<Signature>,
}

impl Class {
    pub fn is_interface(&self) -> bool {
        self.modifiers & access::INTERFACE != 0 && self.element.is_none()
    }

    pub fn is_hidden(&self) -> bool {
        self.name.contains('.')
    }

    /// For a class that the JVM made for a lambda, the name of the class that has the lambda.
    pub fn lambda_host(&self) -> Option<&str> {
        self.name.rsplit_once("$$Lambda").map(|(host, _)| host).filter(|_| self.is_hidden() && self.element.is_none())
    }

    /// Whether both are classes of lambdas, and nothing about them shows that they are of different call sites.
    pub fn is_twin_lambda(&self, other: &Class) -> bool {
        self.lambda_host().is_some_and(|host| other.lambda_host() == Some(host))
            && (self.loader, &self.interfaces, self.slots.len()) == (other.loader, &other.interfaces, other.slots.len())
    }

    pub fn is_jdk(&self) -> bool {
        !matches!(self.loader, Loader::Other(_)) && !self.is_on_boot_path
    }

    /// Whether this is the JDK's class of that name.
    pub fn is(&self, name: &str) -> bool {
        self.loader == Loader::Boot && self.name == name
    }

    pub fn extends(&self, name: &str) -> bool {
        self.lineage().any(|class| class.is(name))
    }

    /// This class and its superclasses.
    pub fn lineage(&self) -> impl Iterator<Item = &Class> {
        std::iter::successors(Some(self), |class| class.superclass.as_deref())
    }

    pub fn package(&self) -> &str {
        self.name.rsplit_once('/').map_or("", |(package, _)| package)
    }

    /// The start of its package, such as `com/acme`, which mostly tells one library or application from another.
    pub fn family(&self) -> &str {
        let package = self.package();
        package.match_indices('/').nth(1).map_or(package, |(end, _)| &package[..end])
    }

    pub fn shares_package(&self, other: &Class) -> bool {
        self.loader == other.loader && self.package() == other.package()
    }

    /// As `Class.getName` gives it.
    pub fn java_name(&self) -> String {
        if self.is_primitive {
            return Type::of(&self.name).map_or("void", |primitive| primitive.names().1).to_owned();
        }
        let swap = |letter| match letter {
            '/' => '.',
            '.' => '/',
            other => other,
        };
        self.name.chars().map(swap).collect()
    }

    /// The instance field of this name that is declared highest, so that a subclass cannot hide one of the JDK's.
    pub fn slot(&self, name: &str) -> Option<FieldRef> {
        self.slots.iter().find(|field| field.name == name).map(|field| field.reference)
    }

    pub fn static_field(&self, name: &str) -> Option<FieldRef> {
        self.statics.iter().find(|field| field.name == name).map(|field| field.reference)
    }
}

impl Field {
    pub fn has(&self, flag: u16) -> bool {
        self.modifiers & flag != 0
    }
}

impl Method {
    pub fn has(&self, flag: u16) -> bool {
        self.modifiers & flag != 0
    }

    /// With the receiver.
    pub fn argument_kinds(&self) -> impl Iterator<Item = Kind> {
        let receiver = (!self.has(access::STATIC)).then_some(Kind::Reference);
        receiver.into_iter().chain(self.signature.parameters.iter().map(|parameter| parameter.kind()))
    }

    pub fn place(&self, body: &Body, index: u32) -> Place {
        Place { method: self.id, pc: body.code.offsets[index as usize] }
    }
}

impl std::fmt::Display for Method {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}.{}", self.class.java_name(), self.name)
    }
}

impl Body {
    pub fn line(&self, pc: u16) -> Option<u32> {
        self.lines.iter().filter(|&&(start, _)| start <= pc).max_by_key(|&&(start, _)| start).map(|&(_, line)| line)
    }
}
