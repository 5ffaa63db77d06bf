//! The files that `save` leaves for a finding.

use std::fs::{self, DirBuilder, File, Permissions};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use anyhow::Context;
use hangproof_trace::file::{Entry, Writer};

use hangproof_report::{Finding, page};
use hangproof_words::redact;

/// Findings hold values from the heap.
const PRIVATE_FILE: u32 = 0o600;
const PRIVATE_FOLDER: u32 = 0o700;

/// Without a transcript no trace is written, and one that is there stays.
pub fn save_finding(save: &Path, finding: &Finding, transcript: &[Entry]) -> anyhow::Result<()> {
    let folder = save.join(finding.folder_name());
    let write = || {
        DirBuilder::new().recursive(true).mode(PRIVATE_FOLDER).create(&folder)?;
        let private = |name: &str| {
            let path = folder.join(name);
            File::options().write(true).create(true).truncate(true).mode(PRIVATE_FILE).open(&path)?;
            // It may be left from an earlier run.
            fs::set_permissions(&path, Permissions::from_mode(PRIVATE_FILE)).map(|()| path)
        };
        // A trace is all values.
        if !transcript.is_empty() && !redact::is_on() {
            let mut writer = Writer::create(private("trace.hpt")?)?;
            transcript.iter().try_for_each(|entry| writer.append(entry))?;
            writer.finish()?;
        }
        for (number, script) in (1..).zip(&finding.obligations) {
            fs::write(private(&format!("obligation-{number}.smt2"))?, script.as_bytes())?;
        }
        // A fault in the drawing must cost neither the finding nor the watch over the JVM.
        let page = catch_unwind(AssertUnwindSafe(|| page(finding))).ok().context("its page could not be drawn")?;
        anyhow::Ok(fs::write(private("finding.html")?, page)?)
    };
    write().with_context(|| format!("cannot save the finding in {}", folder.display()))
}
