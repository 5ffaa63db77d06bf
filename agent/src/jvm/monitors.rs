//! Who owns a monitor.

use std::mem;

use jvmti_bindings::sys::jvmti::*;

use super::{Env, Inspector, Local, Object, Result};

impl Inspector {
    /// It stops every thread for a moment. A virtual thread is not shown as an owner.
    pub fn monitor_owner<'t>(&self, env: Env<'t>, monitor: &Object) -> Result<Option<Local<'t>>> {
        let mut capabilities = jvmtiCapabilities::default();
        capabilities.set_can_get_monitor_info(true);
        // SAFETY: The capabilities are copied, and zero suits every field of the usage. The function makes a local
        // reference for each thread, and allocates both lists.
        unsafe {
            jvmti!(self.jvmti, AddCapabilities, &capabilities)?;
            let mut usage: jvmtiMonitorUsage = mem::zeroed();
            self.timed(|| jvmti!(self.jvmti, GetObjectMonitorUsage, monitor.0, &mut usage))?;
            for (length, threads) in
                [(usage.waiter_count, usage.waiters), (usage.notify_waiter_count, usage.notify_waiters)]
            {
                env.locals(|count, list| {
                    (*count, *list) = (length, threads);
                    Ok(())
                })?;
            }
            Ok(env.adopt(usage.owner))
        }
    }
}
