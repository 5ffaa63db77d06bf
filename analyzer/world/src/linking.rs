//! From constant pool entries to classes, fields and methods. Whatever might make the JVM load a class or throw a
//! `LinkageError` is refused.

use std::rc::Rc;

use hangproof_bytecode::pool::Constant;
use hangproof_bytecode::{Kind, Signature, access};
use hangproof_trace::fact::{ClassId, Datum};

use crate::World;
use crate::access::Member;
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
            Constant::String(units) => Datum::Object(self.literal(from.id, index, units)?),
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

    /// Also says whether the field is final.
    #[inline]
    pub fn link_field(&mut self, from: &Class, index: u16) -> Result<(FieldRef, bool), Refusal> {
        reuse!(from, index, Linked::Field(field, is_final) => (*field, *is_final));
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
        let (name, descriptor, modifiers) = (member.name, member.descriptor, field.modifiers);
        self.require_access(from, &Member { named: &named, index, owner: &owner, name, descriptor, modifiers })?;
        let is_final = field.has(access::FINAL);
        remember(from, index, Linked::Field(field.reference, is_final));
        Ok((field.reference, is_final))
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
                let (name, descriptor, modifiers) = (member.name, member.descriptor, method.modifiers);
                self.require_access(
                    from,
                    &Member { named: &named, index, owner: &method.class, name, descriptor, modifiers },
                )?;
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
}

fn remember(from: &Class, index: u16, linked: Linked) {
    let mut table = from.linked.borrow_mut();
    if table.len() <= usize::from(index) {
        table.resize(usize::from(index) + 1, None);
    }
    table[usize::from(index)] = Some(linked);
}
