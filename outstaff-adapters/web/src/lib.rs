//! Outstaff over HTTP and WebSocket: the API and both ends of the agent connection.
