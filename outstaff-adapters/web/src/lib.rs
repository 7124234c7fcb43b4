//! Outstaff over HTTP and WebSocket: the API and both ends of the agent connection.
//!
//! [`api_routes`], [`agent_routes`] and [`webhook_routes`] are axum routers for the host program to serve.
//! [`ApiClient`] and [`WebSocketLink`] are the far ends of the first two, and implement the same ports as what stands
//! behind them. [`HttpNotifier`] calls a team's webhooks, and [`ServiceLink`] connects out to a service that
//! watches the office.

mod api;
mod link;
mod loopback;
mod notifier;
mod socket;
mod workplace;

pub use api::{ApiClient, Standing, api_routes, health_routes, webhook_routes};
pub use link::{LinkState, ServiceLink};
pub use loopback::for_loopback_only;
pub use notifier::HttpNotifier;
pub use socket::{WebSocketLink, agent_routes};
pub use workplace::{Admission, RemoteWorkplace, workplace_routes};
