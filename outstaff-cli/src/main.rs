//! The `ost` command.

fn main() {}
