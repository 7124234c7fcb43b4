//! What pages are made of. Text is escaped wherever it is put; only `markdown` and `syntax` write markup themselves.

pub(crate) mod diff;
pub(crate) mod forms;
pub(crate) mod frame;
pub(crate) mod icons;
pub(crate) mod links;
pub(crate) mod markdown;
pub(crate) mod money;
pub(crate) mod parts;
pub(crate) mod people;
mod syntax;
pub(crate) mod work;
