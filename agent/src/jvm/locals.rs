//! JVMTI's access to locals and monitors, which the agent has only on JDK 8.

use std::ptr;

use hangproof_bytecode::Kind;
use jvmti_bindings::sys::jni::jint;
use jvmti_bindings::sys::jvmti::jvmtiMonitorStackDepthInfo;

use super::{Env, Local, Object, Result, Value};

impl<'t> Env<'t> {
    /// The thread must be standing still. Without debug information the JVM does not check `kind`, and gives a
    /// reference that it takes for dead as null. With it, the JVM refuses any local that has no name.
    pub fn local_variable(self, thread: &Object, frame_index: usize, slot: usize, kind: Kind) -> Result<Value<'t>> {
        macro_rules! get {
            ($function:ident, $zero:expr) => {{
                let mut value = $zero;
                jvmti!(self.jvmti, $function, thread.0, frame_index as jint, slot as jint, &mut value)?;
                value
            }};
        }
        // SAFETY: Each result goes to a local variable of its own type, and a reference is a new local one.
        unsafe {
            Ok(Value::Bits(match kind {
                Kind::Reference => return Ok(Value::Reference(self.adopt(get!(GetLocalObject, ptr::null_mut())))),
                Kind::Int => get!(GetLocalInt, 0).into(),
                Kind::Long => get!(GetLocalLong, 0),
                Kind::Float => get!(GetLocalFloat, 0f32).to_bits().into(),
                Kind::Double => get!(GetLocalDouble, 0f64).to_bits() as i64,
            }))
        }
    }

    /// Each with the index of the newest frame that holds it.
    pub fn owned_monitors(self, thread: &Object) -> Result<Vec<(usize, Local<'t>)>> {
        // SAFETY: The function returns a list in which every monitor is a new local reference.
        unsafe {
            let list =
                self.list(|count, list| jvmti!(self.jvmti, GetOwnedMonitorStackDepthInfo, thread.0, count, list))?;
            self.expect_locals(list.len());
            let convert = |info: jvmtiMonitorStackDepthInfo| {
                let monitor = self.adopt(info.monitor)?;
                Some((usize::try_from(info.stack_depth).ok()?, monitor))
            };
            Ok(list.into_iter().filter_map(convert).collect())
        }
    }
}
