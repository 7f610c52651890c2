//! The model on its own.

mod counting;
mod manual;
mod names;
