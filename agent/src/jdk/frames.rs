//! Reads the current thread's locals, operands and monitors through `java.lang.LiveStackFrame`.
//!
//! JVMTI's own access to locals needs a capability that slows the program down for as long as it runs.

use hangproof_bytecode::pool::Pool;
use hangproof_bytecode::{Code, Instruction};

use super::own_threads::FIRST_JDK_WITHOUT_SECURITY_MANAGER;
use super::take_class;
use crate::jvm::{Argument, Env, Field, Frame, Function, Global, Local, Object, Result};

/// Enough for reflection to have generated whatever it generates for the walker, on the agent's thread.
const WARM_UP_WALKS: usize = 24;
const MODE_COMPILED: i64 = 2;

/// Its references are strong, so it must be gone before the heap is walked.
pub struct LiveFrame {
    pub frame: Frame,
    pub is_compiled: bool,
    pub locals: Vec<Slot>,
    pub operands: Vec<Slot>,
    pub monitors: Vec<Slot>,
}

pub enum Slot {
    Null,
    Object(Global),
    Bits(i64),
    Unread,
}

pub struct FrameReader {
    walker: Global,
    walk: Function,
    take_class: Global,
    take_count: Field,
    declaring_class: Function,
    pc: Field,
    mode: Field,
    locals: Field,
    operands: Field,
    monitors: Field,
    primitive_class: Global,
    primitive_value: Field,
}

impl FrameReader {
    /// Also loads, links and initialises all that a walk needs, so that a held thread never has to.
    pub fn prepare(env: Env) -> Result<FrameReader> {
        let walker = new_walker(env)?;
        let info = env.boot_class("java.lang.StackFrameInfo")?;
        let live_info = env.boot_class("java.lang.LiveStackFrameInfo")?;
        let primitive_class = env.boot_class("java.lang.LiveStackFrameInfo$PrimitiveSlot64")?;
        let take_class = env.define_boot_class(&take_class::class_file())?;
        let reader = FrameReader {
            walk: env.function(&take_class, c"from", c"(Ljava/lang/StackWalker;)Ljava/lang/Object;")?,
            walker: env.global(&walker)?,
            take_count: env.field(&take_class, take_class::COUNT_FIELD)?,
            take_class: env.global(&take_class)?,
            declaring_class: env.function(&info, c"declaringClass", c"()Ljava/lang/Class;")?,
            pc: env.field(&info, "bci")?,
            mode: env.field(&live_info, "mode")?,
            locals: env.field(&live_info, "locals")?,
            operands: env.field(&live_info, "operands")?,
            monitors: env.field(&live_info, "monitors")?,
            primitive_value: env.field(&primitive_class, "value")?,
            primitive_class: env.global(&primitive_class)?,
        };
        reader.warm_up(env)?;
        Ok(reader)
    }

    fn warm_up(&self, env: Env) -> Result<()> {
        for _ in 0..WARM_UP_WALKS {
            for info in self.walk(env, 0)? {
                env.call(&self.declaring_class, &[Argument::Object(&info)])?;
            }
        }
        Ok(())
    }

    /// The newest frames of `thread`, which must be the current one and must not be stepping.
    pub fn read(&self, env: Env, thread: &Object, count: u32) -> Result<Vec<LiveFrame>> {
        let frames = env.frames(thread, count.min(env.frame_count(thread)?) as usize)?;
        if let Some(&newest) = frames.first()
            && has_pending_arguments(env, newest)?
        {
            return Err("the thread stands at a call, whose arguments the JVM does not show".into());
        }
        let infos = self.walk(env, frames.len())?;
        if infos.len() != frames.len() + 1 {
            return Err("the JVM's two views of the stack differ in depth".into());
        }
        frames.into_iter().zip(&infos[1..]).map(|(frame, info)| self.convert(env, frame, info)).collect()
    }

