//! Reads whole functions through the public interface.

mod bad_input;
mod facts;
mod fuzz;
mod gems;
mod handlers;
mod long_handlers;
mod mutation;
mod program;
mod refused_files;
