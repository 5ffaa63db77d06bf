//! Which JVM this is. What the agent relies on beyond the JVMTI specification is known only of HotSpot.

use std::ffi::CStr;
use std::ptr;

use jvmti_bindings::sys::jvmti::jvmtiEnv;

use super::{Env, Failure, Result, text, vm};

/// The JDK that brought `java.lang.LiveStackFrame`, modules and `jdk.internal`.
const FIRST_MODULAR_JDK: u32 = 9;
const FIRST_JDK_WITH_HIDDEN_CLASSES: u32 = 15;

/// May be called before the JVM has started.
pub(super) fn require_hotspot(jvmti: *mut jvmtiEnv) -> Result<()> {
    let name = property(jvmti, c"java.vm.name").unwrap_or_else(|| "a JVM without a name".to_owned());
    let version = property(jvmti, c"java.vm.specification.version").unwrap_or_default();
    if !is_hotspot(&name) {
        Err(Failure(format!("only HotSpot is supported, and this is {name}")))
    } else if version.starts_with("1.") && version != "1.8" {
        Err(Failure(format!("only JDK 8 and later are supported, and this is JDK {version}")))
    } else {
        Ok(())
    }
}

/// Vendors change the start of the name. The end is HotSpot's own, for the builds that have its usual interpreter.
fn is_hotspot(name: &str) -> bool {
    [" Server VM", " Client VM"].iter().any(|variant| name.contains(variant))
}

pub(super) fn java_version(jvmti: *mut jvmtiEnv) -> u32 {
    let mut version = 0;
    // SAFETY: The result goes to a local variable.
    let _ = unsafe { jvmti!(jvmti, GetVersionNumber, &mut version) };
    u32::from(jvmti_bindings::sys::jvmti::version_feature(version)).max(8)
}

pub(super) fn is_java_8(jvmti: *mut jvmtiEnv) -> bool {
    java_version(jvmti) < FIRST_MODULAR_JDK
}

fn property(jvmti: *mut jvmtiEnv, name: &CStr) -> Option<String> {
    let mut value = ptr::null_mut();
    // SAFETY: The name ends in a zero byte. The function allocates the value, which is not used after it is freed.
    unsafe {
        jvmti!(jvmti, GetSystemProperty, name.as_ptr(), &mut value).ok()?;
        let decoded = text::decode_c_string(value);
        let _ = jvmti!(jvmti, Deallocate, value.cast());
        Some(decoded)
    }
}

impl Env<'_> {
    /// The feature release, such as 17.
    pub fn java_version(self) -> u32 {
        java_version(self.jvmti)
    }

    pub fn is_java_8(self) -> bool {
        is_java_8(self.jvmti)
    }

    /// Before that, lambdas and method handles run in anonymous classes.
    pub fn has_hidden_classes(self) -> bool {
        self.java_version() >= FIRST_JDK_WITH_HIDDEN_CLASSES
    }

    pub fn property(self, name: &CStr) -> Option<String> {
        property(self.jvmti, name)
    }

    /// Whether this agent or another, such as a debugger's, got the right to read locals as the JVM started. HotSpot
    /// goes on offering it only then.
    pub fn may_any_agent_read_locals(self) -> bool {
        vm::potential(self.jvmti).can_access_local_variables()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn knows_hotspot_by_its_name() {
        for name in [
            "OpenJDK 64-Bit Server VM",
            "Java HotSpot(TM) 64-Bit Server VM",
            "OpenJDK 64-Bit Server VM GraalVM CE 21.3",
        ] {
            assert!(is_hotspot(name), "{name}");
        }
        for name in ["Eclipse OpenJ9 VM", "IBM J9 VM", "Zing 64-Bit Tiered VM", "OpenJDK 64-Bit Zero VM", ""] {
            assert!(!is_hotspot(name), "{name}");
        }
    }
}
