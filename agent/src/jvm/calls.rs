//! Calls into the JDK's own Java code. An exception becomes a [`Failure`] and is never left pending.

use std::cell::Cell;
use std::ffi::CStr;
use std::ptr;

use jvmti_bindings::sys::jni::{jint, jobject, jvalue};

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
        let arguments = to_jvalues(arguments);
        macro_rules! invoke {
            ($instance:ident, $static:ident) => {
                if function.is_static {
                    jni!(self, $static, target.0, function.method.raw(), arguments.as_ptr())
                } else {
                    jni!(self, $instance, target.0, function.method.raw(), arguments.as_ptr())
                }
            };
        }
        // SAFETY: The JNI function matches the method's result type, and the arguments match its descriptor.
        unsafe {
            let bits = match function.result {
                Some(Kind::Reference) => {
                    let result = invoke!(CallObjectMethodA, CallStaticObjectMethodA);
                    self.take_exception()?;
                    return Ok(Value::Reference(self.adopt(result)));
                }
                Some(Kind::Boolean) => invoke!(CallBooleanMethodA, CallStaticBooleanMethodA).into(),
                Some(Kind::Int) => invoke!(CallIntMethodA, CallStaticIntMethodA).into(),
                Some(Kind::Long) => invoke!(CallLongMethodA, CallStaticLongMethodA),
                Some(Kind::Double) => invoke!(CallDoubleMethodA, CallStaticDoubleMethodA).to_bits() as i64,
                Some(_) => return Err("a call has an unsupported result type".into()),
                None => {
                    invoke!(CallVoidMethodA, CallStaticVoidMethodA);
                    0
                }
            };
            self.take_exception()?;
            Ok(Value::Bits(bits))
        }
    }

    pub fn call_for_object(self, function: &Function, arguments: &[Argument]) -> Result<Local<'t>> {
        self.call(function, arguments)?.object().ok_or_else(|| "the JDK unexpectedly returned null".into())
    }

    pub fn construct(self, constructor: &Function, arguments: &[Argument]) -> Result<Local<'t>> {
        let arguments = to_jvalues(arguments);
        // SAFETY: The method is a constructor of the class, and the arguments match its descriptor.
        unsafe {
            self.created(jni!(self, NewObjectA, constructor.class.0, constructor.method.raw(), arguments.as_ptr()))
        }
    }

    /// Makes an instance whose only state is one `long` field, without a constructor.
    pub fn allocate_with(self, class: &Object, field: Field, value: i64) -> Result<Local<'t>> {
        // SAFETY: The class is live, and the field is one of its `long` instance fields.
        unsafe {
            let object = self.created(jni!(self, AllocObject, class.0))?;
            jni!(self, SetLongField, object.0, field.id, value);
            Ok(object)
        }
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
        Argument::Object(object) => jvalue { l: object.0 },
        Argument::Boolean(value) => jvalue { z: value.into() },
        Argument::Int(value) => jvalue { i: value },
        Argument::Long(value) => jvalue { j: value },
        Argument::Double(value) => jvalue { d: value },
    };
    arguments.iter().map(convert).collect()
}
