//! What the probes' runtime and the JUnit extension need of the JVM: a redefinition, and fields to be written.

use jvmti_bindings::sys::jni::jint;
use jvmti_bindings::sys::jvmti::{jvmtiCapabilities, jvmtiClassDefinition};

use super::handles::raw_or_null;
use super::{Env, Field, Object, Result};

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

    pub fn set_field(self, holder: &Object, field: Field, value: &Object) {
        // SAFETY: The references are live, and the field is an instance field of the holder that takes the value's type.
        unsafe { jni!(self, SetObjectField, holder.0, field.id, value.0) }
    }

    pub fn set_static(self, class: &Object, field: Field, value: Option<&Object>) {
        // SAFETY: The references are live, and the field is a static one of the class that takes the value's type.
        unsafe { jni!(self, SetStaticObjectField, class.0, field.id, raw_or_null(value)) }
    }
}
