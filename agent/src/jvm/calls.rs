//! Calls into the JDK's own Java code. An exception becomes a [`Failure`] and is never left pending.

use std::cell::Cell;
use std::ffi::CStr;
use std::ptr;

use jni::ids::{JMethodID, JStaticMethodID};
use jni::signature::{JavaType, Primitive};
use jni::sys::jvalue;
use jvmti_bindings::sys::jni::{jint, jobject};

use super::handles::raw_or_null;
use super::{Env, Failure, Field, Global, Kind, Local, Method, Object, Result, Value};

#[derive(Clone, Copy)]
pub enum Argument<'a> {
    Null,
    Object(&'a Object),
    Boolean(bool),
    Int(i32),
    Long(i64),
    Double(f64),
}

/// A method of the JDK, with what it takes to call it.
pub struct Function {
    class: Global,
    method: Method,
    is_static: bool,
    /// `None` for `void`.
    result: Option<Kind>,
}

impl Function {
    pub fn method(&self) -> Method {
        self.method
    }
}

thread_local! {
    /// What this thread is to throw when the agent's callback returns.
    static TO_THROW: Cell<Option<Global>> = const { Cell::new(None) };
}

impl<'t> Env<'t> {
    /// Loads and initialises a class of the boot loader, by its binary name. `FindClass` would ask another loader,
    /// which may be application code.
    pub fn boot_class(self, name: &str) -> Result<Local<'t>> {
        let name = self.new_string(name)?;
        let class_class = self.class_of(&self.class_of(&name));
        let descriptor = c"(Ljava/lang/String;ZLjava/lang/ClassLoader;)Ljava/lang/Class;";
        let for_name = self.static_function(&class_class, c"forName", descriptor)?;
        self.call_for_object(&for_name, &[Argument::Object(&name), Argument::Boolean(true), Argument::Null])
    }

    /// An instance method or a constructor. The class is initialised.
    pub fn function(self, class: &Object, name: &CStr, descriptor: &CStr) -> Result<Function> {
        // SAFETY: The class is live, and the strings end in a zero byte.
        let id = unsafe { jni!(self, GetMethodID, class.0, name.as_ptr(), descriptor.as_ptr()) };
        self.take_exception()?;
        self.function_of(class, Method::from_raw(id), false, &descriptor.to_string_lossy())
    }

    /// The class is initialised.
    pub fn static_function(self, class: &Object, name: &CStr, descriptor: &CStr) -> Result<Function> {
        // SAFETY: The class is live, and the strings end in a zero byte.
        let id = unsafe { jni!(self, GetStaticMethodID, class.0, name.as_ptr(), descriptor.as_ptr()) };
        self.take_exception()?;
        self.function_of(class, Method::from_raw(id), true, &descriptor.to_string_lossy())
    }

    pub fn function_of(self, class: &Object, method: Method, is_static: bool, descriptor: &str) -> Result<Function> {
        let result = descriptor.rsplit(')').next().filter(|&result| result != "V").map(Kind::of);
        Ok(Function { class: self.global(class)?, method, is_static, result })
    }

    /// The arguments must match the descriptor. The receiver, if there is one, comes first.
    pub fn call(self, function: &Function, arguments: &[Argument]) -> Result<Value<'t>> {
        let (target, arguments) = match (function.is_static, arguments) {
            (true, _) => (&*function.class, arguments),
            (false, [Argument::Object(receiver), rest @ ..]) => (*receiver, rest),
            (false, _) => return Err("a call lacks its receiver".into()),
        };
        let (method, arguments) = (function.method.raw().cast(), to_jvalues(arguments));
        let result = function.result.map_or(JavaType::Primitive(Primitive::Void), Kind::as_jni);
        // SAFETY: The result's type and the arguments match the method's descriptor.
        let value = self.with_jni(|jni| unsafe {
            match function.is_static {
                true => jni.call_static_method_unchecked(
                    target.as_class(),
                    JStaticMethodID::from_raw(method),
                    result,
                    &arguments,
                ),
                false => jni.call_method_unchecked(target.as_jni(), JMethodID::from_raw(method), result, &arguments),
            }
        })?;
        Ok(self.widen(value))
    }

    pub fn call_for_object(self, function: &Function, arguments: &[Argument]) -> Result<Local<'t>> {
        self.call(function, arguments)?.object().ok_or_else(|| "the JDK unexpectedly returned null".into())
    }

    pub fn construct(self, constructor: &Function, arguments: &[Argument]) -> Result<Local<'t>> {
        let (class, method) = (constructor.class.as_class(), constructor.method.raw().cast());
        // SAFETY: The method is a constructor of the class, and the arguments match its descriptor.
        let made = self.with_jni(|jni| unsafe {
            jni.new_object_unchecked(class, JMethodID::from_raw(method), &to_jvalues(arguments))
        })?;
        self.own(made).ok_or_else(|| "the JVM could not make an object".into())
    }

    /// Makes an instance whose only state is one `long` field, without a constructor.
    pub fn allocate_with(self, class: &Object, field: Field, value: i64) -> Result<Local<'t>> {
        // SAFETY: The class is live.
        let object = unsafe { self.created(jni!(self, AllocObject, class.0)) }?;
        self.write(&object, field, jni::JValue::Long(value));
        Ok(object)
    }

    pub fn new_string(self, text: &str) -> Result<Local<'t>> {
        self.new_string_of_units(&text.encode_utf16().collect::<Vec<_>>())
    }

    pub fn new_string_of_units(self, units: &[u16]) -> Result<Local<'t>> {
        // SAFETY: The pointer and the length are those of one slice.
        unsafe { self.created(jni!(self, NewString, units.as_ptr(), units.len() as jint)) }
    }

    pub fn define_boot_class(self, class_file: &[u8]) -> Result<Local<'t>> {
        let (bytes, length) = (class_file.as_ptr().cast(), class_file.len() as jint);
        // SAFETY: The pointer and the length are those of one slice. The name and the loader may be null.
        unsafe { self.created(jni!(self, DefineClass, ptr::null(), raw_or_null(None), bytes, length)) }
    }

    /// Makes the current thread throw when the step callback returns.
    pub fn throw_on_return(self, throwable: &Object) -> Result<()> {
        TO_THROW.set(Some(self.global(throwable)?));
        Ok(())
    }

    pub(super) fn throw_what_is_due(self) {
        if let Some(throwable) = TO_THROW.take() {
            // SAFETY: The object is a live `Throwable`.
            unsafe { jni!(self, Throw, throwable.0) };
        }
    }

    pub(super) fn take_exception(self) -> Result<()> {
        // SAFETY: These functions may be called with an exception pending, and the reference is ours.
        let throwable = unsafe {
            if jni!(self, ExceptionCheck) == 0 {
                return Ok(());
            }
            let raw = jni!(self, ExceptionOccurred);
            jni!(self, ExceptionClear);
            self.adopt(raw).ok_or("the JDK threw an exception")?
        };
        let name = self.class_name(&self.class_of(&throwable))?;
        // `Thread.stop` was meant for the application's code, and must not be swallowed by ours.
        if name == "java.lang.ThreadDeath" {
            self.throw_on_return(&throwable)?;
        }
        Err(Failure(format!("the JDK threw {name}")))
    }

    /// # Safety
    /// `raw` must be what a JNI function that makes an object has just returned.
    unsafe fn created(self, raw: jobject) -> Result<Local<'t>> {
        self.take_exception()?;
        // SAFETY: The caller vouches for the reference.
        unsafe { self.adopt(raw) }.ok_or_else(|| "the JVM could not make an object".into())
    }
}

fn to_jvalues(arguments: &[Argument]) -> Vec<jvalue> {
    let convert = |argument: &Argument| match *argument {
        Argument::Null => jvalue { l: ptr::null_mut() },
        Argument::Object(object) => jvalue { l: object.0.cast() },
        Argument::Boolean(value) => jvalue { z: value },
        Argument::Int(value) => jvalue { i: value },
        Argument::Long(value) => jvalue { j: value },
        Argument::Double(value) => jvalue { d: value },
    };
    arguments.iter().map(convert).collect()
}
