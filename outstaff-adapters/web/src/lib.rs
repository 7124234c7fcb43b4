//! Outstaff over HTTP and WebSocket: the API and both ends of the agent connection.
//!
//! [`api_routes`], [`agent_routes`] and [`webhook_routes`] are axum routers for the host program to serve.
//! [`ApiClient`] and [`WebSocketLink`] are the far ends of the first two, and implement the same ports as what stands
//! behind them.

mod api;
mod socket;

pub use api::{ApiClient, api_routes, webhook_routes};
pub use socket::{WebSocketLink, agent_routes};
