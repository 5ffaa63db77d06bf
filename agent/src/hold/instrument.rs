//! Gives probes to the classes that `instrument` names, as they are loaded.
//!
//! None of this exists unless that option, or a count in `after`, is given.

mod gate;
mod originals;
pub mod trips;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

pub use gate::Gate;
use hangproof_bytecode::rewrite::{self, ProbedMethod, runtime};
use hangproof_trace::options::{Options, Pattern};
pub use originals::{Origin, Originals};
use rustc_hash::FxHashMap;

use crate::jvm::{Argument, Env, Field, Global, Object, Result};
use crate::life::lock;
use crate::{jdk, output};

/// The original code of every probed method is kept. A program that generates classes without end must not make that
/// grow without end. What is kept takes about ten times the code's size.
const MOST_CODE_BYTES: usize = 16 << 20;

static INSTRUMENTER: OnceLock<Instrumenter> = OnceLock::new();

struct Instrumenter {
    /// Each with whether a class has matched it.
    patterns: Vec<(Pattern, AtomicBool)>,
    counts_iterations: bool,
    probes_class: Global,
    hooks_class: Global,
    watched: Field,
    /// JDK 8 has neither of these.
    platform_loader: Option<Global>,
    module_name: Option<Field>,
    library: Mutex<Library>,
}

#[derive(Default)]
struct Library {
    /// By the binary name of their class, in whichever loader.
    methods: FxHashMap<String, Vec<Arc<ProbedMethod>>>,
    code_bytes: usize,
}

/// Defines the classes that probes call, and starts to rewrite classes.
pub fn set_up(env: Env, options: &Options) -> Result<()> {
    if options.instrument.is_empty() && options.after_iterations.is_none() {
        return Ok(());
    }
    let hooks_class = env.define_boot_class(&runtime::hooks_class(options.after_iterations.unwrap_or(0))?)?;
    // Linking a native method runs Java code, which is better done here than in the program's loops.
    env.call(&env.static_function(&hooks_class, c"hit", c"(I)V")?, &[Argument::Int(0)])?;
    env.call(&env.static_function(&hooks_class, c"trip", c"()V")?, &[])?;
    let probes_class = env.define_boot_class(&runtime::probes_class(false)?)?;
    // The JIT compiler inlines only the methods of initialised classes.
    env.boot_class(&runtime::PROBES.replace('/', "."))?;
    let module_name = (!env.is_java_8()).then(|| env.field(&*env.boot_class("java.lang.Module")?, "name"));
    let instrumenter = Instrumenter {
        patterns: options.instrument.iter().map(|pattern| (pattern.clone(), AtomicBool::new(false))).collect(),
        counts_iterations: options.after_iterations.is_some(),
        probes_class: env.global(&probes_class)?,
        watched: env.field(&hooks_class, runtime::WATCHED)?,
        hooks_class: env.global(&hooks_class)?,
        platform_loader: jdk::platform_loader(env)?,
        module_name: module_name.transpose()?,
        library: Mutex::default(),
    };
    INSTRUMENTER.get_or_init(|| instrumenter);
    env.hook_class_files()
}

pub fn is_on() -> bool {
    INSTRUMENTER.get().is_some()
}

/// The class file with probes, unless the class is to load unchanged. `name` is internal, if the loader gave one.
pub fn on_load(env: Env, loader: &Object, name: String, class_file: &[u8]) -> Option<Vec<u8>> {
    let instrumenter = INSTRUMENTER.get()?;
    let name = if name.is_empty() { rewrite::class_name(class_file).ok()? } else { name };
    let binary_name = name.replace('/', ".");
    if instrumenter.is_of_jdk(env, loader, &name) || !instrumenter.is_named(&binary_name) {
        return None;
    }
    let outcome = instrumenter.rewrite(&binary_name, class_file);
    outcome.inspect_err(|reason| output::warn(format_args!("{binary_name} gets no probes: {reason}"))).ok()?
}

pub fn report_unmatched_patterns() {
    for (pattern, has_matched) in INSTRUMENTER.get().into_iter().flat_map(|instrumenter| &instrumenter.patterns) {
        if !has_matched.load(Ordering::Relaxed) {
            output::warn(format_args!("the instrument pattern '{pattern}' matched no class outside the JDK"));
        }
    }
}

impl Instrumenter {
    /// Tools such as javac are in the application's loader, and reflection generates classes in loaders of its own.
    fn is_of_jdk(&self, env: Env, loader: &Object, name: &str) -> bool {
        let (Some(platform_loader), Some(module_name)) = (&self.platform_loader, self.module_name) else {
            return ["sun/", "jdk/"].iter().any(|prefix| name.starts_with(prefix));
        };
        let module = env.named_module(loader, name.rsplit_once('/').map_or("", |(package, _)| package));
        let module = module.and_then(|module| env.read(&module, module_name).object());
        env.is_same(loader, platform_loader)
            || name.starts_with("jdk/internal/")
            || module
                .map(|name| env.string_value(&name))
                .is_some_and(|it| it.starts_with("jdk.") || it.starts_with("java."))
    }

    fn is_named(&self, binary_name: &str) -> bool {
        let matching = self.patterns.iter().filter(|(pattern, _)| pattern.matches(binary_name));
        let mut is_named = self.patterns.is_empty();
        for (_, has_matched) in matching {
            has_matched.store(true, Ordering::Relaxed);
            is_named = true;
        }
        is_named
    }

    fn rewrite(&self, binary_name: &str, class_file: &[u8]) -> Result<Option<Vec<u8>>> {
        if lock(&self.library).code_bytes > MOST_CODE_BYTES {
            return Ok(None);
        }
        let rewritten = rewrite::rewrite(class_file, self.counts_iterations)?;
        for (method, reason) in &rewritten.left_alone {
            output::warn(format_args!("{binary_name}.{method} gets no probes: {reason}"));
        }
        let Library { methods, code_bytes } = &mut *lock(&self.library);
        let had_room = *code_bytes <= MOST_CODE_BYTES;
        for method in rewritten.methods {
            let known = methods.entry(binary_name.to_owned()).or_default();
            if known.iter().all(|other| other.probed != method.probed) {
                *code_bytes += method.probed.len();
                known.push(Arc::new(method));
            }
        }
        if had_room && *code_bytes > MOST_CODE_BYTES {
            output::warn(format_args!("{} MiB of code has probes, and no more gets any", MOST_CODE_BYTES >> 20));
        }
        Ok(rewritten.class_file)
    }
}
