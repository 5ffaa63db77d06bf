//! Whether a heap walk shows all that a thread's frames hold.
//!
//! It shows locals and operands. It does not show the arguments of a call before the callee has a frame, those of a
//! native method, a result on its way back, or an exception on its way to a handler. So each frame must stand where
//! it has none of these, or what it has must be known.

use std::collections::hash_map::Entry;
use std::rc::Rc;

use hangproof_bytecode::pool::Pool;
use hangproof_bytecode::{Code, Dispatch, Instruction, Kind, access, split_descriptor};
use hangproof_trace::fact::Member;
use rustc_hash::{FxHashMap, FxHashSet};

use super::classes::is_primitive_array;
use crate::jdk::Jdk;
use crate::jvm::{Env, Failure, Frame, Global, Method, Object, Result, Tag};

/// Methods that the JVM calls by itself while it prepares another call.
const UPCALLS: [&str; 6] =
    ["<clinit>", "loadClass", "loadClassInternal", "checkPackageAccess", "addClass", "findNative"];
/// Natives of the JDK that neither write to their receiver nor pass it on, and take no other object.
const WAITING_NATIVES: [(&str, &str); 5] = [
    ("java.lang.Object", "wait"),
    ("java.lang.Object", "wait0"),
    ("java.lang.UNIXProcess", "waitForProcessExit"),
    ("jdk.internal.misc.Unsafe", "park"),
    ("sun.misc.Unsafe", "park"),
];
/// Natives of the JDK that hand their arguments to the method that they call, and have no use for them afterwards.
const CALLING_NATIVES: [(&str, &str); 4] = [
    ("java.security.AccessController", "doPrivileged"),
    ("jdk.internal.reflect.DirectMethodHandleAccessor$NativeAccessor", "invoke0"),
    ("jdk.internal.reflect.NativeMethodAccessorImpl", "invoke0"),
    ("sun.reflect.NativeMethodAccessorImpl", "invoke0"),
];
/// The JDK's natives in these packages may write to the objects that they are given, but do not pass them on.
const IO_PACKAGES: [&str; 4] = ["java.io.", "java.net.", "sun.nio.ch.", "sun.nio.fs."];
/// How the names start of the classes that stand between a method handle's caller and its target.
const HANDLE_ADAPTERS: [&str; 5] =
    ["LambdaForm$", "Invokers$Holder", "DirectMethodHandle$Holder", "DelegatingMethodHandle$Holder", "VarHandleGuards"];

/// How the names start of the classes that change a synchroniser first, and only then unpark the thread that waits for it.
const WAKERS: [&str; 9] = [
    "java.lang.VirtualThread",
    "java.util.concurrent.CompletableFuture",
    "java.util.concurrent.Exchanger",
    "java.util.concurrent.ForkJoinTask",
    "java.util.concurrent.FutureTask",
    "java.util.concurrent.LinkedTransferQueue",
    "java.util.concurrent.Phaser",
    "java.util.concurrent.SynchronousQueue",
    "java.util.concurrent.locks.",
];

/// An object that a native method has been given and may write to. Only its type is known.
pub(super) struct Lent {
    pub signature: String,
    /// The thread, frame and local from which it was passed. If the walk shows that, it has found the object.
    pub local: Option<(Tag, i32, i32)>,
    pub reason: String,
}

impl Lent {
    pub fn is_array(&self) -> bool {
        is_primitive_array(&self.signature)
    }
}

/// Keeps what it has read of methods, so that a second look at a stack is quick.
pub(super) struct Stacks<'t> {
    env: Env<'t>,
    jdk: &'t Jdk,
    methods: FxHashMap<Method, Rc<Described>>,
    /// By the class's name, which several classes may have.
    pools: FxHashMap<String, Vec<(Global, Rc<Pool>)>>,
    /// For a frame and the method above it.
    verdicts: FxHashMap<(Frame, Option<Method>), bool>,
    /// In a check of waits: the threads whose stacks are left out.
    sleepers: Option<FxHashSet<Tag>>,
}

struct Described {
    class: String,
    is_boot: bool,
    member: Member,
    /// Empty for a native method.
    code: Code,
}

impl Described {
    fn has(&self, flag: u16) -> bool {
        self.member.modifiers & flag != 0
    }

    fn is_among(&self, natives: &[(&str, &str)]) -> bool {
        self.is_boot && natives.contains(&(&self.class, &self.member.name))
    }

    fn is_upcall(&self) -> bool {
        UPCALLS.contains(&&*self.member.name) || self.class == "java.lang.invoke.MethodHandleNatives"
    }
}

