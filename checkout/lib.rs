//! Has no code. Cargo unites the features of all the packages that it builds, so this one turns on `agent-beside` in a
//! build of the workspace and not in `cargo install`. See `analyzer/build.rs`.
