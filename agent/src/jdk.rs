//! The JDK's classes, fields and methods that checks use. They are looked up once, before any thread is held.

pub mod children;
pub mod class_files;
mod class_writer;
pub mod counters;
mod escape_analysis;
mod exceptions;
pub mod frames;
pub mod locks;
pub mod memory;
mod metadata;
pub mod own_threads;
pub mod pools;
pub mod structs;
mod take_class;
pub mod task;
pub mod typed_frames;
pub mod virtual_threads;

use std::sync::{Arc, Mutex};

use crate::jvm::{Argument, Env, Field, Function, Global, Local, Object, Result};
use crate::life::lock;
use frames::FrameReader;
use memory::Memory;
use structs::{Address, Vm};

/// How the names of its classes start. It has no modules to tell them by.
const PACKAGES_OF_JDK_8: [&str; 9] =
    ["java/", "javax/", "jdk/", "sun/", "com/sun/", "org/ietf/", "org/omg/", "org/w3c/", "org/xml/"];

pub struct Jdk {
    pub class: Global,
    pub thread: Global,
    pub system: Global,
    pub class_loader: Global,
    pub reference: Global,
    pub array_interfaces: [Global; 2],
    /// `MethodHandle` and `CallSite`.
    pub linkage_classes: [Global; 2],
    pub ownable_lock: Global,
    pub platform_loader: Option<Global>,
    pub the_unsafe: Global,

    pub redefinitions: Field,
    pub thread_local_maps: [Field; 2],
    /// `Thread.eetop`, which only a suspension needs.
    pub thread_address: Result<Field>,
    pub thread_id: Field,
    interrupted: Option<Field>,
    pub reference_queue: Field,
    pub park_blocker: Field,
    pub lock_owner: Field,
    pub parent_loader: Field,
    /// JDK 24 and later have none.
    pub security_manager: Option<Field>,
    /// JDK 8 has none.
    pub modules: Option<Modules>,

    pub component_type: Function,
    pub new_array: Function,
    pub new_error: Function,
    pub get_long: Function,
    pub holds_lock: Function,
    pub primitive_class: Function,
    pub field_offset: Function,
    pub array_base: Function,
    pub array_scale: Function,
    /// `Integer.hashCode(int)`: bytecode that has no effect.
    pub no_operation: Function,

    pub memory: Memory,
    /// Why no heap walk can show that an object is private, if that is so.
    pub blind_spot: Option<&'static str>,
    pub frame_reader: Result<FrameReader>,
}

pub struct Modules {
    pub of_class: Field,
    name: Field,
    pub can_read: Function,
    pub is_exported: Function,
}

impl Jdk {
    pub fn shared(env: Env) -> Result<Arc<Jdk>> {
        static SHARED: Mutex<Option<Arc<Jdk>>> = Mutex::new(None);
        match &mut *lock(&SHARED) {
            Some(jdk) => Ok(jdk.clone()),
            none => Ok(none.insert(Arc::new(Jdk::look_up(env)?)).clone()),
        }
    }

    fn look_up(env: Env) -> Result<Jdk> {
        let load = |name| env.global(&*env.boot_class(name)?);
        let constant = |class: &Object, name| {
            env.global(&*env.read(class, env.field(class, name)?).object().ok_or("the JDK has not finished starting")?)
        };
        let (class, thread) = (load("java.lang.Class")?, load("java.lang.Thread")?);
        let ownable_lock = load("java.util.concurrent.locks.AbstractOwnableSynchronizer")?;
        let unsafe_class = load(if env.is_java_8() { "sun.misc.Unsafe" } else { "jdk.internal.misc.Unsafe" })?;
        let field_offset_descriptor =
            if env.is_java_8() { c"(Ljava/lang/reflect/Field;)J" } else { c"(Ljava/lang/Class;Ljava/lang/String;)J" };
        let system = load("java.lang.System")?;
        let array_class = load("java.lang.reflect.Array")?;
        // The first use reads HotSpot's tables, which a held thread should not wait for. A failure comes again later.
        let _ = Vm::open();
        exceptions::initialize(env);
        Ok(Jdk {
            class_loader: load("java.lang.ClassLoader")?,
            reference: load("java.lang.ref.Reference")?,
            array_interfaces: [load("java.lang.Cloneable")?, load("java.io.Serializable")?],
            linkage_classes: [load("java.lang.invoke.MethodHandle")?, load("java.lang.invoke.CallSite")?],
            platform_loader: platform_loader(env)?,
            the_unsafe: constant(&unsafe_class, "theUnsafe")?,

            redefinitions: env.field(&class, "classRedefinedCount")?,
            thread_local_maps: [env.field(&thread, "threadLocals")?, env.field(&thread, "inheritableThreadLocals")?],
            thread_address: env.field(&thread, "eetop"),
            thread_id: env.field(&thread, "tid")?,
            interrupted: env.field(&thread, "interrupted").ok(),
            reference_queue: env.field(&*load("java.lang.ref.Reference")?, "queue")?,
            park_blocker: env.field(&thread, "parkBlocker")?,
            lock_owner: env.field(&ownable_lock, "exclusiveOwnerThread")?,
            parent_loader: env.field(&*load("java.lang.ClassLoader")?, "parent")?,
            security_manager: env.field(&system, "security").ok(),
            modules: (!env.is_java_8()).then(|| Modules::look_up(env, &class)).transpose()?,

            component_type: env.function(&class, c"getComponentType", c"()Ljava/lang/Class;")?,
            new_array: env.static_function(&array_class, c"newInstance", c"(Ljava/lang/Class;I)Ljava/lang/Object;")?,
            new_error: env.function(&*load("java.lang.Error")?, c"<init>", c"(Ljava/lang/String;)V")?,
            get_long: env.function(&unsafe_class, c"getLong", c"(Ljava/lang/Object;J)J")?,
            holds_lock: env.static_function(&thread, c"holdsLock", c"(Ljava/lang/Object;)Z")?,
            primitive_class: env.static_function(
                &class,
                c"getPrimitiveClass",
                c"(Ljava/lang/String;)Ljava/lang/Class;",
            )?,
            field_offset: env.function(&unsafe_class, c"objectFieldOffset", field_offset_descriptor)?,
            array_base: env
                .function(&unsafe_class, c"arrayBaseOffset", c"(Ljava/lang/Class;)I")
                .or_else(|_| env.function(&unsafe_class, c"arrayBaseOffset", c"(Ljava/lang/Class;)J"))?,
            array_scale: env.function(&unsafe_class, c"arrayIndexScale", c"(Ljava/lang/Class;)I")?,
            no_operation: env.static_function(&*load("java.lang.Integer")?, c"hashCode", c"(I)I")?,

            memory: Memory::look_up(env)?,
            blind_spot: escape_analysis::blind_spot(env),
            frame_reader: if env.can_step() { FrameReader::prepare(env) } else { Err("no thread can step".into()) },
            class,
            thread,
            system,
            ownable_lock,
        })
    }

