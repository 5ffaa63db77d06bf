//! Keeps the library mapped for good. A JVM unloads one that `System.load` loaded together with its class loader, while
//! the agent's thread would still be running its code.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
}
