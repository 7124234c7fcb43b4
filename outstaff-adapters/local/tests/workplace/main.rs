//! The built-in workplace, with the real git over real HTTP.

mod contracts;
mod git;
#[expect(dead_code)]
mod site;