    /// The helper's own frame, which gives the warm-up something to look at, and then `count` more.
    fn walk<'t>(&self, env: Env<'t>, count: usize) -> Result<Vec<Local<'t>>> {
        let take = env.allocate_with(&self.take_class, self.take_count, count as i64 + 1)?;
        let infos = env.call_for_object(&self.walk, &[Argument::Object(&take), Argument::Object(&self.walker)])?;
        Ok(env.objects_in(&infos)?.into_iter().flatten().collect())
    }

    fn convert(&self, env: Env, frame: Frame, info: &Object) -> Result<LiveFrame> {
        let class = env.call_for_object(&self.declaring_class, &[Argument::Object(info)])?;
        // The method's name is not compared, because asking for it would intern it.
        let is_same_frame = env.read(info, self.pc).bits().max(0) == i64::from(frame.pc)
            && env.is_same(&class, &*env.declaring_class(frame.method)?);
        if !is_same_frame {
            return Err("the JVM's two views of the stack differ".into());
        }
        Ok(LiveFrame {
            frame,
            is_compiled: env.read(info, self.mode).bits() & MODE_COMPILED != 0,
            locals: self.slots(env, info, self.locals)?,
            operands: self.slots(env, info, self.operands)?,
            monitors: self.slots(env, info, self.monitors)?,
        })
    }

    fn slots(&self, env: Env, info: &Object, field: Field) -> Result<Vec<Slot>> {
        let Some(array) = env.read(info, field).object() else { return Ok(Vec::new()) };
        let convert = |element: Option<Local>| match element {
            None => Ok(Slot::Null),
            Some(primitive) if env.is_instance(&primitive, &self.primitive_class) => {
                Ok(Slot::Bits(env.read(&primitive, self.primitive_value).bits()))
            }
            Some(object) => env.global(&object).map(Slot::Object),
        };
        env.objects_in(&array)?.into_iter().map(convert).collect()
    }
}

/// A walker that shows hidden frames, and with them reflection frames.
fn new_walker(env: Env<'_>) -> Result<Local<'_>> {
    let option_class = env.boot_class("java.lang.StackWalker$Option")?;
    let option = env.read(&option_class, env.field(&option_class, "SHOW_HIDDEN_FRAMES")?).object();
    let option = option.ok_or("this JDK cannot show hidden frames")?;
    let set_of =
        env.static_function(&*env.boot_class("java.util.Set")?, c"of", c"(Ljava/lang/Object;)Ljava/util/Set;")?;
    let options = env.call_for_object(&set_of, &[Argument::Object(&option)])?;
    let extended_class = env.boot_class("java.lang.StackWalker$ExtendedOption")?;
    let with_locals = env.read(&extended_class, env.field(&extended_class, "LOCALS_AND_OPERANDS")?).object();
    let with_locals = with_locals.ok_or("this JDK cannot show locals")?;
    // `LiveStackFrame.getStackWalker` would ask the security manager, and then make this call.
    let class = env.boot_class("java.lang.StackWalker")?;
    let (descriptor, with_scope) = (
        c"(Ljava/util/Set;Ljava/lang/StackWalker$ExtendedOption;)Ljava/lang/StackWalker;",
        c"(Ljava/util/Set;Ljava/lang/StackWalker$ExtendedOption;Ljdk/internal/vm/ContinuationScope;)Ljava/lang/StackWalker;",
    );
    let arguments = [Argument::Object(&options), Argument::Object(&with_locals), Argument::Null];
    match env.static_function(&class, c"newInstance", with_scope) {
        Ok(new_instance) => env.call_for_object(&new_instance, &arguments),
        Err(_) => env.call_for_object(&env.static_function(&class, c"newInstance", descriptor)?, &arguments[..2]),
    }
}

/// These classes ask the security manager as they are initialised, so that is done before there can be one.
pub fn initialize_early(env: Env) {
    if !env.is_java_8() && env.java_version() < FIRST_JDK_WITHOUT_SECURITY_MANAGER {
        // A failure comes again when a walker is made.
        let _ = env.boot_class("java.lang.StackWalker").and_then(|_| env.boot_class("java.lang.StackStreamFactory"));
    }
}

/// Whether the frame stands at a call that takes arguments, which HotSpot does not show on its operand stack.
pub fn has_pending_arguments(env: Env, frame: Frame) -> Result<bool> {
    match Code::decode(&env.bytecodes(frame.method)?)?.instruction_at(frame.pc) {
        Some(Instruction::Invoke(dispatch, _)) if dispatch.has_receiver() => Ok(true),
        Some(Instruction::Invoke(_, index)) => {
            let pool = Pool::parse(&env.constant_pool(&*env.declaring_class(frame.method)?)?)?;
            Ok(!pool.member(index).is_ok_and(|callee| callee.descriptor.starts_with("()")))
        }
        _ => Ok(false),
    }
}