impl<'t> Stacks<'t> {
    pub fn new(env: Env<'t>, jdk: &'t Jdk, sleepers: Option<FxHashSet<Tag>>) -> Stacks<'t> {
        let (methods, pools, verdicts) = Default::default();
        Stacks { env, jdk, methods, pools, verdicts, sleepers }
    }

    pub fn leaves_out(&self, thread: Tag) -> bool {
        self.sleepers.as_ref().is_some_and(|sleepers| sleepers.contains(&thread))
    }

    /// Such a thread may hold no more than the `Thread` that it is about to unpark.
    fn may_be_waking(&mut self, frames: &[Frame]) -> Result<bool> {
        for (index, frame) in frames.iter().enumerate() {
            let method = self.describe(frame.method)?;
            if !method.is_boot || (index == 0 && method.is_among(&WAITING_NATIVES)) {
                break;
            } else if WAKERS.iter().any(|start| method.class.starts_with(start)) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// What the thread has lent to native code. It fails, with the reason, if the thread may hide anything else.
    pub fn account_for(&mut self, thread: &Object, tag: Tag, frames: &[Frame]) -> Result<Vec<Lent>> {
        if self.sleepers.is_some() && self.may_be_waking(frames)? {
            return Err("a thread was always in the middle of waking another".into());
        }
        let mut lent = Vec::new();
        for (index, &frame) in frames.iter().enumerate() {
            let callee = index.checked_sub(1).map(|index| frames[index].method);
            let method = self.describe(frame.method)?;
            if self.shows_all(frame, callee)? || (index == 0 && self.awaits_own_monitor(thread, frame, &method)) {
                continue;
            }
            let place = format!("{}.{}", method.class, method.member.name);
            if !method.has(access::NATIVE) {
                return Err(Failure(format!(
                    "{place} is in the middle of a call, whose objects the JVM does not show"
                )));
            }
            let reason = format!("a thread is in the native method {place}, whose arguments the JVM does not show");
            if !method.is_boot || !IO_PACKAGES.iter().any(|package| method.class.starts_with(package)) {
                return Err(Failure(reason));
            }
            let caller = frames.get(index + 1).map(|&caller| self.describe(caller.method).map(|it| (it, caller.pc)));
            let caller = caller.transpose()?.filter(|(caller, _)| caller.is_boot);
            for (signature, later) in lent_types(&method)? {
                let slot =
                    caller.as_ref().zip(later).and_then(|((caller, pc), later)| source(&caller.code, *pc, later));
                let local = slot.map(|slot| (tag, index as i32 + 1, slot.into()));
                lent.push(Lent { signature, local, reason: reason.clone() });
            }
        }
        Ok(lent)
    }

    fn shows_all(&mut self, frame: Frame, callee: Option<Method>) -> Result<bool> {
        if let Some(&verdict) = self.verdicts.get(&(frame, callee)) {
            return Ok(verdict);
        }
        let (method, above) = (self.describe(frame.method)?, callee.map(|it| self.describe(it)).transpose()?);
        let verdict = if method.has(access::NATIVE) {
            let is_calling = above.is_some_and(|it| !it.is_upcall() && it.member.name != "<init>");
            (method.has(access::STATIC) && !takes_objects(&method.member.descriptor)?)
                || method.is_among(&WAITING_NATIVES)
                || (is_calling && method.is_among(&CALLING_NATIVES))
        } else {
            let index = method.code.index_at(frame.pc).ok_or("another thread's code changed while it was read")?;
            match (method.code.instructions[index as usize], above) {
                (Instruction::Invoke(dispatch, entry), Some(above)) => {
                    has_begun(dispatch, &*self.pool(frame.method)?, entry, &above)?
                }
                (Instruction::Invoke(..) | Instruction::Throw | Instruction::Return(Some(Kind::Reference)), _) => false,
                (instruction, above) if resolves(instruction) => above.is_some_and(|it| it.member.name == "<clinit>"),
                _ => true,
            }
        };
        self.verdicts.insert((frame, callee), verdict);
        Ok(verdict)
    }

    /// A thread that waits to enter a synchronized method stands at its first instruction, which may be a call. The
    /// JVM also takes the monitor of a class loader, when it looks for an exception's handler.
    fn awaits_own_monitor(&self, thread: &Object, frame: Frame, method: &Described) -> bool {
        let env = self.env;
        let is_entering = frame.pc == 0 && method.has(access::SYNCHRONIZED) && !method.has(access::NATIVE);
        is_entering
            && env.thread_state(thread).is_blocked_on_monitor()
            && env.contended_monitor(thread).is_some_and(|monitor| !env.is_instance(&monitor, &self.jdk.class_loader))
    }

    fn describe(&mut self, method: Method) -> Result<Rc<Described>> {
        let env = self.env;
        Ok(Rc::clone(match self.methods.entry(method) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => {
                let (class, member) = (env.declaring_class(method)?, env.describe_method(method)?);
                let is_native = member.modifiers & access::NATIVE != 0;
                let code = if is_native { Code::default() } else { Code::decode(&env.bytecodes(method)?)? };
                let is_boot = env.loader_of(&class)?.is_none();
                place.insert(Rc::new(Described { class: env.class_name(&class)?, is_boot, member, code }))
            }
        }))
    }

    fn pool(&mut self, method: Method) -> Result<Rc<Pool>> {
        let (env, class) = (self.env, self.env.declaring_class(method)?);
        let namesakes = self.pools.entry(env.signature(&class)?).or_default();
        if let Some((_, pool)) = namesakes.iter().find(|(known, _)| env.is_same(known, &class)) {
            return Ok(pool.clone());
        }
        let pool = Rc::new(Pool::parse(&env.unpatched_constant_pool(&class)?)?);
        namesakes.push((env.global(&class)?, pool.clone()));
        Ok(pool)
    }
}

