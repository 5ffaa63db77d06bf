//! Makes the `Thread` objects of the agent's own threads, without running any of the application's code.

use crate::jvm::{Argument, Env, Global, Result};

const NAME: &str = "hangproof";
const FIRST_JDK_WITH_FIELD_HOLDER: u32 = 19;
pub(super) const FIRST_JDK_WITHOUT_SECURITY_MANAGER: u32 = 24;
const NORMAL_PRIORITY: i32 = 5;

/// An unstarted thread of the system group. It inherits no thread-local values.
pub fn new_thread(env: Env) -> Result<Global> {
    let (class, group, name) = (env.boot_class("java.lang.Thread")?, env.system_thread_group()?, env.new_string(NAME)?);
    let (in_group, no_task, usual_stack) = (Argument::Object(&group), Argument::Null, Argument::Long(0));
    if env.java_version() >= FIRST_JDK_WITHOUT_SECURITY_MANAGER {
        let descriptor = c"(Ljava/lang/ThreadGroup;Ljava/lang/Runnable;Ljava/lang/String;JZ)V";
        let arguments = [in_group, no_task, Argument::Object(&name), usual_stack, Argument::Boolean(false)];
        return env.global(&*env.construct(&env.function(&class, c"<init>", descriptor)?, &arguments)?);
    }

    // Every constructor asks the security manager, so the few fields that a thread needs are set directly.
    let (next_id, lock_field, (group_field, group_value)) = if env.java_version() >= FIRST_JDK_WITH_FIELD_HOLDER {
        let holder = env.boot_class("java.lang.Thread$FieldHolder")?;
        let constructor = env.function(&holder, c"<init>", c"(Ljava/lang/ThreadGroup;Ljava/lang/Runnable;JIZ)V")?;
        let arguments = [in_group, no_task, usual_stack, Argument::Int(NORMAL_PRIORITY), Argument::Boolean(true)];
        let next_id = env.static_function(&*env.boot_class("java.lang.Thread$ThreadIdentifiers")?, c"next", c"()J")?;
        (next_id, "interruptLock", ("holder", env.construct(&constructor, &arguments)?))
    } else {
        (env.static_function(&class, c"nextThreadID", c"()J")?, "blockerLock", ("group", group))
    };
    let thread = env.allocate_with(&class, env.field(&class, "tid")?, env.call(&next_id, &[])?.bits())?;
    let lock = env.construct(&env.function(&*env.boot_class("java.lang.Object")?, c"<init>", c"()V")?, &[])?;
    for (field, value) in [("name", name), (group_field, group_value), (lock_field, lock)] {
        env.set_field(&thread, env.field(&class, field)?, &value);
    }
    env.global(&thread)
}
