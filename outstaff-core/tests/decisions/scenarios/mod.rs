//! The scenario format.

mod expectations;
mod faults;
mod reading;
