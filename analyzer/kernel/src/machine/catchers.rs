//! Which handler takes an exception in hand, rather than tidying up and throwing it on.

use hangproof_bytecode::Instruction;
use hangproof_bytecode::class_file::Handler;
use hangproof_bytecode::flow::Flow;
use hangproof_world::{Classes, Method, Refusal};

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
