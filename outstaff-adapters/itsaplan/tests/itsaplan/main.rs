//! The adapter `itsaplan`, against a fake of each version and against what the real 0.13.0 answered.

mod bench;
mod contracts;
mod documents;
mod faults;
mod feed;
mod published_by_itsaplan;
mod set_up;
mod tickets;
