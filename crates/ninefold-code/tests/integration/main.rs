//! Reads whole functions through the public interface.

mod bad_input;
mod handlers;
mod program;
