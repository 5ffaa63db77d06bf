//! Whether application code can rewrite a class that is loaded. It takes the `Instrumentation` of a Java agent that
//! asked for that right.

use std::time::Instant;

use super::Answerer;
use crate::jvm::{Argument, Result};

const MOST_AGENTS: usize = 64;

impl Answerer<'_> {
    pub(super) fn may_rewrite(&mut self) -> Result<bool> {
        let env = self.env;
        let Some(class) = self.initialized_boot_class("Lsun/instrument/InstrumentationImpl;")? else {
            return Ok(false);
        };
        let deadline = Instant::now() + self.pause;
        let Some(agents) = self.instances(&[&env.global(&class)?], MOST_AGENTS, deadline)? else { return Ok(true) };
        for right in [c"isRedefineClassesSupported", c"isRetransformClassesSupported"] {
            let has_right = env.function(&class, right, c"()Z")?;
            for agent in &agents {
                if env.call(&has_right, &[Argument::Object(agent)])?.bits() != 0 {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }
}
