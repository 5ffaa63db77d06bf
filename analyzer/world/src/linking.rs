//! From constant pool entries to classes, fields and methods. Whatever might make the JVM load a class or throw a
//! `LinkageError` is refused.

use std::rc::Rc;

use hangproof_bytecode::pool::Constant;
use hangproof_bytecode::{Kind, Signature, access};
use hangproof_trace::fact::{ClassId, Datum};
use hangproof_trace::question::Question;

use crate::World;
use crate::class::{Class, Field, FieldRef, Linked, Method, MethodRef};
use crate::classes::require_prepared;
use crate::{Refusal, refuse};

/// Returns the entry if it is already linked.
macro_rules! reuse {
    ($from:expr, $index:expr, $pattern:pat => $result:expr) => {
        if let Some(Some($pattern)) = $from.linked.borrow().get(usize::from($index)) {
            return Ok($result);
        }
    };
}

impl World {
    #[inline]
    pub fn link_class(&mut self, from: &Class, index: u16) -> Result<ClassId, Refusal> {
        reuse!(from, index, Linked::Class(class) => *class);
        let pool = self.classes.pool(from)?;
        let class = self.accessible_class(from, pool.class(index)?)?;
        remember(from, index, Linked::Class(class.id));
        Ok(class.id)
    }

    /// `None` for a constant that the JVM computes, until the thread has been seen to load it.
    #[inline]
    pub fn link_constant(&mut self, from: &Class, index: u16) -> Result<Option<Datum>, Refusal> {
        reuse!(from, index, Linked::Constant(datum) => Some(*datum));
        let pool = self.classes.pool(from)?;
        let datum = match pool.constant(index)? {
            Constant::Number(_, bits) => Datum::Bits(bits),
            Constant::String(units) => self.constant(Question::Intern(units))?,
            Constant::Class(_) => {
                let class = self.link_class(from, index)?;
                return Ok(Some(Datum::Object(self.classes.class(class)?.mirror)));
            }
            Constant::Computed(Kind::Reference) => match self.loaded_constant(from, index)? {
                Some(datum) => datum,
                None => return Ok(None),
            },
            Constant::Computed(_) => refuse!("{} loads a number that only the JVM can compute", from.java_name()),
        };
        remember(from, index, Linked::Constant(datum));
        Ok(Some(datum))
    }

    /// Also says whether `from` may write the field.
    #[inline]
    pub fn link_field(&mut self, from: &Class, index: u16) -> Result<(FieldRef, bool), Refusal> {
        reuse!(from, index, Linked::Field(field, is_writable) => (*field, *is_writable));
        self.link_field_anew(from, index)
    }

    fn link_field_anew(&mut self, from: &Class, index: u16) -> Result<(FieldRef, bool), Refusal> {
        let pool = self.classes.pool(from)?;
        let member = pool.member(index)?;
        let named = self.accessible_class(from, member.class)?;
        let Some(field) = self.find_field(&named, member.name, member.descriptor)? else {
            refuse!("{} shows no field {}", named.java_name(), member.name);
        };
        let owner = self.classes.class(field.reference.owner)?;
        self.require_access(from, &owner, field.modifiers, member.name)?;
        let is_writable = !field.has(access::FINAL) || owner.id == from.id;
        remember(from, index, Linked::Field(field.reference, is_writable));
        Ok((field.reference, is_writable))
    }

    fn find_field(&mut self, named: &Class, name: &str, descriptor: &str) -> Result<Option<Rc<Field>>, Refusal> {
        for class in named.lineage() {
            require_prepared(class)?;
            let is_wanted = |field: &&Rc<Field>| field.name == name && field.descriptor == descriptor;
            if let Some(field) = class.declared_fields.iter().find(is_wanted) {
                return Ok(Some(field.clone()));
            }
            for &interface in &class.interfaces {
                let interface = self.classes.class(interface)?;
                if let Some(field) = self.find_field(&interface, name, descriptor)? {
                    return Ok(Some(field));
                }
            }
        }
        Ok(None)
    }

    #[inline]
    pub fn link_method(&mut self, from: &Class, index: u16) -> Result<Rc<MethodRef>, Refusal> {
        reuse!(from, index, Linked::Method(method) => method.clone());
        self.link_method_anew(from, index)
    }

