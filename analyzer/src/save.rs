//! The files that `save` leaves for a finding.

use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use anyhow::Context;
use hangproof_trace::file::{Entry, Writer};

use hangproof_report::{Finding, page};
use hangproof_words::redact;

/// Without a transcript no trace is written, and one that is there stays.
pub fn save_finding(save: &Path, finding: &Finding, transcript: &[Entry]) -> anyhow::Result<()> {
    let folder = save.join(finding.folder_name());
    let write = || {
        fs::create_dir_all(&folder)?;
        // A trace is all values.
        if !transcript.is_empty() && !redact::is_on() {
            let mut writer = Writer::create(folder.join("trace.hpt"))?;
            transcript.iter().try_for_each(|entry| writer.append(entry))?;
            writer.finish()?;
        }
        for (number, script) in (1..).zip(&finding.obligations) {
            fs::write(folder.join(format!("obligation-{number}.smt2")), script.as_bytes())?;
        }
        // A fault in the drawing must cost neither the finding nor the watch over the JVM.
        let page = catch_unwind(AssertUnwindSafe(|| page(finding))).ok().context("its page could not be drawn")?;
        anyhow::Ok(fs::write(folder.join("finding.html"), page)?)
    };
    write().with_context(|| format!("cannot save the finding in {}", folder.display()))
}
