//! References to Java objects, each deleted when it is dropped.

use std::ops::Deref;
use std::ptr;

use jni::objects::{JClass, JObject};
use jni::refs::Reference;
use jvmti_bindings::sys::jni::jobject;

use super::{Env, Result, vm};

/// A reference that is not null. It is only ever borrowed, from a [`Local`], a [`Global`] or a callback.
pub struct Object(pub(super) jobject);

pub struct Local<'t> {
    object: Object,
    env: Env<'t>,
}

/// Keeps its object alive, and makes it look reachable from every thread.
pub struct Global(Object);

pub struct Weak(jobject);

// SAFETY: A global reference is valid on every thread.
unsafe impl Send for Global {}
// SAFETY: As above, and nothing about it changes until it is dropped.
unsafe impl Sync for Global {}
// SAFETY: So is a weak global reference.
unsafe impl Send for Weak {}

impl Object {
    /// The same reference, as the `jni` crate takes it.
    pub(super) fn as_jni(&self) -> JObject<'_> {
        // SAFETY: The reference is live while it is borrowed.
        unsafe { self.view::<JObject>() }
    }

    pub(super) fn as_class(&self) -> JClass<'_> {
        // SAFETY: An object that is given as a class is one.
        unsafe { self.view::<JClass>() }
    }

    /// # Safety
    /// The object must be a `T`.
    pub(super) unsafe fn view<T: Reference>(&self) -> T::Kind<'_> {
        // SAFETY: The caller vouches for the type. The crate's local references delete nothing when they are dropped.
        unsafe { T::kind_from_raw(self.0.cast()) }
    }
}

pub(super) fn raw_or_null(object: Option<&Object>) -> jobject {
    object.map_or(ptr::null_mut(), |object| object.0)
}

impl<'t> Env<'t> {
    /// # Safety
    /// `raw` must be null, or a local reference of this thread that nothing else deletes.
    pub(super) unsafe fn adopt(self, raw: jobject) -> Option<Local<'t>> {
        (!raw.is_null()).then(|| Local { object: Object(raw), env: self })
    }

    /// Takes over a local reference that the `jni` crate has made.
    pub(super) fn own(self, made: impl Into<JObject<'t>>) -> Option<Local<'t>> {
        // SAFETY: The wrappers pass only new references.
        unsafe { self.adopt(made.into().into_raw().cast()) }
    }

    pub fn local(self, object: &Object) -> Option<Local<'t>> {
        self.own(self.with_jni(|jni| jni.new_local_ref(object.as_jni())).ok()?)
    }

    /// The crate's own `Global` is not kept, since dropping one attaches a thread that has left the JVM.
    pub fn global(self, object: &Object) -> Result<Global> {
        Ok(Global(Object(self.with_jni(|jni| jni.new_global_ref(object.as_jni()))?.into_raw().cast())))
    }

    pub fn weak(self, object: &Object) -> Result<Weak> {
        // SAFETY: The reference is live.
        let raw = unsafe { jni!(self, NewWeakGlobalRef, object.0) };
        if raw.is_null() {
            self.take_exception()?;
        }
        Ok(Weak(raw))
    }

    /// The object, unless it has been collected.
    pub fn upgrade(self, weak: &Weak) -> Option<Local<'t>> {
        // SAFETY: A weak reference may be copied at any time, and the copy is ours.
        unsafe { self.adopt(jni!(self, NewLocalRef, weak.0)) }
    }

    pub fn is_same(self, left: &Object, right: &Object) -> bool {
        self.with_sure_jni(|jni| jni.is_same_object(left.as_jni(), right.as_jni()))
    }
}

impl Deref for Local<'_> {
    type Target = Object;

    fn deref(&self) -> &Object {
        &self.object
    }
}

impl Deref for Global {
    type Target = Object;

    fn deref(&self) -> &Object {
        &self.0
    }
}

impl Drop for Local<'_> {
    fn drop(&mut self) {
        // SAFETY: The reference is ours, and a `Local` cannot leave its thread.
        unsafe { jni!(self.env, DeleteLocalRef, self.object.0) }
    }
}

impl Drop for Global {
    fn drop(&mut self) {
        if let Some(env) = vm::current_env() {
            // SAFETY: The reference is ours.
            unsafe { jni!(env, DeleteGlobalRef, self.0.0) }
        }
    }
}

impl Drop for Weak {
    fn drop(&mut self) {
        if let Some(env) = vm::current_env() {
            // SAFETY: The reference is ours.
            unsafe { jni!(env, DeleteWeakGlobalRef, self.0) }
        }
    }
}