    fn link_method_anew(&mut self, from: &Class, index: u16) -> Result<Rc<MethodRef>, Refusal> {
        let pool = self.classes.pool(from)?;
        let member = pool.member(index)?;
        let named = self.accessible_class(from, member.class)?;
        let is_handle = named.is("java/lang/invoke/MethodHandle") || named.is("java/lang/invoke/VarHandle");
        let is_polymorphic = |method: &&Rc<Method>| {
            method.name == member.name && method.has(access::NATIVE) && method.has(access::VARARGS)
        };
        let polymorphic = self.classes.declared_methods(&named).filter(|_| is_handle).find(is_polymorphic).cloned();
        let linked = match polymorphic {
            Some(method) => MethodRef { named, method, polymorphic: Some(Signature::parse(member.descriptor)?) },
            None => {
                let method = self.classes.find_method(&named, member.name, member.descriptor)?;
                if named.is_interface() != member.is_of_interface
                    || (member.name == "<init>" && method.class.id != named.id)
                {
                    refuse!("{} was compiled against another {}", from.java_name(), named.java_name());
                }
                self.require_access(from, &method.class, method.modifiers, member.name)?;
                MethodRef { named, method, polymorphic: None }
            }
        };
        let linked = Rc::new(linked);
        remember(from, index, Linked::Method(linked.clone()));
        Ok(linked)
    }

    /// Refuses a class whose use would run an initialiser.
    #[inline]
    pub fn require_initialized(&mut self, id: ClassId) -> Result<(), Refusal> {
        if self.usable.contains(&id) {
            return Ok(());
        }
        let class = self.classes.class(id)?;
        if !class.is_prepared {
            refuse!("it would initialise {}", class.java_name());
        }
        if !self.is_initialized(&class)? {
            let interfaces = self.classes.all_interfaces(&class)?;
            for related in class.lineage().chain(interfaces.iter().map(|interface| &**interface)) {
                if self.classes.declared_method(related, "<clinit>", "()V").is_some()
                    && !self.is_initialized(related)?
                {
                    refuse!("it would initialise {}", class.java_name());
                }
            }
        }
        self.usable.insert(id);
        Ok(())
    }

    /// The thread that runs a class's initialiser may already use the class.
    fn is_initialized(&mut self, class: &Class) -> Result<bool, Refusal> {
        if self.snapshot.statics(class.id)?.is_initialized {
            return Ok(true);
        }
        let initializer = self.classes.declared_method(class, "<clinit>", "()V").map(|method| method.id);
        Ok(self.held()?.stack.frames.iter().any(|frame| Some(frame.method) == initializer))
    }

    fn accessible_class(&mut self, from: &Class, name: &str) -> Result<Rc<Class>, Refusal> {
        let class = self.resolve(Some(from), name)?;
        let mut named = class.clone();
        while let Some(component) = named.component {
            named = self.classes.class(component)?;
        }
        // The flags of a nested class are those of its source, where protected means public to the JVM.
        let is_public = named.modifiers & (access::PUBLIC | access::PROTECTED) != 0;
        let is_exported = !named.is_jdk() || from.is_jdk() || !is_internal(named.package());
        if is_trusted(from) || named.is_primitive || named.shares_package(from) || (is_public && is_exported) {
            return Ok(class);
        }
        refuse!("{} may have no access to {}", from.java_name(), named.java_name())
    }

    fn require_access(&mut self, from: &Class, owner: &Class, modifiers: u16, name: &str) -> Result<(), Refusal> {
        let has = |flag| modifiers & flag != 0;
        let is_allowed = if has(access::PUBLIC) || owner.id == from.id || is_trusted(from) {
            true
        } else if has(access::PRIVATE) {
            owner.shares_package(from) && (from.is_hidden() || self.nest_host(owner)? == self.nest_host(from)?)
        } else {
            owner.shares_package(from) || (has(access::PROTECTED) && from.lineage().any(|class| class.id == owner.id))
        };
        if !is_allowed {
            refuse!("{} may have no access to {}.{name}", from.java_name(), owner.java_name());
        }
        Ok(())
    }

    fn nest_host(&mut self, class: &Class) -> Result<String, Refusal> {
        Ok(self.classes.class_file(class)?.nest_host().unwrap_or(&class.name).to_owned())
    }
}

/// The JDK's own code was compiled against the JDK that runs, and its reflection accessors may touch anything.
fn is_trusted(from: &Class) -> bool {
    from.is_jdk()
        || from.extends("jdk/internal/reflect/MagicAccessorImpl")
        || from.extends("sun/reflect/MagicAccessorImpl")
}

fn is_internal(package: &str) -> bool {
    let is_unsupported = matches!(package, "sun/misc" | "sun/reflect");
    (package.starts_with("sun/") && !is_unsupported) || package.split('/').any(|part| part == "internal")
}

fn remember(from: &Class, index: u16, linked: Linked) {
    let mut table = from.linked.borrow_mut();
    if table.len() <= usize::from(index) {
        table.resize(usize::from(index) + 1, None);
    }
    table[usize::from(index)] = Some(linked);
}
