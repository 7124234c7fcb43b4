//! The rules of a round: where it works, what it may do, and how it ends.

mod home;

pub use home::Home;
