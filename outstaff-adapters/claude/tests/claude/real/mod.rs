//! The pinned CLI against a scripted model, each test in a network namespace of its own.

mod containment;
mod contract;
mod sessions;
mod tools;
