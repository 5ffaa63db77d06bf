//! The checks that the JVM makes when it links a class or a member. Each refuses unless it is sure to pass. The agent
//! sees to class loaders and modules.

use std::rc::Rc;

use hangproof_bytecode::{Type, access, split_descriptor};
use hangproof_trace::fact::Datum;
use hangproof_trace::question::Question;

use crate::World;
use crate::class::{Class, FieldRef, Method};
use crate::classes::class_name;
use crate::{Refusal, refuse};

/// A field or method that a pool entry has led to.
pub(super) struct Member<'a> {
    /// The class in the entry.
    pub named: &'a Class,
    /// The entry's place in the pool.
    pub index: u16,
    pub owner: &'a Class,
    pub name: &'a str,
    pub descriptor: &'a str,
    pub modifiers: u16,
}

impl World {
    pub(super) fn accessible_class(&mut self, from: &Class, name: &str) -> Result<Rc<Class>, Refusal> {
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

    /// To link a call site, the JVM resolves its bootstrap method and each class in its method types.
    pub fn require_linkable(&mut self, from: &Class, bootstrap: &str, types: &[&str]) -> Result<(), Refusal> {
        self.require_resolvable(from, bootstrap)?;
        for descriptor in types {
            classes_in(descriptor)?.into_iter().try_for_each(|name| self.require_resolvable(from, name))?;
        }
        Ok(())
    }

    /// For a class that the JVM resolves although the machine has no use for it.
    pub fn require_resolvable(&mut self, from: &Class, name: &str) -> Result<(), Refusal> {
        if from.is_jdk() || self.lacks_resolution(from, name) {
            Ok(())
        } else {
            self.accessible_class(from, name).map(drop)
        }
    }

    pub(super) fn require_access(&mut self, from: &Class, member: &Member) -> Result<(), Refusal> {
        let &Member { named, owner, name, modifiers, .. } = member;
        let has = |flag| modifiers & flag != 0;
        let extends = |class: &Class, ancestor: &Class| class.lineage().any(|it| it.id == ancestor.id);
        let is_allowed = if has(access::PUBLIC) || owner.id == from.id || is_trusted(from) {
            true
        } else if has(access::PRIVATE) {
            owner.shares_package(from) && self.are_nestmates(from, owner)?
        } else {
            let is_related = has(access::STATIC) || extends(from, named) || extends(named, from);
            let is_array_clone = named.element.is_some() && name == "clone";
            owner.shares_package(from)
                || is_array_clone
                || (has(access::PROTECTED) && extends(from, owner) && is_related)
        };
        if !is_allowed {
            refuse!("{} may have no access to {}.{name}", from.java_name(), owner.java_name());
        }
        self.require_same_classes(from, member)
    }

    pub fn may_write_final(&mut self, method: &Method, field: FieldRef) -> Result<bool, Refusal> {
        /// From JDK 9's class files on, only an initialiser may.
        const FIRST_STRICT_VERSION: u16 = 53;
        let initializer = if field.is_static { "<clinit>" } else { "<init>" };
        Ok(field.owner == method.class.id
            && (method.name == initializer
                || self.link.lacks(&Question::ClassFile(field.owner))
                || self.classes.class_file(&method.class)?.major_version < FIRST_STRICT_VERSION))
    }

    fn are_nestmates(&mut self, from: &Class, owner: &Class) -> Result<bool, Refusal> {
        // The JVM does not show the nest of a hidden class. A lambda's was checked when its method handle was made.
        if from.is_hidden() {
            return Ok(from.lambda_host().is_some());
        }
        let host = self.classes.class_file(from)?.nest_host().unwrap_or(&from.name).to_owned();
        if host != self.classes.class_file(owner)?.nest_host().unwrap_or(&owner.name) {
            return Ok(false);
        }
        let file = match [from, owner].into_iter().find(|class| class.name == host) {
            Some(host) => self.classes.class_file(host)?,
            None if self.lacks_resolution(from, &host) => return Ok(true),
            None => {
                let host = self.resolve(Some(from), &host)?;
                if !host.shares_package(from) {
                    return Ok(false);
                }
                if self.link.lacks(&Question::ClassFile(host.id)) {
                    return Ok(true);
                }
                self.classes.class_file(&host)?
            }
        };
        Ok([from, owner].iter().all(|class| class.name == host || file.has_nest_member(&class.name)))
    }

    /// Two loaders must mean the same classes by the names in a member's descriptor (5.3.4).
    fn require_same_classes(&mut self, from: &Class, member: &Member) -> Result<(), Refusal> {
        if from.loader == member.owner.loader || from.is_jdk() {
            return Ok(());
        }
        for name in classes_in(member.descriptor)?.into_iter().filter(|name| !name.starts_with("java/")) {
            let count = Question::CountLoaded(name.to_owned());
            if self.link.lacks(&count) {
                continue;
            }
            if matches!(self.constant(count)?, Datum::Bits(0 | 1)) {
                let is_fixed = |it: &Class| self.lacks_resolution(it, name) || self.resolve(Some(it), name).is_ok();
                if ![from, member.owner].into_iter().all(is_fixed) {
                    self.open_links.insert((from.id, member.index));
                }
                continue;
            }
            if self.resolve(Some(from), name)?.id != self.resolve(Some(member.owner), name)?.id {
                let [from, owner] = [from, member.owner].map(Class::java_name);
                refuse!("{from} and {owner} mean different classes by {}", name.replace('/', "."));
            }
        }
        Ok(())
    }

    /// Whether this entry, which can be linked now, may fail once one of the two loaders has loaded another class.
    #[inline]
    pub fn is_link_open(&self, from: &Class, index: u16) -> bool {
        !self.open_links.is_empty() && self.open_links.contains(&(from.id, index))
    }

    fn lacks_resolution(&self, from: &Class, name: &str) -> bool {
        self.link.lacks(&Question::Resolve { from: Some(from.id), name: name.to_owned() })
    }
}

/// The classes in a field's or a method's descriptor. An array counts as its element.
fn classes_in(descriptor: &str) -> Result<Vec<&str>, Refusal> {
    let (mut types, last) =
        if descriptor.starts_with('(') { split_descriptor(descriptor)? } else { (Vec::new(), descriptor) };
    types.push(last);
    let elements = types.into_iter().map(|it| it.trim_start_matches('['));
    Ok(elements.filter(|it| Type::of(it) == Some(Type::Reference)).map(class_name).collect())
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
