//! The JDK's usual exceptions. A path that throws one can be followed only if its class is initialised, and a program
//! that has never thrown it has not done that.

use crate::jvm::{Env, Local};

/// None has an initialiser that does anything.
const USUAL: [&str; 14] = [
    "java.lang.ArithmeticException",
    "java.lang.ArrayIndexOutOfBoundsException",
    "java.lang.AssertionError",
    "java.lang.IllegalArgumentException",
    "java.lang.IllegalStateException",
    "java.lang.IndexOutOfBoundsException",
    "java.lang.InterruptedException",
    "java.lang.NegativeArraySizeException",
    "java.lang.NumberFormatException",
    "java.lang.StringIndexOutOfBoundsException",
    "java.lang.UnsupportedOperationException",
    "java.time.DateTimeException",
    "java.util.ConcurrentModificationException",
    "java.util.NoSuchElementException",
];

/// Comes before any thread is held. One that fails to load costs only the proofs that need it.
pub(super) fn initialize(env: Env) {
    // A Java agent's transformer would see each of them being loaded, and may need a lock that the hung thread holds.
    let is_of_agents =
        |class: &Local| env.signature(class).is_ok_and(|it| it == "Lsun/instrument/InstrumentationImpl;");
    if env.classes_known_to(None).is_ok_and(|classes| !classes.iter().any(is_of_agents)) {
        USUAL.into_iter().for_each(|name| drop(env.boot_class(name)));
    }
}
