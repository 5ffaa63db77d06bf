//! The gate that keeps probes dormant. While it is closed they are empty methods, which the JIT compiler drops.

use hangproof_bytecode::rewrite::runtime;

use super::{INSTRUMENTER, Instrumenter};
use crate::jvm::{Env, Object, Result};

/// The gate is open while this exists. Opening and closing it throws away the compiled code of probed methods.
pub struct Gate<'t> {
    env: Env<'t>,
    instrumenter: &'static Instrumenter,
}

impl<'t> Gate<'t> {
    pub fn open(env: Env<'t>) -> Result<Gate<'t>> {
        let instrumenter = INSTRUMENTER.get().ok_or("no class has probes")?;
        env.redefine(&instrumenter.probes_class, &runtime::probes_class(true)?)?;
        Ok(Gate { env, instrumenter })
    }

    /// Lets the probes of this thread through, and those of no other.
    pub fn admit(&self, thread: Option<&Object>) {
        self.env.set_static(&self.instrumenter.hooks_class, self.instrumenter.watched, thread);
    }

    pub fn admits(env: Env, thread: &Object) -> bool {
        let watched = INSTRUMENTER.get().and_then(|it| env.read(&it.hooks_class, it.watched).object());
        watched.is_some_and(|watched| env.is_same(&watched, thread))
    }
}

impl Drop for Gate<'_> {
    fn drop(&mut self) {
        self.admit(None);
        if let Ok(closed) = runtime::probes_class(false) {
            // This fails when the JVM is exiting. An open gate that admits nobody only costs time.
            let _ = self.env.redefine(&self.instrumenter.probes_class, &closed);
        }
    }
}
