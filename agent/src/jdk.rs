//! The JDK's classes, fields and methods that checks use. They are looked up once, before any thread is held.

use std::sync::{Arc, Mutex};

use crate::jvm::{Env, Field, Function, Global, Local, Object, Result};
use crate::life::lock;
use crate::memory::Memory;
use crate::recorder::FrameReader;

pub struct Jdk {
    pub class: Global,
    pub thread: Global,
    pub reference: Global,
    pub array_interfaces: [Global; 2],
    /// `MethodHandle` and `CallSite`.
    pub linkage_classes: [Global; 2],
    pub ownable_lock: Global,
    pub platform_loader: Global,
    pub the_unsafe: Global,

    pub component_type: Field,
    pub thread_local_maps: [Field; 2],
    pub park_blocker: Field,
    pub lock_owner: Field,

    pub new_array: Function,
    pub new_error: Function,
    pub intern: Function,
    pub holds_lock: Function,
    pub primitive_class: Function,
    pub field_offset: Function,
    pub array_base: Function,
    pub array_scale: Function,
    /// `Integer.hashCode(int)`: bytecode that has no effect.
    pub no_operation: Function,

    pub memory: Memory,
    pub frame_reader: Result<FrameReader>,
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
        let unsafe_class = load("jdk.internal.misc.Unsafe")?;
        let array_class = load("java.lang.reflect.Array")?;
        Ok(Jdk {
            reference: load("java.lang.ref.Reference")?,
            array_interfaces: [load("java.lang.Cloneable")?, load("java.io.Serializable")?],
            linkage_classes: [load("java.lang.invoke.MethodHandle")?, load("java.lang.invoke.CallSite")?],
            platform_loader: constant(&*load("jdk.internal.loader.ClassLoaders")?, "PLATFORM_LOADER")?,
            the_unsafe: constant(&unsafe_class, "theUnsafe")?,

            component_type: env.field(&class, "componentType")?,
            thread_local_maps: [env.field(&thread, "threadLocals")?, env.field(&thread, "inheritableThreadLocals")?],
            park_blocker: env.field(&thread, "parkBlocker")?,
            lock_owner: env.field(&ownable_lock, "exclusiveOwnerThread")?,

            new_array: env.static_function(&array_class, c"newInstance", c"(Ljava/lang/Class;I)Ljava/lang/Object;")?,
            new_error: env.function(&*load("java.lang.Error")?, c"<init>", c"(Ljava/lang/String;)V")?,
            intern: env.function(&*load("java.lang.String")?, c"intern", c"()Ljava/lang/String;")?,
            holds_lock: env.static_function(&thread, c"holdsLock", c"(Ljava/lang/Object;)Z")?,
            primitive_class: env.static_function(
                &class,
                c"getPrimitiveClass",
                c"(Ljava/lang/String;)Ljava/lang/Class;",
            )?,
            field_offset: env.function(
                &unsafe_class,
                c"objectFieldOffset",
                c"(Ljava/lang/Class;Ljava/lang/String;)J",
            )?,
            array_base: env
                .function(&unsafe_class, c"arrayBaseOffset", c"(Ljava/lang/Class;)I")
                .or_else(|_| env.function(&unsafe_class, c"arrayBaseOffset", c"(Ljava/lang/Class;)J"))?,
            array_scale: env.function(&unsafe_class, c"arrayIndexScale", c"(Ljava/lang/Class;)I")?,
            no_operation: env.static_function(&*load("java.lang.Integer")?, c"hashCode", c"(I)I")?,

            memory: Memory::look_up(env)?,
            frame_reader: if env.can_step() { FrameReader::prepare(env) } else { Err("no thread can step".into()) },
            class,
            thread,
            ownable_lock,
        })
    }

    /// The platform thread that runs this one, which is itself unless it is virtual.
    pub fn carrier<'t>(&self, env: Env<'t>, thread: &Object) -> Result<Local<'t>> {
        let class = env.class_of(thread);
        let carrier = match env.class_name(&class)? == "java.lang.VirtualThread" {
            true => env.read(thread, env.field(&class, "carrierThread")?).object(),
            false => env.local(thread),
        };
        carrier.ok_or_else(|| "the virtual thread is changing carriers".into())
    }

    /// Whether the boot or the platform loader defined the class.
    pub fn owns(&self, env: Env, class: &Object) -> Result<bool> {
        Ok(env.loader_of(class)?.is_none_or(|loader| env.is_same(&loader, &self.platform_loader)))
    }
}
