//! Classes, fields and methods as JVMTI describes them. Nothing here loads or initialises a class.

use std::ffi::CString;
use std::ptr;

use hangproof_bytecode::{Code, Instruction};
use hangproof_trace::fact::Member;
use jvmti_bindings::sys::jni::{jint, jmethodID};
use jvmti_bindings::sys::jvmti::*;

use super::handles::raw_or_null;
use super::{Env, Failure, Field, Kind, Local, Object, Result};

const STATIC: u16 = 0x0008;

/// HotSpot refuses the id of a method whose class has been unloaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Method(jmethodID);

// SAFETY: A method id is valid on every thread.
unsafe impl Send for Method {}
// SAFETY: As above, and it is never changed.
unsafe impl Sync for Method {}

impl Method {
    pub(super) fn from_raw(id: jmethodID) -> Method {
        Method(id)
    }

    pub(super) fn raw(self) -> jmethodID {
        self.0
    }

    #[cfg(test)]
    pub fn imaginary(number: usize) -> Method {
        Method(ptr::without_provenance_mut(number))
    }
}

impl<'t> Env<'t> {
    pub fn class_of(self, object: &Object) -> Local<'t> {
        self.own(self.with_sure_jni(|jni| jni.get_object_class(object.as_jni()))).expect("every object has a class")
    }

    pub fn is_instance(self, object: &Object, class: &Object) -> bool {
        self.with_sure_jni(|jni| jni.is_instance_of(object.as_jni(), class.as_class()))
    }

    pub fn is_subclass(self, class: &Object, ancestor: &Object) -> bool {
        self.with_sure_jni(|jni| jni.is_assignable_from(class.as_class(), ancestor.as_class()))
    }

    pub fn superclass(self, class: &Object) -> Option<Local<'t>> {
        self.own(self.with_sure_jni(|jni| jni.get_superclass(class.as_class()))?)
    }

    pub fn interfaces(self, class: &Object) -> Result<Vec<Local<'t>>> {
        // SAFETY: The function returns a list of new local references.
        unsafe { self.locals(|count, list| jvmti!(self.jvmti, GetImplementedInterfaces, class.0, count, list)) }
    }

    pub fn loaded_classes(self) -> Result<Vec<Local<'t>>> {
        // SAFETY: The function returns a list of new local references.
        unsafe { self.locals(|count, list| jvmti!(self.jvmti, GetLoadedClasses, count, list)) }
    }

    /// The classes that this loader, or the boot loader, finds by name without loading anything.
    pub fn classes_known_to(self, loader: Option<&Object>) -> Result<Vec<Local<'t>>> {
        let loader = raw_or_null(loader);
        // SAFETY: The function returns a list of new local references.
        unsafe { self.locals(|count, list| jvmti!(self.jvmti, GetClassLoaderClasses, loader, count, list)) }
    }

    pub fn loader_of(self, class: &Object) -> Result<Option<Local<'t>>> {
        let mut loader = ptr::null_mut();
        // SAFETY: The result is null or a new local reference.
        unsafe {
            jvmti!(self.jvmti, GetClassLoader, class.0, &mut loader)?;
            Ok(self.adopt(loader))
        }
    }

    /// The named module of this loader that has the package, which is written with slashes.
    pub fn named_module(self, loader: &Object, package: &str) -> Option<Local<'t>> {
        let (package, mut module) = (CString::new(package).ok()?, ptr::null_mut());
        // SAFETY: The string ends in a zero byte, and the result is null or a new local reference.
        unsafe {
            jvmti!(self.jvmti, GetNamedModule, loader.0, package.as_ptr(), &mut module).ok()?;
            self.adopt(module)
        }
    }

    /// An anonymous class gets a dot before its suffix, as a hidden class has.
    pub fn signature(self, class: &Object) -> Result<String> {
        let mut signature = ptr::null_mut();
        // SAFETY: The function allocates the string, and the generic signature is not asked for.
        let signature = unsafe {
            jvmti!(self.jvmti, GetClassSignature, class.0, &mut signature, ptr::null_mut())?;
            self.take_text(signature)
        };
        // No Java name starts with a digit, as the suffix does.
        Ok(match signature.rsplit_once('/') {
            Some((name, suffix))
                if suffix.starts_with(|it: char| it.is_ascii_digit()) && self.is_anonymous(class, suffix) =>
            {
                format!("{name}.{suffix}")
            }
            _ => signature,
        })
    }

    /// The suffix is an address, or on JDK 8 the identity hash.
    fn is_anonymous(self, class: &Object, suffix: &str) -> bool {
        suffix.starts_with("0x") || self.identity_hash(class).is_ok_and(|hash| suffix == format!("{hash};"))
    }

    /// As in `java.util.Map$Entry`.
    pub fn class_name(self, class: &Object) -> Result<String> {
        let signature = self.signature(class)?;
        Ok(signature.strip_prefix('L').and_then(|name| name.strip_suffix(';')).unwrap_or(&signature).replace('/', "."))
    }

    pub fn source_file(self, class: &Object) -> Option<String> {
        let mut name = ptr::null_mut();
        // SAFETY: The function allocates the string.
        unsafe {
            jvmti!(self.jvmti, GetSourceFileName, class.0, &mut name).ok()?;
            Some(self.take_text(name))
        }
    }

    /// The minor and the major version of its class file.
    pub fn class_version(self, class: &Object) -> Result<[u16; 2]> {
        let (mut minor, mut major) = (0, 0);
        // SAFETY: The results go to local variables.
        unsafe { jvmti!(self.jvmti, GetClassVersionNumbers, class.0, &mut minor, &mut major) }?;
        Ok([minor as u16, major as u16])
    }

    pub fn class_modifiers(self, class: &Object) -> Result<u16> {
        let mut modifiers = 0;
        // SAFETY: The result goes to a local variable.
        unsafe { jvmti!(self.jvmti, GetClassModifiers, class.0, &mut modifiers) }?;
        Ok(modifiers as u16)
    }

    /// Whether its members can be listed.
    pub fn is_prepared(self, class: &Object) -> Result<bool> {
        self.has_status(class, JVMTI_CLASS_STATUS_PREPARED | JVMTI_CLASS_STATUS_ARRAY | JVMTI_CLASS_STATUS_PRIMITIVE)
    }

    pub fn is_initialized(self, class: &Object) -> Result<bool> {
        self.has_status(class, JVMTI_CLASS_STATUS_INITIALIZED)
    }

    fn has_status(self, class: &Object, any_of: jint) -> Result<bool> {
        let mut status = 0;
        // SAFETY: The result goes to a local variable.
        unsafe { jvmti!(self.jvmti, GetClassStatus, class.0, &mut status) }?;
        Ok(status & any_of != 0)
    }

    /// The fields that the class declares. It fails if the class is not yet prepared.
    pub fn fields(self, class: &Object) -> Result<Vec<(Field, Member)>> {
        // SAFETY: The function returns a list of field ids.
        let ids = unsafe { self.list(|count, list| jvmti!(self.jvmti, GetClassFields, class.0, count, list)) }?;
        let describe = |id| {
            let (mut name, mut descriptor, mut modifiers) = (ptr::null_mut(), ptr::null_mut(), 0);
            // SAFETY: The field is one of this class's, and the function allocates both strings.
            let member = unsafe {
                jvmti!(self.jvmti, GetFieldModifiers, class.0, id, &mut modifiers)?;
                jvmti!(self.jvmti, GetFieldName, class.0, id, &mut name, &mut descriptor, ptr::null_mut())?;
                Member {
                    name: self.take_text(name),
                    descriptor: self.take_text(descriptor),
                    modifiers: modifiers as u16,
                }
            };
            Ok((Field { id, kind: Kind::of(&member.descriptor), is_static: member.modifiers & STATIC != 0 }, member))
        };
        ids.into_iter().map(describe).collect()
    }

    /// A field that the class itself declares.
    pub fn field(self, class: &Object, name: &str) -> Result<Field> {
        match self.fields(class)?.into_iter().find(|(_, member)| member.name == name) {
            Some((field, _)) => Ok(field),
            None => Err(Failure(format!("this JDK's {} has no field {name}", self.class_name(class)?))),
        }
    }

    pub fn methods(self, class: &Object) -> Result<Vec<Method>> {
        // SAFETY: The function returns a list of method ids.
        let ids = unsafe { self.list(|count, list| jvmti!(self.jvmti, GetClassMethods, class.0, count, list)) }?;
        Ok(ids.into_iter().map(Method).collect())
    }

    /// As in a class file: `constant_pool_count`, then the entries.
    pub fn constant_pool(self, class: &Object) -> Result<Vec<u8>> {
        if self.may_have_patched_constants(class)? {
            return Err("it runs through a method handle whose constants the JVM does not show before JDK 15".into());
        }
        self.unpatched_constant_pool(class)
    }

    /// Its names are true, but a string in it may stand for another object.
    pub fn unpatched_constant_pool(self, class: &Object) -> Result<Vec<u8>> {
        let mut count = 0;
        // SAFETY: The function returns a list of bytes, and the count goes to a local variable.
        let entries =
            unsafe { self.list(|size, bytes| jvmti!(self.jvmti, GetConstantPool, class.0, &mut count, size, bytes)) }?;
        Ok([&(count as u16).to_be_bytes()[..], &entries].concat())
    }

    /// An anonymous class can have any object in the place of a string. JVMTI would show the string.
    fn may_have_patched_constants(self, class: &Object) -> Result<bool> {
        if self.has_hidden_classes() || !self.signature(class)?.contains('.') {
            return Ok(false);
        }
        let loads_constant = |bytes: Vec<u8>| {
            let is_load = |instruction: &Instruction| matches!(instruction, Instruction::Constant(_, false));
            Code::decode(&bytes).map_or(true, |code| code.instructions.iter().any(is_load))
        };
        Ok(self.methods(class)?.into_iter().any(|method| self.bytecodes(method).is_ok_and(loads_constant)))
    }

    pub fn declaring_class(self, method: Method) -> Result<Local<'t>> {
        let mut class = ptr::null_mut();
        // SAFETY: The result is a new local reference.
        unsafe {
            jvmti!(self.jvmti, GetMethodDeclaringClass, method.0, &mut class)?;
            self.adopt(class).ok_or_else(|| "the method's class has been unloaded".into())
        }
    }

    pub fn describe_method(self, method: Method) -> Result<Member> {
        let (mut name, mut descriptor, mut modifiers) = (ptr::null_mut(), ptr::null_mut(), 0);
        // SAFETY: The function allocates both strings, and the modifiers go to a local variable.
        unsafe {
            jvmti!(self.jvmti, GetMethodModifiers, method.0, &mut modifiers)?;
            jvmti!(self.jvmti, GetMethodName, method.0, &mut name, &mut descriptor, ptr::null_mut())?;
            Ok(Member {
                name: self.take_text(name),
                descriptor: self.take_text(descriptor),
                modifiers: modifiers as u16,
            })
        }
    }

    pub fn bytecodes(self, method: Method) -> Result<Vec<u8>> {
        // SAFETY: The function returns a list of bytes.
        unsafe { self.list(|count, list| jvmti!(self.jvmti, GetBytecodes, method.0, count, list)) }
    }

    pub fn max_locals(self, method: Method) -> Result<u16> {
        let mut count = 0;
        // SAFETY: The result goes to a local variable.
        unsafe { jvmti!(self.jvmti, GetMaxLocals, method.0, &mut count) }?;
        Ok(count as u16)
    }

    /// The first offset of each line, and its number, by offset. Empty without debug information.
    pub fn lines(self, method: Method) -> Vec<(u16, u32)> {
        // SAFETY: The function returns a list of entries.
        let table = unsafe { self.list(|count, list| jvmti!(self.jvmti, GetLineNumberTable, method.0, count, list)) };
        let convert = |entry: &jvmtiLineNumberEntry| (entry.start_location as u16, entry.line_number as u32);
        let mut lines: Vec<_> = table.unwrap_or_default().iter().map(convert).collect();
        lines.sort_by_key(|&(offset, _)| offset);
        lines
    }
}
