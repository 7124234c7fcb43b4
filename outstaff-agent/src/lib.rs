//! An Outstaff agent: does the office's work items through a coding runtime.
//!
//! [`Agent`] is one person of the team. [`HumanVerbs`] runs the same verbs for humans, and [`RoundClient`] is how a
//! command inside a round reaches its agent.

mod acts;
mod agent;
mod desk;
mod office;
mod round;
mod shift;
mod socket;
mod sweep;
mod verbs;
mod waiting;

pub use agent::{Agent, AgentBuilder};
pub use socket::RoundClient;
pub use verbs::HumanVerbs;

/// Locks state that every holder leaves whole, so that one round's panic is not the next one's too.
fn locked<T>(state: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    state.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
