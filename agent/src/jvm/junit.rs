//! What the JUnit extension needs of the JVM: its native method, and a field to be written.

use jvmti_bindings::sys::jni::{JNIEnv, jclass};

use super::{Env, Field, Object};
use crate::junit;

impl Env<'_> {
    pub fn set_field(self, holder: &Object, field: Field, value: &Object) {
        // SAFETY: The references are live, and the field is an instance field of the holder that takes the value's type.
        unsafe { jni!(self, SetObjectField, holder.0, field.id, value.0) }
    }
}

/// HotSpot finds this in the agent's library by name. That needs no permission for native access.
#[unsafe(no_mangle)]
extern "system" fn Java_hangproof_junit_Agent_greet(_jni: *mut JNIEnv, _class: jclass) {
    junit::note_extension();
}
