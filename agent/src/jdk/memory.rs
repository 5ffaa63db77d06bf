//! How full the Java heap is, as `java.lang.Runtime` tells it.

use crate::jvm::{Argument, Env, Function, Global, Result};

pub struct Memory {
    runtime: Global,
    total: Function,
    free: Function,
    /// In bytes.
    pub limit: f64,
}

impl Memory {
    pub fn look_up(env: Env) -> Result<Memory> {
        let class = env.boot_class("java.lang.Runtime")?;
        let get_runtime = env.static_function(&class, c"getRuntime", c"()Ljava/lang/Runtime;")?;
        let runtime = env.global(&*env.call_for_object(&get_runtime, &[])?)?;
        let getter = |name| env.function(&class, name, c"()J");
        let limit = env.call(&getter(c"maxMemory")?, &[Argument::Object(&runtime)])?.bits() as f64;
        Ok(Memory { runtime, total: getter(c"totalMemory")?, free: getter(c"freeMemory")?, limit })
    }

    /// In bytes, garbage included.
    pub fn used(&self, env: Env) -> Result<f64> {
        let read = |getter| env.call(getter, &[Argument::Object(&self.runtime)]).map(|bytes| bytes.bits());
        Ok((read(&self.total)? - read(&self.free)?).max(0) as f64)
    }
}
