//! Turns the handles that HotSpot keeps for a class or a monitor into references of our own.

use std::ptr;

use super::{Env, Inspector, Local, Object, Result, Tag};

const TAG: Tag = 1;
/// From JDK 21 on, these bits of a reference say whether it is local, global or weak.
const KIND_BITS: usize = 3;

/// A handle is the address of a root, as a global reference is. JNI would refuse it under `-Xcheck:jni`, but JVMTI tags
/// its object and finds it again, with the collector's barriers.
pub struct HandleReader(Inspector);

impl HandleReader {
    pub fn new(env: Env) -> Result<HandleReader> {
        Inspector::tagger(env).map(HandleReader)
    }

    /// `handle` must be zero, or one that lasts as long as `keeper` does: one that the data of that class has held, or
    /// that of the monitor on which that suspended thread waits.
    pub fn object<'t>(&self, env: Env<'t>, keeper: &Object, handle: u64) -> Result<Option<Local<'t>>> {
        if handle == 0 {
            return Ok(None);
        }
        let global = env.global(keeper)?;
        let global_kind = (*global).0.addr() & KIND_BITS;
        let (jvmti, reference) = (self.0.jvmti, ptr::with_exposed_provenance_mut(handle as usize | global_kind));
        // SAFETY: The keeper holds the root in place, and JVMTI refuses one that has been cleared. One
        // tag is passed, and the function returns a list of new local references.
        let tagged = unsafe {
            jvmti!(jvmti, SetTag, reference, TAG)?;
            env.locals(|count, list| jvmti!(jvmti, GetObjectsWithTags, 1, &TAG, count, list, ptr::null_mut()))
        }?;
        tagged.iter().try_for_each(|object| self.0.set_tag(object, 0))?;
        Ok(tagged.into_iter().next())
    }
}
