//! Which handler takes an exception in hand, rather than tidying up and throwing it on.

use hangproof_bytecode::class_file::Handler;
use hangproof_bytecode::flow::Flow;
use hangproof_bytecode::pool::MemberName;
use hangproof_bytecode::{Instruction, split_descriptor};
use hangproof_world::{Classes, Method, Refusal, class_name};

/// Where the first handler at this instruction for one of these classes begins. A `finally` of the program's counts
/// too, if it may drop the exception.
pub fn find(classes: &mut Classes, method: &Method, index: u32, caught: &[&str]) -> Result<Option<u32>, Refusal> {
    // The pool and the code are at hand, and the handlers take a copy of the class file.
    let (body, is_jdk) = (classes.body(method)?, method.class.is_jdk());
    let names_one = classes.pool(&method.class)?.classes().any(|name| caught.contains(&name));
    let has_handlers = || Flow::new(&body.code, &[]).reverse_postorder().len() < body.code.instructions.len();
    let may_have_one = if is_jdk { names_one && has_handlers() } else { names_one || has_handlers() };
    if !may_have_one {
        return Ok(None);
    }
    for handler in classes.handlers(method)?.iter().filter(|handler| handler.covers(index)) {
        let is_catcher = match handler.class.as_deref() {
            None => !is_jdk && may_go_on(&code_of(classes, method, handler)?, &body.code.instructions, index),
            Some(class) if !caught.contains(&class) => false,
            Some("java/lang/Throwable") => !only_closes(classes, method, handler, index)?,
            Some(_) => true,
        };
        if is_catcher {
            return Ok(Some(handler.target));
        }
    }
    Ok(None)
}

/// Whether a handler for every `Error` hands it to code of the application's, which may then test for any one. A logger
/// does not.
pub fn asks_about_error(classes: &mut Classes, method: &Method) -> Result<bool, Refusal> {
    let is_any_error = |name: &str| matches!(name, "java/lang/Throwable" | "java/lang/Error");
    if method.class.is_jdk() || !classes.pool(&method.class)?.classes().any(is_any_error) {
        return Ok(false);
    }
    let (body, pool) = (classes.body(method)?, classes.pool(&method.class)?);
    let usual = Flow::new(&body.code, &[]).reverse_postorder();
    if usual.len() == body.code.instructions.len() {
        return Ok(false);
    }
    let may_ask = |call: MemberName| {
        let (parameters, _) = split_descriptor(call.descriptor).unwrap_or_default();
        let fits = |parameter: &&str| is_any_error(class_name(parameter)) || *parameter == "Ljava/lang/Object;";
        let may_be_own = !call.class.starts_with("java/") || call.class.starts_with("java/util/function/");
        let is_logger = call.class.ends_with("Logger") || call.class.ends_with("/Log");
        may_be_own && !is_logger && !call.class.is_empty() && call.name != "<init>" && parameters.iter().any(fits)
    };
    for handler in classes.handlers(method)?.iter().filter(|it| it.class.as_deref().is_some_and(is_any_error)) {
        let mut own_code = code_of(classes, method, handler)?.into_iter().filter(|index| !usual.contains(index));
        let asks = |index: u32| matches!(body.code.instructions[index as usize], Instruction::Invoke(_, it) if pool.member(it).is_ok_and(may_ask));
        if own_code.any(asks) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Whether it does no more than the handler of try-with-resources. Any other call may throw something else instead.
fn only_closes(classes: &mut Classes, method: &Method, handler: &Handler, failed: u32) -> Result<bool, Refusal> {
    let (body, pool, code) = (classes.body(method)?, classes.pool(&method.class)?, code_of(classes, method, handler)?);
    let is_closing = |name: &str| matches!(name, "close" | "addSuppressed" | "$closeResource" | "closeFinally");
    let is_plain = |&index: &u32| match body.code.instructions[index as usize] {
        Instruction::Invoke(_, member) => pool.member(member).is_ok_and(|member| is_closing(member.name)),
        Instruction::GetStatic(_) | Instruction::GetField(_) => false,
        _ => true,
    };
    Ok(code.iter().all(is_plain) && !may_go_on(&code, &body.code.instructions, failed))
}

/// Whether this code may return, or come back to the instruction that failed.
fn may_go_on(code: &[u32], instructions: &[Instruction], failed: u32) -> bool {
    code.iter().any(|&index| index == failed || matches!(instructions[index as usize], Instruction::Return(_)))
}

/// All that may run after the handler's start, short of another exception.
fn code_of(classes: &mut Classes, method: &Method, handler: &Handler) -> Result<Vec<u32>, Refusal> {
    let loops = classes.loops(method)?;
    let (mut is_seen, mut pending) = (vec![false; loops.0.normal.len()], vec![handler.target]);
    while let Some(index) = pending.pop() {
        if !std::mem::replace(&mut is_seen[index as usize], true) {
            pending.extend(&loops.0.normal[index as usize]);
        }
    }
    Ok((0..).zip(is_seen).filter_map(|(index, is_seen)| is_seen.then_some(index)).collect())
}
