//! The provers, the estimates and the course of one check. It returns data, and only the kernel can make a proof of it.

pub mod glance;
pub mod judge;
pub mod judgement;
pub mod prove;
pub mod trend;
pub mod waits;
