//! Plays the analyzer's side against the agent in real child JVMs, all of them under `-Xcheck:jni`.
//! `JAVA_HOME` chooses the JDK.

mod answers;
mod child;
mod class_files;
mod foreign;
mod life;
mod probes;
mod recorder;
mod script;
mod sharing;
