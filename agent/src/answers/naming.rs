//! Whether the application's loaded classes name a method or field at all.

use hangproof_bytecode::pool::Pool;
use hangproof_bytecode::{Code, Instruction};
use hangproof_trace::fact::ClassId;

use super::Answerer;
use crate::jvm::{Object, Result};

impl Answerer<'_> {
    /// Names of fields and methods, and strings, are all the same kind of entry.
    pub(super) fn class_naming(&mut self, names: &[String]) -> Result<Option<ClassId>> {
        const TEXT: u8 = 1;
        let env = self.env;
        let entry = |name: &String| [&[TEXT][..], &(name.len() as u16).to_be_bytes(), name.as_bytes()].concat();
        let entries: Vec<Vec<u8>> = names.iter().map(entry).collect();
        for class in env.loaded_classes()?.iter().map(|class| env.global(class)).collect::<Result<Vec<_>>>()? {
            if self.jdk.owns(env, &class)? || !env.signature(&class)?.starts_with('L') {
                continue;
            }
            let pool = env.unpatched_constant_pool(&class)?;
            let is_in_pool = |entry: &[u8]| pool.windows(entry.len()).any(|bytes| bytes == entry);
            let mut named = names.iter().zip(&entries).filter(|(_, entry)| is_in_pool(entry));
            if named.any(|(name, _)| !self.only_drops_result(&class, &pool, name).unwrap_or(false)) {
                return Ok(Some(self.registry.know_class(&class)?.id));
            }
        }
        Ok(None)
    }

    /// As most callers of `shutdownNow` do.
    fn only_drops_result(&self, class: &Object, pool: &[u8], name: &str) -> Result<bool> {
        let (env, pool, mut has_call) = (self.env, Pool::parse(pool)?, false);
        // A native or abstract method has no code.
        for bytes in env.methods(class)?.into_iter().flat_map(|method| env.bytecodes(method)) {
            for pair in Code::decode(&bytes)?.instructions.windows(2) {
                if let Instruction::Invoke(_, entry) | Instruction::GetField(entry) = pair[0]
                    && let Some(member) = pool.member(entry).ok().filter(|member| member.name == name)
                {
                    if pair[1] != Instruction::Pop(1) || member.descriptor.ends_with('V') {
                        return Ok(false);
                    }
                    has_call = true;
                }
            }
        }
        Ok(has_call && !pool.has_constant_named(name))
    }
}
