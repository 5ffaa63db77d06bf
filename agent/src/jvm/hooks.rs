//! What the probes' runtime and the JUnit extension need of the JVM: a redefinition, and fields to be written.

use jni::JValue;
use jni::objects::JObject;
use jvmti_bindings::sys::jni::jint;
use jvmti_bindings::sys::jvmti::{jvmtiCapabilities, jvmtiClassDefinition};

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

    /// The field must take the value's type.
    pub fn set_field(self, holder: &Object, field: Field, value: &Object) {
        self.write(holder, field, JValue::Object(&value.as_jni()))
    }

    pub fn set_static(self, class: &Object, field: Field, value: Option<&Object>) {
        self.write(class, field, JValue::Object(&value.map_or(JObject::null(), Object::as_jni)))
    }
}
