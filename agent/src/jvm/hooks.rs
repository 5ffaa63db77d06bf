//! What the probes' runtime needs of the JVM: its native methods, its one field, and its redefinition.
//!
//! The JVM finds the native methods by name. `RegisterNatives` would make it print a warning to standard output.

use jvmti_bindings::sys::jni::{JNIEnv, jclass, jint};
use jvmti_bindings::sys::jvmti::{jvmtiCapabilities, jvmtiClassDefinition};

use super::handles::raw_or_null;
use super::{Env, Field, Object, Result, entry};
use crate::instrument::trips;
use crate::recorder;

impl Env<'_> {
    pub fn redefine(self, class: &Object, class_file: &[u8]) -> Result<()> {
        let mut capabilities = jvmtiCapabilities::default();
        capabilities.set_can_redefine_classes(true);
        let (class_byte_count, class_bytes) = (class_file.len() as jint, class_file.as_ptr());
        let definition = jvmtiClassDefinition { klass: class.0, class_byte_count, class_bytes };
        // SAFETY: The class is live, and the pointer and the length are those of one slice.
        unsafe {
            jvmti!(self.jvmti, AddCapabilities, &capabilities)?;
            jvmti!(self.jvmti, RedefineClasses, 1, &definition)
        }
    }

    pub fn set_static(self, class: &Object, field: Field, value: Option<&Object>) {
        // SAFETY: The references are live, and the field is a static one of the class that takes the value's type.
        unsafe { jni!(self, SetStaticObjectField, class.0, field.id, raw_or_null(value)) }
    }
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_java_lang_HangproofHooks_hit(jni: *mut JNIEnv, _class: jclass, tag: jint) {
    // SAFETY: The JVM passes the current thread's interface.
    entry::shielded(|| recorder::on_probe(unsafe { entry::env(jni) }, tag as u8));
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_java_lang_HangproofHooks_trip(jni: *mut JNIEnv, _class: jclass) {
    // SAFETY: The JVM passes the current thread's interface.
    let env = unsafe { entry::env(jni) };
    // A trip that fails leaves the loop to the watchdog.
    entry::shielded(|| trips::on_trip(env));
}