    /// A `java.lang.Error` that carries a finding.
    pub fn error<'t>(&self, env: Env<'t>, message: &str) -> Result<Local<'t>> {
        env.construct(&self.new_error, &[Argument::Object(&*env.new_string(message)?)])
    }

    /// The platform thread that runs this one, which is itself unless it is virtual.
    pub fn carrier<'t>(&self, env: Env<'t>, thread: &Object) -> Result<Local<'t>> {
        let carrier = match env.is_virtual(thread)? {
            true => env.read_named(thread, "carrierThread")?.object(),
            false => env.local(thread),
        };
        carrier.ok_or_else(|| "the virtual thread is changing carriers".into())
    }

    /// Where HotSpot has the `Klass` of this class.
    pub fn address_of_class(&self, env: Env, vm: &Vm, class: &Object) -> Result<Address> {
        let offset = Argument::Long(vm.get(0, "java_lang_Class::_klass_offset")? as i64);
        let arguments = [Argument::Object(&self.the_unsafe), Argument::Object(class), offset];
        Ok(env.call(&self.get_long, &arguments)?.bits() as Address)
    }

    /// Where HotSpot has the `JavaThread` that runs this thread.
    pub fn address_of_thread(&self, env: Env, thread: &Object) -> Result<Address> {
        Ok(env.read(&*self.carrier(env, thread)?, self.thread_address.clone()?).bits() as Address)
    }

    /// Before JDK 14 the flag is no field, and a private native method reads and clears it.
    pub fn is_interrupted(&self, env: Env, thread: &Object, must_clear: bool) -> Result<bool> {
        let Some(flag) = self.interrupted else {
            let native = env.function(&self.thread, c"isInterrupted", c"(Z)Z")?;
            return Ok(env.call(&native, &[Argument::Object(thread), Argument::Boolean(must_clear)])?.bits() != 0);
        };
        let was_set = env.read(thread, flag).bits() != 0;
        if must_clear {
            env.clear_flag(thread, flag);
        }
        Ok(was_set)
    }

    /// Whether the class is one of the JDK's.
    pub fn owns(&self, env: Env, class: &Object) -> Result<bool> {
        match env.loader_of(class)? {
            Some(loader) => Ok(self.is_platform_loader(env, &loader)),
            None => Ok(!self.is_on_boot_path(env, class)?),
        }
    }

    /// Whether a class of the boot loader's came from `-Xbootclasspath/a`, or from a jar that a Java agent added there.
    pub fn is_on_boot_path(&self, env: Env, class: &Object) -> Result<bool> {
        let Some(modules) = &self.modules else {
            let signature = env.signature(class)?;
            let name = signature.trim_start_matches('[').strip_prefix('L');
            return Ok(name.is_some_and(|name| !PACKAGES_OF_JDK_8.iter().any(|start| name.starts_with(start))));
        };
        let module = env.read(class, modules.of_class).object().ok_or("a class has no module")?;
        Ok(env.read(&module, modules.name).object().is_none())
    }

    pub fn is_platform_loader(&self, env: Env, loader: &Object) -> bool {
        self.platform_loader.as_ref().is_some_and(|platform| env.is_same(loader, platform))
    }
}

impl Modules {
    fn look_up(env: Env, class: &Object) -> Result<Modules> {
        let module = env.boot_class("java.lang.Module")?;
        Ok(Modules {
            of_class: env.field(class, "module")?,
            name: env.field(&module, "name")?,
            can_read: env.function(&module, c"canRead", c"(Ljava/lang/Module;)Z")?,
            is_exported: env.function(&module, c"isExported", c"(Ljava/lang/String;Ljava/lang/Module;)Z")?,
        })
    }
}

/// JDK 8 has none. Its extension loader also takes an application's jars, so it counts as the application's.
pub fn platform_loader(env: Env) -> Result<Option<Global>> {
    if env.is_java_8() {
        return Ok(None);
    }
    let loaders = env.boot_class("jdk.internal.loader.ClassLoaders")?;
    let loader = env.read(&loaders, env.field(&loaders, "PLATFORM_LOADER")?).object();
    env.global(&*loader.ok_or("the JDK has not finished starting")?).map(Some)
}
