//! The built-in workplace, with the real git over real HTTP.

mod checks;
mod contracts;
mod crashes;
mod import;
mod merges;
mod pushes;
mod site;
mod tickets;
mod tokens;
