//! Before JDK 16 a heap walk does not see the fields of an object that the compiler has taken apart (JDK-8227745).
//! Another thread may then hold an object that looks private.

use crate::jvm::{Env, Result};

const FIRST_JDK_THAT_SHOWS_THEM: u32 = 16;

pub fn blind_spot(env: Env) -> Option<&'static str> {
    let is_blind = env.java_version() < FIRST_JDK_THAT_SHOWS_THEM && may_be_on(env).unwrap_or(true);
    is_blind.then_some("before JDK 16 it takes -XX:-DoEscapeAnalysis to find out what they can reach")
}

fn may_be_on(env: Env) -> Result<bool> {
    let mut words = if env.is_java_8() { Vec::new() } else { jvm_arguments(env)? };
    words.extend([c"java.vm.name", c"java.vm.version"].into_iter().filter_map(|name| env.property(name)));
    words.extend(env.property(c"jvmci.Compiler").map(|_| "jvmci".to_owned()));
    // HotSpot's own compiler does none once an agent may read locals.
    Ok(may_use_graal(&words) || !(env.may_any_agent_read_locals() || is_switched_off(&words)))
}

/// From every source, in the order in which the JVM applied them.
fn jvm_arguments(env: Env) -> Result<Vec<String>> {
    let class = env.boot_class("jdk.internal.misc.VM")?;
    let getter = env.static_function(&class, c"getRuntimeArguments", c"()[Ljava/lang/String;")?;
    let Some(arguments) = env.call(&getter, &[])?.object() else { return Ok(Vec::new()) };
    Ok(env.objects_in(&arguments)?.iter().flatten().map(|argument| env.string_value(argument)).collect())
}

/// Graal and the code that it compiles ahead of time take objects apart whatever the flag says.
fn may_use_graal(words: &[String]) -> bool {
    let is_of_jvm = |word: &&String| word.starts_with("-XX:") || !word.starts_with('-');
    let mut words = words.iter().filter(is_of_jvm).map(|word| word.to_lowercase());
    words.any(|word| ["jvmci", "graalvm", "aotlibrary"].iter().any(|sign| word.contains(sign)))
}

fn is_switched_off(arguments: &[String]) -> bool {
    let last = |among: &[&str]| arguments.iter().rfind(|argument| among.contains(&argument.as_str())).cloned();
    last(&["-XX:+DoEscapeAnalysis", "-XX:-DoEscapeAnalysis"]).is_some_and(|flag| flag.starts_with("-XX:-"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(line: &str) -> Vec<String> {
        line.split(' ').map(str::to_owned).collect()
    }

    #[test]
    fn the_last_flag_holds() {
        assert!(is_switched_off(&words("-XX:+DoEscapeAnalysis -Xmx1g -XX:-DoEscapeAnalysis")));
        assert!(!is_switched_off(&words("-XX:-DoEscapeAnalysis -XX:+DoEscapeAnalysis")));
        assert!(!is_switched_off(&words("-Dnote=-XX:-DoEscapeAnalysis")));
    }

    #[test]
    fn graal_is_known_by_a_flag_or_by_the_version() {
        assert!(may_use_graal(&words("-XX:+UseJVMCICompiler")));
        assert!(may_use_graal(&words("11.0.19+7-jvmci-22.3-b18")));
        assert!(!may_use_graal(&words("-Dhome=/opt/graalvm 11.0.30+7")));
    }
}
