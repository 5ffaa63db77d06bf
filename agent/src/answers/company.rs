//! Whether any thread but the held one may ever have run the application's code.

use super::Answerer;
use crate::hold::Hold;
use crate::jdk::counters;
use crate::jvm::Result;

impl Answerer<'_> {
    pub(super) fn has_had_company(&mut self, hold: &dyn Hold) -> Result<bool> {
        // A thread that ends between the first two tests is found by the second.
        self.had_company = self.had_company
            || self.has_other_thread(hold)?
            || counters::has_any_thread_ended()?
            || self.has_made_virtual_threads()?
            || self.has_management_listener()
            || self.may_have_cleaned_up()?;
        Ok(self.had_company)
    }

    fn has_other_thread(&self, hold: &dyn Hold) -> Result<bool> {
        let carrier = self.jdk.carrier(self.env, self.thread)?;
        for thread in self.env.platform_threads()? {
            if !self.is_ours(&thread, &carrier, hold) && self.own_name(&thread)?.is_none() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The JVM's own threads run finalizers, and the actions that an automatic arena is given.
    fn may_have_cleaned_up(&mut self) -> Result<bool> {
        let class = self.env.boot_class("jdk.internal.misc.VM")?;
        Ok(self.env.read(&class, self.env.field(&class, "peakFinalRefCount")?).bits() != 0
            || self.initialized_boot_class("Ljdk/internal/foreign/ImplicitSession;")?.is_some())
    }
}