/// Whether the frame above a call has taken over its arguments, or there are no objects among them.
fn has_begun(dispatch: Dispatch, pool: &Pool, entry: u16, above: &Described) -> Result<bool> {
    let called = pool.member(entry)?;
    if above.member.name == "<clinit>" {
        return Ok(!dispatch.has_receiver() && !takes_objects(called.descriptor)?);
    }
    let is_of_handle = matches!(called.class, "java/lang/invoke/MethodHandle" | "java/lang/invoke/VarHandle");
    let adapter = above.class.strip_prefix("java.lang.invoke.");
    Ok(!above.is_upcall()
        && ((called.name, called.descriptor) == (&*above.member.name, &*above.member.descriptor)
            // These are instructions of HotSpot's, which jump to their target.
            || (is_of_handle && (called.name == "invokeBasic" || called.name.starts_with("linkTo")))
            || ((is_of_handle || dispatch == Dispatch::Dynamic)
                && adapter.is_some_and(|name| HANDLE_ADAPTERS.iter().any(|start| name.starts_with(start))))))
}

/// Such an instruction may run a class loader or an initialiser, and pass on what that throws.
fn resolves(instruction: Instruction) -> bool {
    use Instruction::*;
    let is_of_field = matches!(instruction, GetField(_) | PutField(_) | GetStatic(_) | PutStatic(_));
    let is_new = matches!(instruction, New(_) | NewReferenceArray(_) | NewMultiArray(..));
    is_of_field || is_new || matches!(instruction, Constant(..) | CheckCast(_) | InstanceOf(_))
}

fn takes_objects(descriptor: &str) -> Result<bool> {
    Ok(split_descriptor(descriptor)?.0.iter().any(|parameter| parameter.len() > 1))
}

/// The types of what a native for input and output may write to. A parameter comes with the number of those after it.
fn lent_types(native: &Described) -> Result<Vec<(String, Option<usize>)>> {
    let (parameters, _) = split_descriptor(&native.member.descriptor)?;
    let objects = parameters.iter().rev().enumerate().filter(|&(_, &it)| it.len() > 1 && it != "Ljava/lang/String;");
    let mut types: Vec<_> = objects.map(|(later, &signature)| (signature.to_owned(), Some(later))).collect();
    if parameters.contains(&"Ljava/net/DatagramPacket;") {
        types.push(("[B".to_owned(), None));
    }
    if !native.has(access::STATIC) {
        types.push((format!("L{};", native.class.replace('.', "/")), None));
    }
    Ok(types)
}

/// The local from which the call at `pc` took the argument that has `later` others after it, if straight code shows it.
fn source(code: &Code, pc: u16, mut later: usize) -> Option<u16> {
    let is_target = |index: u32| code.instructions.iter().any(|instruction| instruction.target() == Some(index));
    for index in (0..code.index_at(pc).filter(|_| code.switches.is_empty())?).rev() {
        match code.instructions[index as usize] {
            _ if is_target(index + 1) => break,
            Instruction::Load(Kind::Reference, local) if later == 0 => return Some(local),
            _ if later == 0 => break,
            Instruction::Load(..) | Instruction::Number(..) => later -= 1,
            Instruction::ArrayLength | Instruction::GetField(_) => {}
            _ => break,
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_local_of_an_argument() {
        // this.readBytes(b, 0, b.length)
        let code = Code::decode(&[0x2a, 0x2b, 0x03, 0x2b, 0xbe, 0xb7, 0, 1, 0xac]).unwrap();
        assert_eq!([0, 1, 2].map(|later| source(&code, 5, later)), [None, None, Some(1)]);
        // f(flag ? a : b)
        let code = Code::decode(&[0x1a, 0x99, 0, 7, 0x2b, 0xa7, 0, 4, 0x2c, 0xb8, 0, 1, 0xb1]).unwrap();
        assert_eq!(source(&code, 9, 0), None);
    }
}
